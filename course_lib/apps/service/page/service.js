// The page's requests. The conversation's id and the token are kept for this tab only.

const PATIENCE = 15_000; // Milliseconds, for requests that wait for no model.

// The service said no, and why. Any other error means that we cannot tell what it did.
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

async function request(path, body, signal = AbortSignal.timeout(PATIENCE)) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  if (response.status === 401) throw new Refusal(401, "This service needs its token. Ask whoever runs it.");
  if (response.status === 404) {
    throw new Refusal(404, "The service no longer has that conversation. Your next message starts a new one.");
  }
  const { detail } = await response.json();
  throw detail ? new Refusal(response.status, detail) : new Error("Something else answered for the service.");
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

const address = () => `conversations/${sessionStorage.conversation}`;

export const hasConversation = () => Boolean(sessionStorage.conversation);
export const forget = () => sessionStorage.removeItem("conversation");
export const unlock = (token) => sessionStorage.setItem("token", token);
export const read = async () => (await request(address())).json();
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

export async function decide(id, approve, signal) {
  return (await request(`${address()}/decisions`, { pending_id: id, approve }, signal)).json();
}
