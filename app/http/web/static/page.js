// What every page runs.

import { handleForms } from "./forms.js";
import { keepFresh, localiseTimes } from "./live.js";

const main = document.querySelector("main");
localiseTimes(main);
handleForms();
// A browser may keep a page for its Back button although told not to store it, and the reader may have signed out.
if (document.querySelector("#token")) {
  addEventListener("pagehide", (event) => event.persisted && document.body.replaceChildren());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
await keepFresh(main);
