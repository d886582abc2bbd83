import { useEffect, useState } from "preact/hooks";
import type { Size } from "../layout.ts";

const measure = (): Size => ({ width: innerWidth, height: innerHeight });

export function useWindowSize(): Size {
  const [size, setSize] = useState(measure);
  useEffect(() => {
    const onResize = () => setSize(measure);
    addEventListener("resize", onResize);
    return () => removeEventListener("resize", onResize);
  }, []);
  return size;
}
