/* Keeps a chat's newest entry in view: the end of the transcript, or the start of a reply that is too long to fit. */
const chat = this.closest(".wu-chat");
if (!chat || chat.dataset.scrolls) return;
chat.dataset.scrolls = "yes";

const MARGIN = 8; /* Pixels above a long reply. */
let goal = "start"; /* Of the newest entry: "start" or "end". Null while the user reads something else. */
let lastTop = 0;
let wasHidden = false;
let errors = 0;
let movesPage = false; /* From a key or a click in the chat, until the user scrolls the page. */

const scroller = () => chat.querySelector(".wu-scroll");

/* Any move that is not ours is the user's, but for the one that the browser makes when the transcript gets shorter. */
function noticeScrolling() {
  const { scrollTop, scrollHeight, clientHeight } = scroller();
  const isAtEnd = scrollHeight - scrollTop - clientHeight < 8;
  if (Math.abs(scrollTop - lastTop) > 1 && !isAtEnd) goal = null;
  else if (scrollTop - lastTop > 1) goal = "end";
  lastTop = scrollTop;
}

function follow() {
  const log = scroller();
  if (!log?.clientHeight) {
    wasHidden = true; /* JupyterLab hides cells that are out of sight, and they lose their place. */
    return;
  }
  if (wasHidden) [log.scrollTop, wasHidden] = [lastTop, false];
  noticeScrolling();
  const errorsNow = log.querySelectorAll(".wu-error").length;
  if (errorsNow > errors) goal = "start";
  errors = errorsNow;
  if (!goal) return;
  const newest = [...log.querySelectorAll(".wu-entry > :not(.wu-notice)")].at(-1) ?? log;
  const start = log.scrollTop + newest.getBoundingClientRect().top - log.getBoundingClientRect().top - MARGIN;
  log.scrollTop = goal === "start" ? start : log.scrollHeight;
  lastTop = log.scrollTop;
}

/* A chat grows downwards, which would push its box and its card out of the window. */
function keepOnScreen() {
  if (!movesPage || !chat.closest(".wu-live")?.contains(document.activeElement)) return;
  const last = chat.querySelector(".wu-form :focus") ?? chat.querySelector(".wu-controls");
  for (const part of [scroller(), last]) part?.scrollIntoView({ block: "nearest" });
}

function onAction() {
  [goal, lastTop, movesPage] = ["start", scroller().scrollTop, true];
  follow();
  keepOnScreen();
}

chat.addEventListener("wu-action", onAction);
chat.addEventListener("click", ({ target }) => {
  if (target.closest("button")) onAction();
  else if (target.closest("summary")) [goal, movesPage] = [null, false];
});
chat.addEventListener("scroll", ({ target }) => target === scroller() && !wasHidden && noticeScrolling(), true);
for (const kind of ["wheel", "touchmove"]) {
  (chat.closest(".jp-NotebookPanel") ?? chat).addEventListener(kind, () => (movesPage = false), { passive: true });
}
new MutationObserver(follow).observe(chat, { childList: true, subtree: true });
new ResizeObserver(() => {
  follow();
  keepOnScreen();
}).observe(chat);
