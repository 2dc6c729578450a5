// Keeps the newest bubble in view: the end of the log, or the start of a reply that is too long to fit.

const log = document.getElementById("log");
const MARGIN = 12; // Pixels above a long reply.

let goal = "start"; // Of the newest bubble: "start" or "end". Null while the user reads something else.
let lastTop = 0;

// Any move that is not ours is the user's, but for the one that the browser makes when the log gets shorter.
function noticeScrolling() {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  const moved = log.scrollTop - lastTop;
  if (Math.abs(moved) > 1 && !isAtEnd) goal = null;
  else if (moved > 1) goal = "end";
  lastTop = log.scrollTop;
}

export function follow() {
  noticeScrolling();
  const newest = log.lastElementChild;
  if (!goal || !newest) return;
  const start = log.scrollTop + newest.getBoundingClientRect().top - log.getBoundingClientRect().top - MARGIN;
  log.scrollTop = goal === "start" ? start : log.scrollHeight;
  lastTop = log.scrollTop;
}

export function followAgain() {
  [goal, lastTop] = ["start", log.scrollTop];
  follow();
}

log.onscroll = noticeScrolling;
new ResizeObserver(follow).observe(log);
