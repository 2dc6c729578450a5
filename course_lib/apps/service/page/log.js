// Draws the conversation. The only HTML that goes in is the service's safe Markdown; all else goes in as text.

import { parse } from "./service.js";

const log = document.getElementById("log");
const drawn = new WeakMap(); // What each bubble shows, so that one that has not changed stays put.

export const pairs = (object) => Object.entries(object).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);

// A stored call has its arguments as the model wrote them, which may not be JSON.
function describe({ name, arguments: given }) {
  try {
    return `${name}(${pairs(typeof given === "string" ? parse(given) : given).join(", ")})`;
  } catch {
    return `${name}(${given})`;
  }
}

// The bubbles of the saved turns. A turn's calls go under its last reply, or by themselves if it has none.
function savedBubbles({ transcript, html, calls }, told) {
  const starts = transcript.flatMap((line, at) => (line.role === "user" ? [at] : []));
  const bubbles = transcript.map(({ role, agent, text, note }, at) => {
    return { at, role, agent, text, html: html[at], note: note ?? told[at]?.note, calls: told[at]?.calls };
  });
  if (calls.length !== starts.length) return bubbles; // This conversation's history does not match its transcript.
  calls.forEach((made, turn) => {
    const at = (starts[turn + 1] ?? transcript.length) - 1;
    if (!made.length) return;
    for (let line = starts[turn]; line < at; line++) bubbles[line].calls = undefined;
    if (at > starts[turn]) bubbles[at].calls = made;
    else bubbles.push({ at, role: "assistant", calls: made });
  });
  return bubbles;
}

// The bubbles of a turn that is running, or that was not kept. They go before the line that was next at the time.
function unsavedBubbles({ at, text, words, html, rendered, isBehind, mark }) {
  if (mark && !words.trim()) return [];
  const both = { at: at - 0.5, status: mark ? "unkept" : "running" };
  const rest = isBehind || !html ? words.slice(rendered) : "";
  const reply = { ...both, role: "assistant", html, text: rest, isPartial: true, note: mark };
  return text === null ? [reply] : [{ ...both, role: "user", text }, reply];
}

function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent, dir: "auto" }));
}

function fill(article, { role, status, agent, text, html, isPartial, note, calls }) {
  article.replaceChildren();
  article.className = [role, status].filter(Boolean).join(" ");
  if (agent) add(article, "div", "who", agent);
  if (text || html || isPartial) {
    const words = add(article, "div", "words");
    // The page's security policy allows no style attribute, which is how a table's columns come aligned.
    if (html) words.innerHTML = html.replace(/<(th|td) style="text-align:(\w+)">/g, '<$1 class="$2">');
    if (text && (!html || isPartial)) add(words, "div", "plain", text);
    for (const block of words.children) block.dir = "auto";
  }
  if (calls?.length) add(article, "div", "calls", calls.map(describe).join(" → "));
  if (note) add(article, "div", "note", note);
  // A screen reader is told of the reply once, when it is whole.
  article.ariaHidden = role === "assistant" && status === "running" ? "true" : null;
}

// `told` has the notes and calls that came with each turn, by line, for a conversation that does not store them.
export function drawLog(state, told, unsaved) {
  const bubbles = [...savedBubbles(state, told), ...unsaved.flatMap(unsavedBubbles)].sort((a, b) => a.at - b.at);
  bubbles.forEach((bubble, place) => {
    const article = log.children[place] ?? add(log, "article", "");
    const shows = JSON.stringify(bubble);
    if (drawn.get(article) !== shows) fill(article, bubble);
    drawn.set(article, shows);
  });
  while (log.children.length > bubbles.length) log.lastChild.remove();
  follow();
}

// The log follows its end, unless the user has scrolled up to read.
let isFollowing = true;
let lastTop = 0;

function follow() {
  if (isFollowing) log.scrollTop = log.scrollHeight;
}

export function scrollToEnd() {
  isFollowing = true;
  follow();
}

log.onscroll = () => {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  isFollowing = isAtEnd || (isFollowing && log.scrollTop >= lastTop);
  lastTop = log.scrollTop;
};
new ResizeObserver(follow).observe(log);
