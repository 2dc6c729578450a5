// The page's requests. The conversation's id and the token are kept for this tab only.

const PATIENCE = 15_000; // Milliseconds, for requests that wait for no model.

// The service said no, and why. Any other error means that we cannot tell what it did.
export class Refusal extends Error {
  constructor(status, detail, wantsToken = false) {
    super(detail);
    Object.assign(this, { status, wantsToken });
  }
}

async function request(path, body, signal = AbortSignal.timeout(PATIENCE), method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  if (response.status === 404) {
    throw new Refusal(404, "The service no longer has that conversation. Your next message starts a new one.");
  }
  const { detail } = await response.json();
  if (!detail) throw new Error("Something else answered for the service.");
  const reason = typeof detail === "string" ? detail : JSON.stringify(detail);
  const wantsToken = /^Bearer/i.test(response.headers.get("WWW-Authenticate"));
  // Advice about a header is for programs.
  throw new Refusal(response.status, reason.replace(/Send the header .*/, "Ask whoever runs it."), wantsToken);
}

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

const address = () => `conversations/${sessionStorage.conversation}`;

export const hasConversation = () => Boolean(sessionStorage.conversation);
export const forget = () => sessionStorage.removeItem("conversation");
export const unlock = (token) => sessionStorage.setItem("token", token);
export const read = async (part = "") => parse(await (await request(address() + part)).text());
export const remove = () => request(address(), undefined, undefined, "DELETE");
export const stop = () => request(`${address()}/stop`, {});
export const toHtml = async (text) => (await request("markdown", { text: text.toWellFormed() })).json();

// Gives the turn once it has been saved.
export async function send(text, onText, signal) {
  sessionStorage.conversation ||= (await (await request("conversations", {}, signal)).json()).id;
  for await (const [name, data] of events(await request(`${address()}/messages/stream`, { text }, signal))) {
    if (name === "turn") return data;
    if (name === "error") throw new Refusal(data.status, data.detail);
    onText(data.text);
  }
  throw new Error("The stream stopped before the turn was saved.");
}

export async function decide(id, approve, edits, signal) {
  return (await request(`${address()}/decisions`, { pending_id: id, approve, edits }, signal)).json();
}
