// Every form stays as it was filled in until the server has taken it, and a refusal appears beside the field at fault.
//
// data-send="METHOD PATH"  The form goes to the API: as JSON or, if it has a field named "body", as that
//                          file or text with a query. {NAME} in this PATH or the next stands for that field's value.
// data-then="PATH"         Opens PATH afterwards, with the new id if it ends in a slash. Without it, the page reloads.
// data-confirm="QUESTION"  Asks first.
// data-also="ID"           Also sends this field of another form.
// data-type="READER"       On a field: how its text is read.
// data-all="NAME"          On a checkbox: ticks all those with that name.
// A field named "a.b" is sent as {a: {b: value}}, and the ticked ones named "a[]" as a list of their values.

import { Refusal, ask, notice } from "./requests.js";

const DAY_MS = 86_400_000;
const READERS = {
  text: (text) => text,
  list: (text) => text.split(/[\s,]+/).filter(Boolean),
  phrases: (text) => text.split(",").map((part) => part.trim()).filter(Boolean),
  whole: (text) => Number(matching(text, /^\d+$/, "write a whole number in digits alone, such as 1000")),
  percent: (text) => Number(`${parseFloat(matching(text, /^\d*\.?\d+ *%?$/, "write a number such as 10 or 2.5"))}e-2`),
  localTime: (text) => new Date(text).toISOString(),
  daysFromNow: (text) => new Date(Date.now() + text * DAY_MS).toISOString(),
  json(text) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new Error(`is not JSON: ${error.message}`);
    }
  },
};

// Sending the same thing again, after its answer was lost, starts no second run.
let idempotencyKey = randomKey();

export function handleForms() {
  restoreDrafts();
  document.addEventListener("formdata", leaveOutBlanks, true);
  document.addEventListener("input", (event) => {
    idempotencyKey = randomKey();
    if (event.target.dataset.all) tickAll(event.target);
  });
  document.addEventListener("click", (event) => {
    // A double click's second half may land on the page that the first one led to.
    if (event.detail > 1 && event.target.closest("form[data-send] button")) event.preventDefault();
    // A lone button's refusal floats over the page, so it must be easy to be rid of.
    else if (!event.target.closest("[role=alert]")) document.querySelector("form.actions > [role=alert]")?.remove();
  });
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "get" || event.defaultPrevented) return; // Signing in and out needs no script.
    event.preventDefault();
    if (!form.ariaBusy && (!form.dataset.confirm || confirm(form.dataset.confirm))) submit(form, event.submitter);
  });
  addEventListener("pageshow", () => {
    idempotencyKey = randomKey();
    for (const form of document.forms) form.ariaBusy = null;
  });
}

function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

// So that a filter's address holds only what was chosen.
function leaveOutBlanks({ formData }) {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}

function tickAll(box) {
  for (const field of box.form.elements) if (field.name === box.dataset.all) field.checked = box.checked;
}

// It stays busy once it has succeeded, since the next page takes a moment to come.
async function submit(form, button) {
  form.ariaBusy = "true";
  for (const old of document.querySelectorAll("form [role=alert]")) old.remove();
  for (const field of document.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
  try {
    await (form.dataset.send ? send(form, button) : visit(form, button));
  } catch (error) {
    form.ariaBusy = null;
    show(form, error);
  }
}

async function visit(form, button) {
  const address = new URL(form.action);
  Object.assign(address, { search: new URLSearchParams(new FormData(form, button)), hash: "" });
  await ask(address);
  form.ariaBusy = null; // Showing a page twice does no harm.
  location.assign(address);
}

async function send(form, button) {
  const values = valuesOf(form, button);
  const filled = (path) => path.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(values[name]));
  const [method, path] = filled(form.dataset.send).split(" ");
  const file = await chosenFile(form);
  const headers = { "Content-Type": "application/json", "Idempotency-Key": idempotencyKey };
  const query = Object.entries({ ...values, ...(file && { name: file.name }) }).flatMap(([name, given]) => [given].flat().map((value) => [name, value]));
  const reply = await (form.elements.body
    ? ask(`${path}?${new URLSearchParams(query)}`, { method, body: file ?? form.elements.body.value })
    : ask(path, { method, headers, body: JSON.stringify(values) }));
  const answer = reply.status === 204 ? null : await reply.json();
  if (form.dataset.then) location.assign(filled(form.dataset.then) + (form.dataset.then.endsWith("/") ? answer.id : ""));
  else reloadKeepingDrafts(form);
}

// A browser refuses to read a file that has changed on disk, and would blame the network.
async function chosenFile(form) {
  const field = form.querySelector("[type=file]");
  const file = field?.files[0];
  try {
    await file?.slice(0, 1).arrayBuffer();
  } catch {
    field.value = "";
    throw new Refusal(`${field.name}: ${file.name} has changed since you chose it. Choose it again.`, field.name);
  }
  return file;
}

// What was typed into the page's other forms must outlive the reload.
function reloadKeepingDrafts(form) {
  const typed = [...document.querySelectorAll("form[data-send] :is(input:not([type]), textarea)[id]")];
  const drafts = typed.filter((field) => field.value !== field.defaultValue && !fieldsOf(form).includes(field));
  sessionStorage.setItem(location.href, JSON.stringify(drafts.map((field) => [field.id, field.value])));
  location.reload();
}

function restoreDrafts() {
  for (const [id, text] of JSON.parse(sessionStorage.getItem(location.href)) ?? []) {
    const field = document.getElementById(id);
    if (field) field.value = text;
  }
  sessionStorage.removeItem(location.href);
}

function fieldsOf(form) {
  return [...form.elements, ...(form.dataset.also ? [document.getElementById(form.dataset.also)] : [])];
}

function valuesOf(form, button) {
  const values = {};
  for (const field of fieldsOf(form).filter((field) => isGiven(field, button))) {
    const path = field.name.replace("[]", "").split(".");
    const name = path.pop();
    const within = path.reduce((outer, key) => (outer[key] ??= {}), values);
    if (field.name.endsWith("[]")) (within[name] ??= []).push(read(field));
    else within[name] = field.type === "checkbox" ? field.checked : read(field);
  }
  return values;
}

function isGiven(field, button) {
  if (!field.name || field.name === "body" || !field.value.trim()) return false;
  if (field.type === "submit") return field === button;
  if (field.name.endsWith("[]")) return field.checked;
  return getComputedStyle(field.parentElement).display !== "none";
}

function read(field) {
  try {
    return READERS[field.dataset.type ?? "text"](field.value.trim());
  } catch (error) {
    throw new Refusal(`${field.name}: ${error.message}`, field.name);
  }
}

function matching(text, pattern, advice) {
  if (!pattern.test(text)) throw new Error(`${advice}, not “${text}”`);
  return text;
}

function labelOf(field) {
  return field.closest("fieldset")?.ariaLabel ?? field.labels[0].textContent.trim();
}

// The API's "explore.ops[1]: …" becomes "Ops, entry 2: …". A place within an uploaded file stays as the file spells it.
function inFormsWords(form, field, named, message) {
  if (!message.startsWith(`${named}: `)) return message;
  const cause = message.slice(named.length + 2);
  const counted = (place, word) => place.replace(/\[(\d+)\]/g, (_, index) => `${word} ${Number(index) + 1}`).replaceAll(".", ", ");
  if (field) return `${labelOf(field)}${counted(named.slice(field.name.length), ", entry")}: ${cause}`;
  if (form.querySelector("textarea[name=body]")) return `In ${counted(named, "")}: ${cause}`;
  if (form.querySelector("[type=file]") || named.includes(" ")) return message;
  const needsSubject = /^(is|has|must|should|needs|cannot|applies|was) /.test(cause);
  const sentence = needsSubject ? `${named.split(".").pop().replaceAll("_", " ")} ${cause}` : cause;
  return sentence[0].toUpperCase() + sentence.slice(1);
}

function show(form, refusal) {
  const named = refusal.field ?? refusal.message.split(":")[0]; // A body that is too large is named only there.
  const place = `${named.replace(/\[.*/, "")}.`;
  const fields = fieldsOf(form).filter((field) => field.name && field.labels?.length && place.startsWith(`${field.name}.`));
  const [first] = fields;
  const message = notice(inFormsWords(form, first, named, refusal.message), refusal.status);
  const row = first?.closest(".stack > *, .stack details > *");
  if (row) row.after(message);
  else form.append(message);
  for (const field of fields) field.ariaInvalid = "true";
  const folded = first?.closest("details");
  if (folded) folded.open = !folded.matches(".menu"); // An open menu would cover the message.
  first?.focus();
  message.scrollIntoView({ block: "nearest" });
}
