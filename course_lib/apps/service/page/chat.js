// The page: it draws the conversation, does one thing at a time, and says why when that fails.

import * as account from "./account.js";
import { box } from "./box.js";
import { drawCard, edits, markFault } from "./card.js";
import * as conversation from "./conversation.js";
import { $ } from "./dom.js";
import { hideList, isListShown, onList, showList } from "./list.js";
import { drawLog } from "./log.js";
import { render } from "./markdown.js";
import * as outbox from "./outbox.js";
import { followAgain } from "./scrolling.js";
import * as service from "./service.js";
import { heading } from "./words.js";

const suggestions = JSON.parse(document.body.dataset.suggestions);
const DOUBLE_CLICK = 500; // Milliseconds.
const OFFLINE = "The connection to the service was lost. What you wrote stays in the box. Try again when it is back.";
const CONFIRMED = "The connection to the service was lost, so the call that you confirmed may have run.";
const UNDOING = "The connection to the service was lost, so the change may have been undone.";
const STILL_WAITING = "The connection to the service was lost for a while. The card is still waiting.";
const NO_REPLY = {
  lost: "There is no reply. Your message was not kept, and is back in the box.",
  stopped: "Stopped. Your message was not kept, and is back in the box.",
};
const STILL_IN = "This page cannot sign you out: you are signed in through your browser or another site. Sign out there.";

let isBusy = false;
let isOffline = false;
let isJustPressed = false;
let timer = null;
let others = null; // The turn under way, if it is a decision or an undo, or was sent from elsewhere.

function say(problem, isFault = true) {
  $("problem").textContent = problem;
  $("problem").hidden = !problem;
  $("problem").className = isFault ? "fault" : "";
}

function draw() {
  const { state } = conversation;
  const isRunning = Boolean(conversation.runningSince());
  $("state").textContent = heading(state);
  $("pending").hidden = !state.pending || isRunning;
  drawCard(state.pending, state.form);
  $("delete").hidden = !service.hasConversation();
  const said = state.transcript.filter((line) => line.role === "user");
  const next = said.every((line, n) => line.text === suggestions[n]) && suggestions[said.length];
  $("suggestion").textContent = next || "";
  $("suggestion").hidden = !next || isRunning || state.ended;
  for (const button of document.querySelectorAll("button")) button.disabled = isBusy || isRunning;
  for (const id of ["suggestion", "confirm", "cancel"]) $(id).disabled ||= isJustPressed;
  $("stop").hidden = $("timer").hidden = !isRunning;
  $("stop").disabled = $("sign-out").disabled = $("sign-in").disabled = false;
  box.disabled = Boolean(state.ended) && !box.value; // A draft can still be copied.
  $("send").disabled ||= Boolean(state.ended);
  box.placeholder = state.ended ? "This conversation has ended." : "Write a message";
  tick();
  drawTurns(state, isRunning);
  for (const button of $("log").querySelectorAll(".undo")) button.disabled = isBusy || isRunning || isJustPressed;
  outbox.save();
  if (!isBusy && !isRunning) document.dispatchEvent(new Event("idle")); // For the X-ray, where there is one.
}

function drawTurns(state, isRunning) {
  const { text = null, words = "" } = state.running ?? {};
  const isMine = outbox.message && !outbox.message.mark;
  if (!isRunning || isMine) others = null;
  else others = Object.assign(others?.text === text ? others : { rendered: 0 }, { text, words, at: Infinity });
  const unsaved = [...outbox.unsaved(), ...(others ? [others] : [])];
  drawLog(state, unsaved, others?.text === null);
  for (const each of unsaved) render(each, draw);
}

function tick() {
  const seconds = Math.max(0, Math.floor((Date.now() - conversation.runningSince()) / 1000));
  $("timer").textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function fail(error, whenOffline = OFFLINE) {
  isOffline = !(error instanceof service.Refusal);
  say(isOffline ? whenOffline : error.message);
  if (error.wantsToken) account.askForToken();
  if (error.status === 404) conversation.open(null);
}

// Read the conversation now, and again for as long as it may change: it is out of reach, or a turn or a call is running.
async function look(pause = 200) {
  clearTimeout(timer);
  try {
    const news = await conversation.refresh();
    if (isOffline && !outbox.message?.mark) say(!news && conversation.state.pending ? STILL_WAITING : "", false);
    if (news === "saved" && !isBusy) say("");
    if (news in NO_REPLY && $("problem").hidden) say(NO_REPLY[news], false);
    isOffline = false;
  } catch (error) {
    if ($("problem").hidden || error.status === 404) fail(error);
    isOffline = !(error instanceof service.Refusal) || error.status === 503;
    conversation.loseTrack();
  }
  const { running, transcript } = conversation.state;
  clearTimeout(timer);
  if (running || isOffline || transcript.findLast((line) => line.outcome)?.outcome === "started") {
    timer = setTimeout(() => isBusy || look(Math.min(pause * 1.5, 5000)), running ? 400 : pause);
  }
  draw();
}

// Do one thing at a time, show why if it fails, and then show the conversation as it is.
async function attempt(action, whenOffline) {
  if (isBusy) return;
  [isBusy, isOffline] = [true, false];
  say("");
  draw();
  await action().catch((error) => fail(error, whenOffline));
  await look();
  isBusy = false;
  draw();
  placeFocus();
}

// Focus that has lost its place goes to the box. Focus that the user has put somewhere stays there.
function placeFocus() {
  const held = document.activeElement;
  const isLost = held === document.body || held.disabled || !held.checkVisibility();
  if (!$("unlock").hidden) $("token").focus();
  else if (isLost && isListShown()) $("browse").focus();
  else if (isLost && getSelection().isCollapsed) (box.disabled ? $("log") : box).focus();
}

// A refused edit takes the focus to its field, unless the user has gone on to write a message.
async function decide(approve) {
  const typed = box.value;
  let refusal;
  followAgain();
  const answer = async () => {
    try {
      await conversation.decide(approve, approve ? edits() : null, draw);
    } catch (error) {
      refusal = error;
      throw error;
    }
  };
  await press(answer, approve ? CONFIRMED : OFFLINE);
  if (refusal?.status !== 422 || $("pending").hidden) return;
  const control = markFault(refusal.field);
  if (box.value === typed) control?.focus();
}

function send(text) {
  hideList();
  followAgain();
  return conversation.send(text, draw);
}

function undo() {
  followAgain();
  press(() => conversation.undo(draw), UNDOING);
}

async function stop() {
  try {
    await conversation.stop();
    if (!isBusy) await look();
    const last = conversation.state.transcript.at(-1);
    if (last?.outcome === "started") say(`Stopped. ${last.note}`, false);
  } catch (error) {
    fail(error);
  }
}

async function enter(signIn = account.enter) {
  await signIn();
  if (account.hasList() && !service.hasConversation() && !(await showList())) hideList();
}

async function open(id) {
  hideList();
  followAgain();
  conversation.open(id);
}

function remove(id) {
  if (!confirm("Delete this conversation for good?")) return;
  attempt(async () => {
    await service.remove(id).catch((error) => error.status === 404 || Promise.reject(error));
    if (!id || service.isOpen(id)) conversation.open(null);
    if (isListShown()) await showList();
    say("The conversation has been deleted.", false);
  });
}

// After a quick reply, the second half of a double click or tap could land on the next suggestion, card or Undo.
function press(action, whenOffline) {
  isJustPressed = true;
  setTimeout(() => {
    isJustPressed = false;
    draw();
  }, DOUBLE_CLICK);
  return attempt(action, whenOffline);
}

function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("footer button, .undo")) return;
  event.preventDefault();
  event.stopPropagation();
}

// These buttons are about to be disabled, and keys pressed meanwhile would go nowhere. A finger needs no keyboard.
function focusBox(event) {
  if (event.pointerType !== "touch" && event.target.matches("#send, #stop, #suggestion, #confirm, #cancel, #new, .undo")) box.focus();
}

document.addEventListener("click", ignoreSecondClick, { capture: true });
document.addEventListener("click", focusBox);
$("compose").onsubmit = (event) => {
  event.preventDefault();
  const text = box.value.toWellFormed(); // The service refuses half a character.
  if (!$("send").disabled && text.trim()) attempt(() => send(text));
};
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (event.keyCode === 229) return; // Safari ends an input method's composition before it reports the Enter.
  event.preventDefault();
  if (!event.repeat) $("compose").requestSubmit();
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  attempt(() => enter(account.signIn));
};
$("suggestion").onclick = () => press(() => send($("suggestion").textContent));
$("confirm").onclick = () => decide(true);
$("cancel").onclick = () => decide(false);
$("log").onclick = (event) => event.target.matches("button.undo") && undo();
$("stop").onclick = stop;
$("delete").onclick = () => remove();
$("new").onclick = () => attempt(() => open(null));
$("browse").onclick = () => (isListShown() ? hideList() : attempt(showList));
$("more").onclick = () => attempt(() => showList(true));
$("sign-out").onclick = account.signOut;
onList((id) => attempt(() => open(id)), remove);
setInterval(tick, 250);
attempt(async () => {
  if (!account.hasJustLeft()) return enter();
  const refusal = await account.enter().catch((error) => error);
  if (refusal?.wantsToken) account.askForToken();
  say(refusal ? "You are signed out." : STILL_IN, !refusal);
});
