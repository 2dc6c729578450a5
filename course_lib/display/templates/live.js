/* Notices that the kernel of a widget has gone. */
const live = this.closest(".wu-live");
const notebook = this.closest(".jp-NotebookPanel");
const GONE = "jupyter-widgets-disconnected";
if (!live || !notebook || live.dataset.watched) return;
live.dataset.watched = "yes";

/* JupyterLab marks a widget when its kernel restarts, but not when the kernel is shut down or changed. */
const STATUS = ".jp-Notebook-ExecutionIndicator";
const SIGNS = ["terminating", "dead", "initializing", "starting"].map((each) => `${STATUS}[data-status=${each}]`);
SIGNS.push(".jp-Toolbar-kernelName[aria-label='No Kernel']");
const kernel = new MutationObserver((changes) => {
  if (changes.some((change) => change.target.matches(SIGNS.join()))) live.classList.add(GONE);
});
kernel.observe(notebook, { subtree: true, attributeFilter: ["data-status", "aria-label"] });

/* The card takes the chat's place, so it has to show what was typed and not yet sent. */
const widget = new MutationObserver(() => {
  if (!live.classList.contains(GONE)) return;
  kernel.disconnect();
  widget.disconnect();
  const unsent = [live.querySelector(".wu-queue > div")?.textContent, live.querySelector(".wu-draft textarea")?.value];
  const draft = unsent.join("\n").trim();
  const card = live.closest(".jp-OutputArea-child")?.nextElementSibling?.querySelector(".wu-still .wu-card");
  if (draft && card) {
    card.append(Object.assign(document.createElement("div"), { innerText: `Not sent: ${draft}` }));
  }
});
widget.observe(live, { attributeFilter: ["class"] });
