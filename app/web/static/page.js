// What every page runs.

import { sendForms } from "./forms.js";
import { keepFresh, localiseTimes } from "./live.js";

const main = document.querySelector("main");
localiseTimes(main);
sendForms();
await keepFresh(main);
