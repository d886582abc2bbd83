import { fill, partsOf } from "./stored-text.ts";

/**
 * Changes `kept` in place so that it equals `saved`, which keeps the component's references into it valid. Nested
 * objects are reused wherever both values have the same type at the same place. Returns `kept`, or `saved` if `kept`
 * cannot be reused.
 */
export function overwrite(
  kept: unknown,
  saved: unknown,
  results = new Map<unknown, unknown>(),
  used = new Set(),
): unknown {
  if (typeof saved !== "object" || saved === null) return saved;
  if (results.has(saved)) return results.get(saved);
  const target = !used.has(kept) && canBecome(kept, saved) ? kept : saved;
  used.add(target);
  results.set(saved, target);

  if (target instanceof Date) target.setTime((saved as Date).getTime());
  else if (isBinary(target)) bytesOf(target).set(bytesOf(saved as ArrayBuffer));
  else if (!isConstant(target)) {
    const parts = [...partsOf(saved)].map((part, i, all) =>
      overwrite(counterpart(target, all, i), part, results, used),
    );
    empty(target);
    fill(target, parts);
  }
  return target;
}

function canBecome(kept: unknown, saved: object): kept is object {
  if (typeof kept !== "object" || kept === null || Object.getPrototypeOf(kept) !== Object.getPrototypeOf(saved)) {
    return false;
  }
  if (isBinary(kept)) return kept.byteLength === (saved as ArrayBuffer).byteLength;
  if (kept instanceof Map || kept instanceof Set || kept instanceof Date) return true;
  return !isConstant(kept) && Object.isExtensible(kept);
}

/** Returns the part that the container now has under the same index or key as `savedParts[index]`. */
function counterpart(container: object, savedParts: unknown[], index: number): unknown {
  if (Array.isArray(container)) return container[index];
  if (container instanceof Set || index % 2 === 0) return undefined;
  const key = savedParts[index - 1];
  return container instanceof Map
    ? container.get(key)
    : Object.getOwnPropertyDescriptor(container, key as string)?.value;
}

function empty(container: object): void {
  if (Array.isArray(container)) container.length = 0;
  else if (container instanceof Map || container instanceof Set) container.clear();
  else for (const name of Object.keys(container)) Reflect.deleteProperty(container, name);
}

function isConstant(value: object): boolean {
  return value instanceof Number || value instanceof RegExp;
}

function isBinary(value: object): value is ArrayBuffer | ArrayBufferView {
  return value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

function bytesOf(value: ArrayBuffer | ArrayBufferView): Uint8Array {
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
}
