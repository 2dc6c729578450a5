// The X-ray of each turn, beside the chat. Its HTML is the service's, in which all text is escaped.

import { make } from "./dom.js";
import { hasConversation, read } from "./service.js";

const panel = make("aside", { id: "xray", ariaLabel: "X-ray", tabIndex: 0 });
const list = make("div");
const hint = make("p");
panel.append(make("h2", { textContent: "X-ray" }), list, hint);
document.body.append(panel);
let latest = 0;

function draw(turns, problem) {
  const drawn = new Map([...list.children].map((each) => [each.turn, each]));
  const wanted = turns.map(({ number, cause, html }) => {
    const turn = `${number} ${cause}`;
    if (drawn.has(turn)) return drawn.get(turn);
    const details = make("details", { turn });
    details.append(make("summary", { textContent: cause, dir: "auto" }), make("div", { innerHTML: html }));
    return details;
  });
  hint.textContent = problem ?? (turns.length ? "" : "What each turn sends to the model will appear here.");
  if (wanted.length === drawn.size && wanted.every((each) => each.isConnected)) return;
  for (const each of wanted) each.open = each === wanted.at(-1);
  list.replaceChildren(...wanted);
  panel.scrollTop = wanted.at(-1)?.offsetTop ?? 0;
}

async function refresh() {
  const mine = ++latest;
  try {
    const turns = hasConversation() ? await read("/xray") : [];
    if (mine === latest) draw(turns);
  } catch (error) {
    if (mine === latest) draw([], error.status ? error.message : "The service cannot be reached.");
  }
}

document.addEventListener("idle", refresh);
refresh();
