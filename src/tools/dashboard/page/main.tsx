import { render } from "preact";
import { App } from "./app.tsx";

// The link of a new run on the same port differs only in the token after `#`. A browser does not reload a page for such
// a change, so the page reloads itself.
addEventListener("hashchange", () => location.reload());
render(<App />, document.body);
