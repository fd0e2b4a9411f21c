// Every page: instants in the reader's zone, and a fresh copy while something on it is marked data-live.

const REFRESH_MS = 1500;
const instant = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = instant.format(new Date(time.dateTime));
  }
}

async function refresh(main) {
  const reply = await fetch(location.href).catch(() => null);
  if (!reply?.ok) return; // The server may be restarting.
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  localiseTimes(fresh);
  if (!fresh.isEqualNode(main)) main.replaceChildren(...fresh.childNodes);
}

const main = document.querySelector("main");
localiseTimes(main);
while (main.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (!document.hidden) await refresh(main);
}
