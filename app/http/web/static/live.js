// Instants in the reader's zone, and a fresh copy of the page while something on it is marked data-live.

import { ask, notice } from "./requests.js";

const REFRESH_MS = 1500;
const PATIENCE_MS = 15_000;
const instant = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = (time.dateTime.includes("T") ? instant : day).format(new Date(time.dateTime));
  }
}

export async function keepFresh(main) {
  const banner = document.querySelector("#stale");
  let updated = new Date();
  while (main.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    try {
      await refresh(main);
      updated = new Date();
      banner.replaceChildren();
    } catch (error) {
      if (!error.status && new Date() - updated < 2 * REFRESH_MS) continue; // Leaving the page also ends a request.
      const message = notice(`This page has not been updated since ${instant.format(updated)}. ${error.message}`, error.status);
      if (!message.isEqualNode(banner.firstChild)) banner.replaceChildren(message);
    }
  }
}

async function refresh(main) {
  const reply = await ask(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  localiseTimes(fresh);
  patch(main, fresh);
}

// Only what differs is replaced, so that focus, scrolling and a half-made choice survive.
function patch(old, fresh) {
  if (old.nodeName === "DETAILS" && fresh.nodeName === "DETAILS") fresh.open = old.open;
  if (old.isEqualNode(fresh) || isInUse(old, fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE || !old.cloneNode().isEqualNode(fresh.cloneNode())) return old.replaceWith(fresh);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  before.forEach((node, index) => (after[index] ? patch(node, after[index]) : node.remove()));
  old.append(...after.slice(before.length));
}

function isInUse(old, fresh) {
  return old.matches?.("form:is([aria-busy], :has([role=alert]))") && old.dataset.send === fresh.dataset?.send;
}
