// The signed-in user's conversations, to open or delete. Titles go in as text.

import { $, make } from "./dom.js";
import * as service from "./service.js";

const DATE = { dateStyle: "medium", timeStyle: "short" };
let cursor = null;

function row({ id, title, created }) {
  const name = title || "(no messages)";
  const open = make("button", { type: "button", className: "open", ariaCurrent: String(service.isOpen(id)) });
  const when = created ? new Date(created).toLocaleString([], DATE) : "";
  open.append(make("span", { textContent: name, dir: "auto" }), make("small", { textContent: when }));
  const remove = make("button", { type: "button", className: "remove", textContent: "Delete", ariaLabel: `Delete ${name}` });
  const item = make("li");
  item.dataset.id = id;
  item.append(open, remove);
  return item;
}

export const isListShown = () => !$("list").hidden;

export function hideList() {
  $("list").hidden = true;
  $("browse").ariaExpanded = "false";
  $("rows").replaceChildren();
}

// Shows the first page, or with `isMore` adds the next. Gives the number of conversations on show.
export async function showList(isMore = false) {
  const { conversations, next } = await service.list(isMore && cursor);
  if (!isMore) $("rows").replaceChildren();
  $("rows").append(...conversations.map(row));
  cursor = next;
  $("more").hidden = !next;
  $("list").hidden = false;
  $("browse").ariaExpanded = "true";
  return $("rows").children.length;
}

export function onList(open, remove) {
  $("rows").onclick = ({ target }) => {
    const button = target.closest("button");
    if (button) (button.className === "open" ? open : remove)(button.parentElement.dataset.id);
  };
}
