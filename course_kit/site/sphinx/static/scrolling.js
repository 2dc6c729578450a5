// Let the keyboard reach whatever scrolls, such as wide code on a phone. What fits its box is no stop for the Tab key.
addEventListener("load", () => {
  const overflows = (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight;
  for (const box of document.querySelectorAll(":is(article, main) :is(div, pre, table)")) {
    if (!/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const watcher = new ResizeObserver(() => (overflows(box) ? (box.tabIndex = 0) : box.removeAttribute("tabindex")));
    for (const part of [box, ...box.querySelectorAll(":scope > :not(span)")]) watcher.observe(part);
  }
});
