// What the page does. The service has the conversation; the page has only what has not been saved.
//
// `turn` is the last message or decision, until we have seen it saved. It is running, or else it has a `mark`, which
// says why it was not kept, and its text is back in the box. Even then the service may yet save it, so we keep looking.

import { box, putBack, takeOut } from "./box.js";
import { drawCard, edits } from "./card.js";
import { drawLog, pairs, scrollToEnd } from "./log.js";
import { render } from "./markdown.js";
import * as service from "./service.js";
import { recall, remember } from "./tab.js";

const $ = (id) => document.getElementById(id);
const suggestions = JSON.parse(document.body.dataset.suggestions);
const EMPTY = { transcript: [], html: [], calls: [], variables: {} };
const LONGEST_TURN = 600_000; // Milliseconds. The service gives up after that.
const DOUBLE_CLICK = 500;
const LOST = "The connection to the service was lost. What you wrote stays in the box. Try again when it is back.";
const UNSEEN = "No reply has been saved, and your message is back in the box. If one is saved, it will appear here.";
const STOPPED = "Stopped. Your message was not kept, and is back in the box.";
const CONFIRMED = "There is no reply, but the call that you confirmed may have run. Check before you ask for it again.";

let turn = recall("turn", null);
let unkept = recall("unkept", []);
let state = EMPTY;
let told = {};
let isBusy = false;
let isJustPressed = false;
let connection = null; // Aborts the request that waits for the model.
let watcher = null;

const isRunning = () => Boolean(turn && !turn.mark);

function say(problem, isFault = true) {
  $("problem").textContent = problem;
  $("problem").hidden = !problem;
  $("problem").className = isFault ? "fault" : "";
}

function draw() {
  const speaker = state.ended ? "Ended" : state.agent ? `Talking to ${state.agent}` : "Not started";
  $("state").textContent = [speaker, ...pairs(state.variables)].join(" · ");
  $("pending").hidden = !state.pending || isRunning();
  drawCard(state.pending, state.form);
  $("delete").hidden = !service.hasConversation();
  const said = state.transcript.filter((line) => line.role === "user");
  const next = said.every((line, n) => line.text === suggestions[n]) && suggestions[said.length];
  $("suggestion").textContent = next || "";
  $("suggestion").hidden = !next || isRunning() || state.ended;
  for (const button of document.querySelectorAll("button")) button.disabled = isBusy || isRunning();
  for (const id of ["suggestion", "confirm", "cancel"]) $(id).disabled ||= isJustPressed;
  $("stop").hidden = $("timer").hidden = !isRunning();
  $("stop").disabled = isBusy && !connection;
  box.disabled = Boolean(state.ended) && !box.value; // A draft can still be copied.
  $("send").disabled ||= Boolean(state.ended);
  box.placeholder = state.ended ? "This conversation has ended." : "Write a message";
  tick();
  const unsaved = turn ? [...unkept, turn] : unkept;
  drawLog(state, told, unsaved);
  for (const each of unsaved) if (each.rendered !== each.words.length) render(each, draw);
  remember("turn", turn);
  remember("unkept", unkept);
  if (!isBusy && !isRunning()) document.dispatchEvent(new Event("idle")); // For the X-ray, where there is one.
}

function tick() {
  if (!isRunning()) return;
  const seconds = Math.max(0, Math.floor((Date.now() - turn.began) / 1000));
  $("timer").textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

// `text` is null for a decision.
function newTurn(text) {
  return { text, at: state.transcript.length, card: state.pending?.id, words: "", rendered: 0, began: Date.now() };
}

function markUnkept(why) {
  if (!isRunning()) return;
  turn.mark = `${why}. This message and its reply were not kept.`;
  if (turn.text !== null) putBack(turn.text);
}

// The turn is running or saved after all.
function unmark() {
  if (!turn.mark) return;
  turn.mark = null;
  if (turn.text !== null) takeOut(turn.text);
  say("");
}

// Stop looking for the turn. Its words stay on show.
function giveUp() {
  markUnkept("Broken off");
  if (turn?.words.trim()) unkept.push(turn);
  turn = null;
}

function isSaved() {
  const since = state.transcript.slice(turn.at);
  if (turn.text !== null) return since.some((line) => line.role === "user" && line.text === turn.text);
  return since.length > 0 || state.ended || Boolean(state.pending && state.pending.id !== turn.card);
}

// What to say of a turn that ended with no reply. A decision that left its card waiting did nothing.
function sayNoReply(ofMessage) {
  if (turn.text !== null) say(ofMessage, false);
  else if (state.pending?.id !== turn.card) say(CONFIRMED, false);
}

// Take in the conversation as the service has it.
function see(now) {
  state = now;
  if (turn && isSaved()) {
    unmark();
    turn = null;
  }
  if (now.running) {
    const { text, words, seconds } = now.running;
    if (turn && turn.text !== text) giveUp(); // Another tab has sent something.
    turn ??= newTurn(text);
    unmark();
    Object.assign(turn, { words, began: Date.now() - seconds * 1000 });
  } else if (isRunning()) {
    markUnkept("Broken off");
    sayNoReply(UNSEEN);
  }
}

async function load() {
  if (service.hasConversation()) see(await service.read());
  else markUnkept("Broken off");
}

function fail(error) {
  const isRefusal = error instanceof service.Refusal;
  markUnkept(isRefusal ? "Failed" : "Broken off");
  say(isRefusal ? error.message : LOST);
  if (error.wantsToken) $("unlock").hidden = false;
  if (error.status === 404) forget();
  if ([413, 422].includes(error.status) && turn?.text) giveUp();
}

// Read the conversation again and again, for as long as there is a turn that we have not seen saved.
function watch(pause = 100) {
  clearTimeout(watcher);
  watcher = null;
  if (!turn || isBusy || (turn.mark && Date.now() - turn.began > LONGEST_TURN)) return;
  const mine = setTimeout(async () => {
    try {
      const now = service.hasConversation() && (await service.read());
      if (now && watcher === mine) see(now);
    } catch (error) {
      if (watcher === mine && isRunning()) fail(error);
    }
    if (watcher !== mine) return; // The user has done something since, so this is old news.
    draw();
    watch(isRunning() ? 400 : Math.min(pause * 2, 5000));
  }, pause);
  watcher = mine;
}

// Do one thing at a time, and show why if it fails.
async function attempt(action) {
  if (isBusy) return;
  isBusy = true;
  watch();
  say("");
  draw();
  try {
    await action();
  } catch (error) {
    fail(error);
  }
  isBusy = false;
  draw();
  watch();
  if (!$("unlock").hidden) $("token").focus();
  else if (getSelection().isCollapsed) box.focus();
}

async function stop() {
  if (service.hasConversation()) await service.stop();
  const now = service.hasConversation() ? await service.read() : state;
  markUnkept("Stopped");
  see(now);
  if (turn?.mark) sayNoReply(STOPPED);
}

// Show the turn that `ask(signal)` brings about, until it has been saved or the user stops it.
async function run(text, ask) {
  turn = newTurn(text);
  connection = new AbortController();
  draw();
  scrollToEnd();
  let saved;
  try {
    saved = await ask(connection.signal);
  } catch (error) {
    if (!connection.signal.aborted) throw error;
  } finally {
    connection = null;
  }
  if (!saved) return stop();
  await (saved.refused ? showRefusal(saved) : keep(saved));
}

// A guardrail tripped. Its refusal takes the place of any words so far, and the message is not offered again.
async function showRefusal({ reply, notes }) {
  unkept.push({ ...newTurn(turn.text), words: reply, mark: notes?.join("\n") || "This was not kept." });
  turn = null;
  await load();
}

// The receipt alone is enough to show the turn, should the conversation not be read again.
async function keep(saved) {
  const now = await service.read().catch(() => EMPTY);
  const note = saved.notes?.join("\n");
  const transcript = [...state.transcript];
  if (turn.text !== null) transcript.push({ role: "user", text: turn.text });
  if (saved.reply || note) transcript.push({ role: "assistant", agent: saved.agent, text: saved.reply });
  const last = transcript.length - 1;
  if ((saved.reply || note) && now.transcript.length <= transcript.length) {
    told[last] = { note, calls: saved.pending ? [] : saved.calls };
  }
  if (now.transcript.length >= transcript.length) {
    turn = null;
    return see(now);
  }
  const html = [...state.html];
  if (saved.reply) html[last] = await service.toHtml(saved.reply).catch(() => null);
  const calls = turn.text === null ? state.calls : [...state.calls, []];
  state = { ...saved, transcript, html, calls };
  turn = null;
}

// Before anything new is sent, find out for certain what became of the turn in doubt. Gives its text if it was saved.
async function settle() {
  const doubted = turn?.text;
  if (turn || state === EMPTY) await load();
  if (turn?.mark && service.hasConversation()) {
    await service.stop(); // Another worker may still be at it.
    await load();
  }
  if (!turn) return doubted;
  if (turn.mark) giveUp();
}

async function send(text) {
  if ((await settle()) === text || isRunning()) return;
  takeOut(text);
  const onText = (piece) => {
    turn.words += piece;
    draw();
  };
  await run(text, (signal) => service.send(text, onText, signal));
}

async function decide(approve) {
  const { id } = state.pending;
  const changes = approve ? edits() : null;
  await settle();
  if (!isRunning()) await run(null, (signal) => service.decide(id, approve, changes, signal));
}

function forget() {
  service.forget();
  [state, told, turn, unkept] = [EMPTY, {}, null, []];
}

async function remove() {
  await service.remove();
  forget();
  say("The conversation has been deleted.", false);
}

// After a quick reply, the second half of a double click or tap could land on the next suggestion or card.
function press(action) {
  isJustPressed = true;
  setTimeout(() => {
    isJustPressed = false;
    draw();
  }, DOUBLE_CLICK);
  attempt(action);
}

function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("footer button")) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("click", ignoreSecondClick, { capture: true });
$("compose").onsubmit = (event) => {
  event.preventDefault();
  const text = box.value.toWellFormed(); // The service refuses half a character.
  if (!$("send").disabled && text.trim()) attempt(() => send(text));
};
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!event.repeat) $("compose").requestSubmit();
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  service.unlock($("token").value.trim());
  $("unlock").hidden = true;
  attempt(load);
};
$("suggestion").onclick = () => press(() => send($("suggestion").textContent));
$("confirm").onclick = () => press(() => decide(true));
$("cancel").onclick = () => press(() => decide(false));
$("stop").onclick = () => (connection ? connection.abort() : attempt(stop));
$("delete").onclick = () => confirm("Delete this conversation for good?") && attempt(remove);
$("new").onclick = () => attempt(forget);
setInterval(tick, 250);
attempt(async () => {
  await load();
  if (turn?.mark?.startsWith("Broken off")) sayNoReply(UNSEEN); // Perhaps by the reload, with another worker at it.
});
