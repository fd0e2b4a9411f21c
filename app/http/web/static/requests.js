// Asking the server from a page, and telling the reader why it would not answer.

export class Refusal extends Error {
  constructor(message, field = null, status = null) {
    super(message);
    Object.assign(this, { field, status });
  }
}

// Resolves to a reply that succeeded. Even a page gives its refusal as JSON when that is asked for first.
export async function ask(address, options = {}) {
  const headers = { Accept: "application/json, text/html", ...options.headers };
  const reply = await fetch(address, { ...options, headers }).catch(() => null);
  if (!reply) throw new Refusal("The server does not answer.");
  if (reply.ok) return reply;
  if (reply.status === 401) throw new Refusal("Your token has been revoked, or you have signed out.", null, 401);
  const { detail, field } = await reply.json().catch(() => ({})); // A proxy's errors are not JSON.
  throw new Refusal(detail ?? `The request failed with status ${reply.status}.`, field, reply.status);
}

export function notice(text, status) {
  const words = element("span", { textContent: `${text} ` });
  // In another tab, so that what was typed here stays.
  if (status === 401) words.append(element("a", { textContent: "Sign in", href: document.querySelector("#token").href, target: "_blank" }));
  if (status === 404 || status === 409) words.append(element("a", { textContent: "Reload the page", href: location.pathname + location.search }));
  const made = element("p", { className: "notice bad", role: "alert" });
  made.append(words);
  return made;
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
