/* A streaming reply is drawn anew as it grows. This puts back what was selected in it. One copy serves a page. */
if (window.wuKeepsSelection) return;
window.wuKeepsSelection = true;

const offsetIn = (reply, node, offset) => {
  const before = new Range();
  before.setStart(reply, 0);
  before.setEnd(node, offset);
  return before.toString().length;
};
const placeIn = (reply, offset) => {
  const texts = document.createTreeWalker(reply, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (offset <= texts.currentNode.length) return [texts.currentNode, offset];
    offset -= texts.currentNode.length;
  }
  return [reply, reply.childNodes.length];
};

let redrawn;
document.addEventListener("selectionchange", () => {
  redrawn?.disconnect();
  const selection = getSelection();
  const reply = selection.anchorNode?.parentElement?.closest(".wu-chat .wu-md");
  if (selection.isCollapsed || !reply?.contains(selection.focusNode)) return;
  const from = offsetIn(reply, selection.anchorNode, selection.anchorOffset);
  const to = offsetIn(reply, selection.focusNode, selection.focusOffset);
  const row = reply.closest(".widget-html-content");
  redrawn = new MutationObserver(() => {
    const anew = row.querySelector(".wu-md");
    if (anew) selection.setBaseAndExtent(...placeIn(anew, from), ...placeIn(anew, to));
  });
  redrawn.observe(row, { childList: true });
});
