// A form with data-send="METHOD PATH" goes to the API as JSON. The page then reloads, or opens data-then + any new id.

const READERS = {
  text: (text) => text,
  list: (text) => text.split(/[\s,]+/).filter(Boolean),
  json: JSON.parse,
};

class Refusal extends Error {
  constructor(message, field) {
    super(message);
    this.field = field?.match(/^[\w.]+/)?.[0];
  }
}

export function sendForms() {
  document.addEventListener("formdata", leaveOutBlanks, true);
  document.addEventListener("submit", (event) => {
    if (!event.target.dataset.send) return;
    event.preventDefault();
    if (!event.target.ariaBusy) submit(event.target, event.submitter);
  });
}

// So that a filter's address holds only what was chosen.
function leaveOutBlanks({ formData }) {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}

async function submit(form, button) {
  form.ariaBusy = "true";
  try {
    const answer = await send(...form.dataset.send.split(" "), bodyOf(form, button));
    if (form.dataset.then) location.assign(form.dataset.then + (answer?.id ?? ""));
    else location.reload();
  } catch (error) {
    show(form, error instanceof Refusal ? error : new Refusal("The server did not answer. Try again."));
  } finally {
    form.ariaBusy = null;
  }
}

async function send(method, path, body) {
  const reply = await fetch(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const answer = reply.status === 204 ? null : await reply.json();
  if (!reply.ok) throw new Refusal(answer.detail, answer.field);
  return answer;
}

function bodyOf(form, button) {
  const fields = [...form.querySelectorAll("input, select, textarea"), ...(button?.name ? [button] : [])];
  const given = fields.filter((field) => field.value.trim() && !isSwitchedOff(field));
  const body = {};
  for (const field of given) {
    const [name, inner] = field.name.split(".");
    body[name] = inner ? { ...body[name], [inner]: valueOf(field) } : valueOf(field);
  }
  return body;
}

function isSwitchedOff(field) {
  return getComputedStyle(field.parentElement).display === "none";
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  try {
    return READERS[field.dataset.type ?? "text"](field.value);
  } catch (error) {
    throw new Refusal(`${field.name}: is not JSON: ${error.message}`, field.name);
  }
}

function show(form, refusal) {
  form.querySelector("[role=alert]")?.remove();
  form.append(Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: refusal.message }));
  for (const field of form.elements) {
    field.ariaInvalid = field.name && `${refusal.field}.`.startsWith(`${field.name}.`) ? "true" : null;
    if (!field.ariaInvalid) continue;
    field.closest("details")?.setAttribute("open", "");
    field.focus();
  }
}
