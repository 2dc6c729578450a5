// The box that the user writes in. What it holds survives a reload.

import { recall, remember } from "./tab.js";

export const box = document.getElementById("text");
const UNNOTICED = 1000; // Milliseconds in which someone who is typing on has not yet seen a message come back.
let returnedAt = -Infinity;

// The caret stays among the words that it was in.
function replace(start, end, text) {
  const [from, to] = [box.selectionStart, box.selectionEnd].map((at) => {
    return at < start ? at : Math.max(at, end) - (end - start) + text.length;
  });
  box.setRangeText(text, start, end);
  box.setSelectionRange(from, to);
  remember("draft", box.value);
}

const prepend = (text) => replace(0, 0, text && box.value ? `${text}\n` : text);

// A message that was not kept goes back in front of whatever has been typed since.
export function putBack(text) {
  if (!box.value) returnedAt = performance.now();
  prepend(text);
}

// Does nothing if the user has changed the message meanwhile.
export function takeOut(text) {
  const typed = box.value.toWellFormed();
  if (typed === text || typed.startsWith(`${text}\n`)) replace(0, Math.min(text.length + 1, typed.length), "");
}

// Parts a message that is about to be taken out from whatever has been typed after it.
export const endMessageAt = (place) => replace(place, place, "\n");

prepend(recall("draft", "")); // Typing can start before this script does.
box.oninput = () => remember("draft", box.value);
box.addEventListener("keydown", ({ key, ctrlKey, metaKey, timeStamp }) => {
  const isLetter = (key.length === 1 || key === "Process") && !ctrlKey && !metaKey;
  const isAtEnd = box.value && box.selectionStart === box.value.length;
  if (isLetter && isAtEnd && timeStamp - returnedAt < UNNOTICED) endMessageAt(box.value.length);
  if (key !== "Shift") returnedAt = -Infinity;
});
