// What this tab has sent and the service has not saved. A message is known by its id, and never by its text.
//
// `message` is the last one, until its turn has been seen. It is on its way, or else it has a `mark`, which says why it
// was not kept, and its text is back in the box. Sent again unchanged, it keeps its id, so it cannot be saved twice.

import { putBack, takeOut } from "./box.js";
import { recall, remember } from "./tab.js";

export let message = recall("message", null);
let unkept = recall("unkept", []); // Earlier ones whose words stay on show.

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID() needs HTTPS.

export const unsaved = () => (message ? [...unkept, message] : unkept);

export function save() {
  remember("message", message);
  remember("unkept", unkept);
}

// `at` is how many lines the transcript has.
export function begin(text, at) {
  const id = message?.text === text ? message.id : newId();
  if (message && message.id !== id && message.words.trim()) unkept.push(message);
  message = { id, text, at, words: "", rendered: 0 };
  takeOut(text);
}

export function giveBack(why) {
  if (!message || message.mark) return;
  message.mark = `${why}. This message and its reply were not kept.`;
  putBack(message.text);
}

// The service is at work on the message, or has saved it, even if we had given it back.
export function takeUp() {
  if (message.mark) takeOut(message.text);
  message.mark = null;
}

// A guardrail's refusal is in no transcript, so it stays here, in place of any words so far.
export function finish({ refused, reply, notes }) {
  takeUp();
  if (refused) unkept.push({ ...message, words: reply, html: null, rendered: 0, mark: notes?.join("\n") || "Not kept." });
  message = null;
}

export function clear() {
  [message, unkept] = [null, []];
}
