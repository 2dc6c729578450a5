// Draws the conversation. The only HTML that goes in is the service's safe rendering; all else goes in as text.

import { follow } from "./scrolling.js";
import { parse } from "./service.js";
import { inWords, isRouted } from "./words.js";

const log = document.getElementById("log");
const drawn = new WeakMap(); // What each bubble shows, so that one that has not changed stays put.

const pairs = (object) => Object.entries(object).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);

// A stored call has its arguments as the model wrote them, which may not be JSON.
function describe({ name, arguments: given }) {
  try {
    return `${name}(${pairs(typeof given === "string" ? parse(given) : given).join(", ")})`;
  } catch {
    return `${name}(${given})`;
  }
}

// The bubbles of the saved turns. A turn's calls go under its last reply, or by themselves if it has none.
// A reply that comes straight after another is an undo's, and made no calls.
// While a confirmed call is running, its line would say only that it has not reported back.
function savedBubbles({ transcript, html, user_html, calls, charts, undo }, isRunning) {
  const starts = transcript.flatMap((line, at) => (line.role === "user" ? [at] : []));
  const isNamed = !isRouted(transcript);
  const bubbles = transcript.map(({ role, agent, text, note, outcome }, at) => {
    if (outcome) return { at, role: "outcome", status: outcome, note };
    return { at, role, agent: isNamed && agent && inWords(agent), text, html: html[at] ?? user_html[at], note };
  });
  if (isRunning && bubbles.at(-1)?.status === "started") bubbles.pop();
  const ofLines = [...bubbles];
  for (const { line, html } of charts) (replyAt(bubbles, line).charts ??= []).push(html);
  if (undo) replyAt(bubbles, undo.line).canUndo = true;
  if (calls.length !== starts.length) return bubbles; // This conversation's history does not match its transcript.
  calls.forEach((made, turn) => {
    const lines = ofLines.slice(starts[turn], starts[turn + 1]);
    const reply = lines.findLast((line, n) => line.role === "assistant" && lines[n - 1]?.role !== "assistant");
    if (made.length) (reply ?? replyAt(bubbles, starts[turn])).calls = made;
  });
  return bubbles;
}

// The bubble of the reply on this line. A turn that ended without words is given one.
function replyAt(bubbles, at) {
  const isReply = (bubble) => bubble.at === at && bubble.role === "assistant";
  if (!bubbles.some(isReply)) bubbles.push({ at, role: "assistant" });
  return bubbles.find(isReply);
}

// The bubbles of a turn that is running, or that was not kept. They go before the line that was next at the time.
function unsavedBubbles({ at, text, textHtml, words, html, rendered, isBehind, mark }) {
  if (mark && !words.trim()) return [];
  const both = { at: at - 0.5, status: mark ? "unkept" : "running" };
  const rest = isBehind || !html ? words.slice(rendered) : "";
  const reply = { ...both, role: "assistant", html, text: rest, isPartial: true, note: mark };
  return text === null ? [reply] : [{ ...both, role: "user", text, html: textHtml }, reply];
}

function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent, dir: "auto" }));
}

function fill(article, { role, status, agent, text, html, isPartial, note, calls, charts = [], canUndo }) {
  article.replaceChildren();
  article.className = [role, status].filter(Boolean).join(" ");
  if (agent) add(article, "div", "who", agent);
  if (text || isPartial) {
    const words = add(article, "div", "words");
    if (html) words.innerHTML = html;
    if (text && (!html || isPartial)) add(words, "div", "plain", text);
    words.dir = words.firstElementChild?.dir || "auto";
  }
  for (const chart of charts) add(article, "div", "chart").innerHTML = chart;
  if (calls?.length) add(article, "div", "calls", calls.map(describe).join(" → "));
  if (note) add(article, "div", "note", note);
  if (canUndo) add(article, "button", "undo", "Undo");
  // A screen reader is told of the reply once, when it is whole.
  article.ariaHidden = role === "assistant" && status === "running" ? "true" : null;
}

export function drawLog(state, unsaved, isDeciding) {
  const bubbles = [...savedBubbles(state, isDeciding), ...unsaved.flatMap(unsavedBubbles)].sort((a, b) => a.at - b.at);
  bubbles.forEach((bubble, place) => {
    const article = log.children[place] ?? add(log, "article", "");
    const shows = JSON.stringify(bubble);
    if (drawn.get(article) !== shows) fill(article, bubble);
    drawn.set(article, shows);
  });
  while (log.children.length > bubbles.length) log.lastChild.remove();
  follow();
}
