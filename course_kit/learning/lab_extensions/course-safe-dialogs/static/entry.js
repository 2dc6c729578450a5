// A JupyterLab extension, for `course lab` and the site: Enter never presses a dialog's red button by default.
// JupyterLab makes Overwrite, Revert and Clear the default, and a dialog can open between two presses of Shift+Enter.
(() => {
  const opened = new WeakSet();

  function startOnCancel({ target }) {
    const dialog = target.closest?.(".jp-Dialog");
    if (!dialog || opened.has(dialog)) return;
    opened.add(dialog);
    if (target.matches(".jp-mod-warn")) dialog.querySelector(".jp-Dialog-button.jp-mod-reject")?.focus();
  }

  function ignoreEnterOffTheButtons(event) {
    const isDestructive = event.target
      .closest?.(".jp-Dialog")
      ?.querySelector(".jp-Dialog-button.jp-mod-warn:last-child");
    if (isDestructive && event.key === "Enter" && !event.target.matches("button")) event.stopPropagation();
  }

  const plugin = {
    id: "course-safe-dialogs:plugin",
    autoStart: true,
    activate() {
      addEventListener("focusin", startOnCancel);
      addEventListener("keydown", ignoreEnterOffTheButtons, true);
    },
  };

  // This is all that JupyterLab asks of a prebuilt extension, so no bundler is needed.
  (window._JUPYTERLAB ??= {})["course-safe-dialogs"] = { init() {}, get: async () => () => plugin };
})();
