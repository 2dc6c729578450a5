// Names and values from a program, as words for a person.

// Control codes and overrides of the writing direction are spelt out, or a value could pass for another.
const UNSAFE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function shown(value) {
  const text = value === null ? "" : typeof value === "string" ? value : JSON.stringify(value);
  const spelt = (mark) => `\\u${mark.charCodeAt().toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spelt);
}

export const inWords = (name) => shown(name).replaceAll("_", " ").trim().replace(/^./u, (first) => first.toUpperCase());

function valueInWords(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(valueInWords).filter(Boolean).join(", ");
  return value && typeof value === "object" && !value.rawJSON ? labelled(value).join(", ") : shown(value);
}

// "Username: Ada" for each field that has a value.
function labelled(object) {
  const fields = Object.entries(object).map(([name, value]) => [inWords(name), valueInWords(value)]);
  return fields.filter(([, value]) => value).map((field) => field.join(": "));
}

// Behind a router, each message has a new worker, which is named after its task and is nobody to talk to.
export const isRouted = (transcript) => transcript.some((line) => line.intent);

export function heading({ ended, agent, transcript, variables }) {
  const speaker = ended ? "Ended" : agent && !isRouted(transcript) && `Talking to ${inWords(agent)}`;
  return [speaker, ...labelled(variables)].filter(Boolean).join(" · ");
}
