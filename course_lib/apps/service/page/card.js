// The confirm card: a call that waits for the user's yes, as a form. Everything goes in as text.

import { make } from "./dom.js";
import { parse } from "./service.js";
import { recall, remember } from "./tab.js";
import { inWords, shown } from "./words.js";

const fields = document.getElementById("fields");
let drawn = null; // The id of the call on show. What has been typed stays until another takes its place.
let readers = [];

const controls = () => [...fields.querySelectorAll("select, textarea")];
const holder = (control) => (control.options ? "selectedIndex" : "value");

fields.oninput = () => remember("card", { id: drawn, typed: controls().map((each) => each[holder(each)]) });

// The alternatives that a schema allows, with references followed.
function optionsOf(schema, form) {
  if (schema?.anyOf) return schema.anyOf.flatMap((each) => optionsOf(each, form));
  return [(schema?.$ref ? form.$defs?.[schema.$ref.split("/").pop()] : schema) ?? {}];
}

// A control, and a function that gives the value that it now holds.
function controlFor(value, options) {
  const listed = options.map((option) => option.enum ?? { null: [null], boolean: [true, false] }[option.type]);
  if (listed.every(Boolean)) {
    const choices = [...new Set([...listed.flat(), value])];
    const select = make("select");
    select.append(...choices.map((choice) => new Option(shown(choice) || "(none)", "", false, choice === value)));
    return [select, () => choices[select.selectedIndex]];
  }
  const types = options.map((option) => option.type);
  const isText = typeof value === "string" || (value === null && types.includes("string"));
  const rows = shown(value).split("\n").reduce((sum, line) => sum + 1 + Math.floor(line.length / 40), 0);
  const box = make("textarea", { value: shown(value), rows, dir: "auto", placeholder: "(none)" });
  return [box, () => (box.value === shown(value) ? value : typed(box.value, isText, types.includes("null")))];
}

// Text that is not JSON is sent as it is. The service may know how to read it, and otherwise says what is wrong.
function typed(text, isText, isOptional) {
  if (isOptional && !text.trim()) return null;
  try {
    return isText ? text.toWellFormed() : parse(text);
  } catch {
    return text.toWellFormed();
  }
}

export function drawCard(pending, form) {
  if (pending?.id === drawn) return;
  drawn = pending?.id;
  if (!pending) return;
  document.getElementById("call").textContent = inWords(pending.name);
  fields.replaceChildren();
  readers = Object.entries(pending.arguments).map(([name, value], at) => {
    const [control, read] = controlFor(value, optionsOf(form?.properties?.[name], form));
    control.id = `field-${at}`;
    fields.append(make("label", { textContent: inWords(name), htmlFor: control.id }), control);
    const caption = form?.["x-captions"]?.[name];
    if (caption) fields.append(make("small", { textContent: shown(caption) }));
    return { name, value, read };
  });
  const { id, typed } = recall("card", {});
  if (id === drawn) controls().forEach((each, at) => (each[holder(each)] = typed[at]));
}

// Marks the field that a refusal names, or else the first that was changed, and gives its control.
export function markFault(name) {
  const changed = Object.keys(edits());
  const at = readers.findIndex((reader) => reader.name === (name || changed[0]));
  controls().forEach((each, place) => (each.ariaInvalid = place === at ? "true" : null));
  return controls()[at];
}

// The arguments that the user has changed.
export function edits() {
  const changed = readers.filter(({ value, read }) => read() !== value);
  return Object.fromEntries(changed.map(({ name, read }) => [name, read()]));
}
