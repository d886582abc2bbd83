import { render } from "preact";
import { App } from "./app.tsx";

// The link of a new run on the same port differs only in its fragment, so the browser would not load the page again.
addEventListener("hashchange", () => location.reload());
render(<App />, document.body);
