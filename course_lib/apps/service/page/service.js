// The page's requests. The conversation's id and the token are kept for this tab only.

const PATIENCE = 15_000; // Milliseconds, for requests that wait for no model.

// The service said no, and why. Any other error means that we cannot tell what it did.
export class Refusal extends Error {
  constructor(status, detail, wantsToken = false, field = "") {
    super(detail);
    Object.assign(this, { status, wantsToken, field });
  }
}

async function request(method, path, body, signal = AbortSignal.timeout(PATIENCE)) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  if (response.status === 404) {
    const gone = "The service no longer has that conversation: it was deleted, or is another user's.";
    throw new Refusal(404, `${gone} Your next message starts a new one.`);
  }
  const { detail } = await response.json();
  if (!detail) throw new Error("Something else answered for the service.");
  const reason = typeof detail === "string" ? detail : JSON.stringify(detail);
  const wantsToken = /^Bearer/i.test(response.headers.get("WWW-Authenticate"));
  const field = decodeURIComponent(response.headers.get("Refused-Field") ?? "");
  // Advice about a header is for programs.
  throw new Refusal(response.status, reason.replace(/Send the header .*/, "Ask whoever runs it."), wantsToken, field);
}

const json = async (...asked) => parse(await (await request(...asked)).text());

// JavaScript would round a long whole number, and a card must show the one that will be used.
export function parse(json) {
  return JSON.parse(json, (_, value, { source } = {}) => {
    return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value;
  });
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
      if (found) yield [found[1], parse(found[2])];
    }
  }
}

const address = (id = sessionStorage.conversation) => `conversations/${id}`;

export const hasConversation = () => Boolean(sessionStorage.conversation);
export const isOpen = (id) => id === sessionStorage.conversation;
export const open = (id) => sessionStorage.setItem("conversation", id ?? "");
export const read = (part = "") => json("GET", address() + part);
export const list = (cursor) => json("GET", `conversations?${new URLSearchParams(cursor ? { cursor } : {})}`);
export const remove = (id) => request("DELETE", address(id));
export const stop = () => request("POST", `${address()}/stop`);
export const draftHtml = (text) => json("POST", "markdown", { text: text.toWellFormed() });
export const plainHtml = (text) => json("POST", "markdown?plain=true", { text });

export const hasToken = () => Boolean(sessionStorage.token);
export const setToken = (token) => sessionStorage.setItem("token", token ?? "");
export const readSession = () => json("GET", "session");
export const endSession = () => request("DELETE", "session");

// Gives the turn once it has been saved. Sent again with the same id, a message gets that turn and runs nothing.
export async function send({ id, text }, onText, signal) {
  if (!hasConversation()) open((await json("POST", "conversations", {}, signal)).id);
  const response = await request("POST", `${address()}/messages/stream`, { text, message_id: id }, signal);
  for await (const [name, data] of events(response)) {
    if (name === "turn") return data;
    if (name === "error") throw new Refusal(data.status, data.detail);
    onText(data.text);
  }
  throw new Error("The stream stopped before the turn was saved.");
}

export function decide(id, approve, edits, signal) {
  return request("POST", `${address()}/decisions`, { pending_id: id, approve, edits }, signal);
}

export const undo = (id, signal) => request("POST", `${address()}/undo`, { undo_id: id }, signal);
