// A reply that is still being written, as HTML. The service does the rendering, since it knows what is safe.

import { toHtml } from "./service.js";

const PAUSE = 100; // Milliseconds between two requests for one reply.
const inHand = new WeakSet();

// Closes the marks that the model has only opened so far, so that they show as style and not as symbols.
function finished(text) {
  const fences = text.match(/^[ >]*(```|~~~)/gm) ?? [];
  if (fences.length % 2) return text.replace(/\n`{1,2}$/, ""); // Markdown closes an open block by itself.
  if (/(```|~~~)\s*$/.test(text)) return text;
  // A bullet with nothing after it would turn the line above into a heading.
  let whole = text.trimEnd().replace(/\n *[-=]{1,2}$/, "").replace(/(^|\s)[*~`]+$/, "").trimEnd();
  const line = whole.slice(whole.lastIndexOf("\n") + 1);
  const isOpen = (mark, words) => words.split(mark).length % 2 === 0;
  if (isOpen("`", line)) whole += "`";
  const prose = line.replace(/`[^`]*`?/g, "code");
  if (isOpen("**", prose) && /(^|\s)\*\*[^\s*][^*]*\*?$/.test(prose)) whole = `${whole.replace(/\*$/, "")}**`;
  return whole;
}

// Keeps `turn.html` up with `turn.words`. `turn.rendered` is how many characters of them it holds.
export async function render(turn, onChange) {
  if (inHand.has(turn)) return;
  inHand.add(turn);
  try {
    while (turn.rendered !== turn.words.length) {
      const words = turn.words;
      const text = finished(words);
      turn.html = text.trim() ? await toHtml(text) : "";
      turn.rendered = words.length;
      turn.isBehind = false;
      onChange();
      await new Promise((resume) => setTimeout(resume, PAUSE));
    }
    inHand.delete(turn);
  } catch {
    turn.isBehind = true; // The service is away, or the reply is too long to send back. The rest shows as plain text.
    onChange();
  }
}
