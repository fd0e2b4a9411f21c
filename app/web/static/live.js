// Instants in the reader's zone, and a fresh copy of the page while something on it is marked data-live.

const REFRESH_MS = 1500;
const instant = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = instant.format(new Date(time.dateTime));
  }
}

export async function keepFresh(main) {
  while (main.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (!document.hidden) await refresh(main);
  }
}

async function refresh(main) {
  const html = await fetch(location.href).then((reply) => reply.ok && reply.text()).catch(() => null);
  if (!html) return; // The server may be restarting.
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  localiseTimes(fresh);
  patch(main, fresh);
}

// Only what differs is replaced, so that focus, scrolling and a half-made choice survive.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE || !old.cloneNode().isEqualNode(fresh.cloneNode())) return old.replaceWith(fresh);
  if (old.matches("form[data-send]")) return; // It may be showing a refusal.
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  before.forEach((node, index) => (after[index] ? patch(node, after[index]) : node.remove()));
  old.append(...after.slice(before.length));
}
