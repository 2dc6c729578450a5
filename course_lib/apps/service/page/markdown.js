// A turn that has not been saved, as HTML. The service does the rendering, with the code that the notebook's chat uses.

import { draftHtml, plainHtml } from "./service.js";

const PAUSE = 100; // Milliseconds between two requests for one reply.
const asked = new WeakSet();
const inHand = new WeakSet();

// Gives the turn a `textHtml` for its message, and keeps its `html` up with the `words` of its reply.
export function render(turn, onChange) {
  if (turn.text && !turn.textHtml && !asked.has(turn)) renderMessage(turn, onChange);
  if (turn.rendered !== turn.words.length && !inHand.has(turn)) renderReply(turn, onChange);
}

async function renderMessage(turn, onChange) {
  asked.add(turn);
  turn.textHtml = await plainHtml(turn.text).catch(() => null); // With the service away, it stays plain text.
  onChange();
}

// `turn.rendered` is how many characters of the words the HTML holds.
async function renderReply(turn, onChange) {
  inHand.add(turn);
  try {
    while (turn.rendered !== turn.words.length) {
      const words = turn.words;
      turn.html = words.trim() ? await draftHtml(words) : "";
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
