// The box that the user writes in. What it holds survives a reload.

import { recall, remember } from "./tab.js";

export const box = document.getElementById("text");

function write(text) {
  box.value = text;
  remember("draft", text);
}

// A message that was not kept goes back in front of whatever has been typed since.
export const putBack = (text) => write([text, box.value].filter(Boolean).join("\n"));

// Does nothing if the user has changed the message meanwhile.
export function takeOut(text) {
  const typed = box.value.toWellFormed();
  if (typed === text || typed.startsWith(`${text}\n`)) write(typed.slice(text.length + 1));
}

putBack(recall("draft", "")); // Typing can start before this script does.
box.oninput = () => remember("draft", box.value);
