/* Keeps the keys and the focus inside a widget. To JupyterLab, a letter typed on a list or a button is a command. */
const live = this.closest(".wu-live");
if (!live || live.dataset.lmSuppressShortcuts) return;
live.dataset.lmSuppressShortcuts = "true";
live.tabIndex = -1; /* Or a click beside a control would give the focus to the cell. */

live.addEventListener("keydown", (event) => event.stopPropagation());

/* Saving is the one command that still works, or the browser would offer to save the page. */
function passOnSave(event) {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey) return;
  const { key, code, keyCode, ctrlKey, metaKey } = event;
  const copy = new KeyboardEvent("keydown", { key, code, keyCode, ctrlKey, metaKey, bubbles: true, cancelable: true });
  event.preventDefault();
  live.parentElement.dispatchEvent(copy);
}
live.addEventListener("keydown", passOnSave, { capture: true });

let held = null; /* The control that has the focus, or that has just lost it by going away. */
let typedBefore = ""; /* The box's text when a button was last pressed. */
let wantsBox = false; /* Whether the box was disabled then, as it is until New conversation has done its work. */
let shownReason = null;

const box = () => live.querySelector(".wu-draft textarea:enabled");
const isUsable = (control) => control.isConnected && !control.disabled && control.checkVisibility();
const focusBox = () => (box() ?? live).focus({ preventScroll: true });

/* A button is disabled or hidden once it is pressed, so the focus leaves it at once. A finger needs no keyboard. */
function onClick(event) {
  if (!event.target.closest("button")) return;
  if (event.pointerType === "touch") live.focus({ preventScroll: true });
  else focusBox();
  typedBefore = box()?.value;
  wantsBox = !box() && event.pointerType !== "touch";
}

/* A refused edit takes the focus to its field, unless the user has gone elsewhere, or on to write a message. */
function showFault() {
  const reason = live.querySelector(".wu-reason");
  const controls = [...live.querySelectorAll(".wu-form :is(input, select, textarea)")];
  const control = controls[reason?.dataset.field];
  if (reason === shownReason || control?.disabled) return;
  shownReason = reason;
  controls.forEach((each) => (each.ariaInvalid = each === control ? "true" : null));
  if (live.contains(document.activeElement) && box()?.value === typedBefore) control?.focus();
}

function keepFocus() {
  const isLost = held && !isUsable(held) && [held, document.body].includes(document.activeElement);
  const isBoxBack = wantsBox && box() && document.activeElement === live;
  if (isBoxBack) wantsBox = false;
  if ((isLost || isBoxBack) && live.checkVisibility()) focusBox();
  showFault();
}

live.addEventListener("click", onClick, { capture: true });
live.addEventListener("focusin", (event) => (held = event.target));
live.addEventListener("focusout", ({ target }) => queueMicrotask(() => {
  if (held === target && isUsable(target) && document.activeElement !== target) held = null;
}));
new MutationObserver(keepFocus).observe(live, { subtree: true, childList: true, attributeFilter: ["disabled", "style"] });
