// The open conversation. The service has it, and `state` is our last reading. Every action ends with a new one.

import { box, endMessageAt } from "./box.js";
import * as outbox from "./outbox.js";
import * as service from "./service.js";

const EMPTY = { transcript: [], html: [], user_html: [], calls: [], charts: [], variables: {} };
const STOPPING = 5000; // Milliseconds that a stopped request has to end by itself.

export let state = EMPTY;
let request = null; // This tab's message, decision or undo, while it waits for the answer.
let readAt = 0;
let readings = 0;
let isStopping = false;

// When the turn under way began, whoever began it. Nothing if there is none.
export const runningSince = () => request?.began ?? (state.running && readAt - state.running.seconds * 1000);

// Read the conversation, and learn from it what became of our message.
// Gives that, if it is news: "saved", "stopped" or "lost".
export async function refresh() {
  const [reading, { message }] = [++readings, outbox];
  const now = service.hasConversation() ? await service.read(message ? `?message_id=${message.id}` : "") : EMPTY;
  if (reading !== readings) return; // Something has been done since, so this is old news.
  [state, readAt] = [now, Date.now()];
  if (!message) return;
  if (now.turn) {
    outbox.finish(now.turn);
    return "saved";
  }
  if (now.running?.message_id === message.id) {
    outbox.takeUp();
    message.words = now.running.words || message.words;
  } else if (!message.mark) {
    outbox.giveBack(isStopping ? "Stopped" : "Broken off");
    return isStopping ? "stopped" : "lost";
  }
}

// The service cannot be read, so we no longer know of a turn under way. A later reading will put that right.
export function loseTrack() {
  if (request) return;
  outbox.giveBack("Broken off");
  state = { ...state, running: null };
}

async function ask(action, onChange) {
  request = Object.assign(new AbortController(), { began: Date.now() });
  [isStopping, readings] = [false, readings + 1];
  try {
    const answer = action(request.signal);
    onChange();
    await answer;
  } catch (error) {
    if (!request.signal.aborted) throw error;
  } finally {
    request = null;
  }
}

export async function send(text, onChange) {
  if (outbox.message && outbox.message.text !== text) {
    const typed = box.value; // It may hold the last message too, which may have been saved after all.
    await refresh();
    if (!box.value.startsWith(typed)) return;
    if (typed.toWellFormed() === text) endMessageAt(typed.length);
  }
  const onText = (piece) => {
    outbox.message.words += piece;
    onChange();
  };
  outbox.begin(text, state.transcript.length);
  try {
    await ask((signal) => service.send(outbox.message, onText, signal), onChange);
  } catch (error) {
    if (isStopping && error.status === 409) return; // The next reading will tell whether it was stopped in time.
    outbox.giveBack(error instanceof service.Refusal ? "Failed" : "Broken off");
    throw error;
  }
}

export async function decide(approve, edits, onChange) {
  const { id } = state.pending;
  await ask((signal) => service.decide(id, approve, approve ? edits : null, signal), onChange);
}

export async function undo(onChange) {
  const { id } = state.undo;
  await ask((signal) => service.undo(id, signal), onChange);
}

export async function stop() {
  const stopped = request;
  isStopping = true;
  setTimeout(() => stopped?.abort(), STOPPING);
  if (service.hasConversation()) await service.stop();
}

// With no id, the next message starts a conversation.
export function open(id) {
  outbox.giveBack("Broken off");
  outbox.clear();
  service.open(id);
  [state, readings] = [EMPTY, readings + 1];
}
