// The page keeps the conversation's id and the token, for this tab only. Everything else is the service's.
// Text always goes in through textContent or append, so nothing that anyone writes can become HTML.

const $ = (id) => document.getElementById(id);
const suggestions = JSON.parse(document.body.dataset.suggestions);
const EMPTY = { transcript: [], variables: {} };
const LOST = "The connection to the service was lost. Reload the page to see whether your message was kept.";
let state = EMPTY;
let busy = false;

class Refusal extends Error {}

async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  $("unlock").hidden = response.status !== 401;
  if (response.ok) return response;
  if (response.status === 401) throw new Refusal("This service needs its token. Ask whoever runs it.");
  if (response.status === 404) {
    forget();
    throw new Refusal("The service no longer has that conversation. Your next message starts a new one.");
  }
  throw new Refusal((await response.json()).detail);
}

// EventSource can only GET, so we read the events ourselves.
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const found = block.match(/^event: (.*)\ndata: (.*)$/);
      if (found) yield [found[1], JSON.parse(found[2])];
    }
  }
}

function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent, dir: "auto" }));
}

function bubble({ role, agent, text, calls = [] }) {
  const article = add($("log"), "article", role);
  if (agent) add(article, "div", "who", agent);
  const words = add(article, "div", "words", text);
  if (calls.length) add(article, "div", "calls", calls.map(describe).join(" → "));
  return words;
}

const pairs = (object) => Object.entries(object).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
const describe = (call) => `${call.name}(${pairs(call.arguments).join(", ")})`;
const scroll = () => ($("log").scrollTop = $("log").scrollHeight);
const address = () => `conversations/${sessionStorage.conversation}`;

function draw() {
  // Messages already on show stay put, so that a screen reader announces only the new ones.
  while ($("log").children.length > state.transcript.length) $("log").lastChild.remove();
  state.transcript.slice($("log").children.length).forEach(bubble);
  const speaker = state.ended ? "Ended" : state.agent ? `Talking to ${state.agent}` : "Not started";
  $("state").textContent = [speaker, ...pairs(state.variables)].join(" · ");
  $("pending").hidden = !state.pending;
  $("call").textContent = state.pending ? describe(state.pending) : "";
  const said = state.transcript.filter((line) => line.role === "user");
  const next = said.every((line, n) => line.text === suggestions[n]) && suggestions[said.length];
  $("suggestion").textContent = next || "";
  $("suggestion").hidden = !next || busy || state.ended;
  for (const button of document.querySelectorAll("button")) button.disabled = busy;
  $("text").disabled = Boolean(state.ended);
  $("send").disabled ||= $("text").disabled;
  $("text").placeholder = state.ended ? "This conversation has ended." : "Write a message";
  scroll();
}

// Do one thing at a time, and show why if it fails.
async function attempt(action) {
  if (busy) return;
  busy = $("problem").hidden = true;
  draw();
  try {
    await action();
  } catch (error) {
    $("problem").textContent = error instanceof Refusal ? error.message : LOST;
    $("problem").hidden = false;
  }
  busy = false;
  draw();
  $($("unlock").hidden ? "text" : "token").focus();
}

function keep(turn, ...said) {
  const reply = turn.reply ? [{ role: "assistant", agent: turn.agent, text: turn.reply, calls: turn.calls }] : [];
  state = { ...turn, transcript: [...state.transcript, ...said, ...reply] };
}

async function send(text) {
  const mine = { role: "user", text };
  bubble(mine);
  const draft = bubble({ role: "assistant draft", text: "" });
  draft.ariaHidden = "true";
  scroll();
  try {
    sessionStorage.conversation ||= (await (await request("conversations", {})).json()).id;
    for await (const [name, data] of events(await request(`${address()}/messages/stream`, { text }))) {
      if (name === "turn") return keep(data, mine);
      if (name === "error") throw new Refusal(data.detail);
      draft.append(data.text);
      scroll();
    }
    throw new Error("The stream stopped before the turn was saved.");
  } catch (error) {
    $("text").value = [text, $("text").value].filter(Boolean).join("\n"); // What was typed is not lost.
    throw error;
  } finally {
    draft.parentElement.remove();
  }
}

async function load() {
  if (sessionStorage.conversation) state = await (await request(address())).json();
}

async function decide(approve) {
  keep(await (await request(`${address()}/decisions`, { pending_id: state.pending.id, approve })).json());
}

function forget() {
  sessionStorage.removeItem("conversation");
  state = EMPTY;
}

$("compose").onsubmit = (event) => {
  event.preventDefault();
  const text = $("text").value;
  if (busy || !text.trim()) return;
  $("text").value = "";
  attempt(() => send(text));
};
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("compose").requestSubmit();
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value.trim();
  $("unlock").hidden = true;
  attempt(load);
};
$("suggestion").onclick = () => attempt(() => send($("suggestion").textContent));
$("confirm").onclick = () => attempt(() => decide(true));
$("cancel").onclick = () => attempt(() => decide(false));
$("new").onclick = () => attempt(forget);
attempt(load);
