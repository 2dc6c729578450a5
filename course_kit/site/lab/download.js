// Download my work: the zip of `course submit`.
import { fromBase64 } from "./base64.js";
import { runCommand } from "./commands.js";
import { openDialog, showOutcome } from "./dialog.js";
import { element } from "./dom.js";
import { recall, remember } from "./remembered.js";

export function lastDownload() {
  const when = recall("downloaded");
  if (!when) return "Last download: never.";
  return `Last download: ${new Date(when).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}.`;
}

export function downloadWork(app, drive, onDownload) {
  const { form } = openDialog(`
    <h2>Download my work</h2>
    <p>Your work is kept in this browser, and nowhere else. This puts your notebooks and your progress in one zip: to
      hand in, to keep, or to restore in another browser or an installed course.</p>
    <label>Your name, for the zip
      <input name="learner" required pattern=".*[^ .].*"></label>
    <pre role="status" tabindex="0"></pre>
    <footer>
      <button type="button" name="close">Close</button>
      <button class="course-main">Download</button>
    </footer>`);
  const download = async () => {
    const { said, name, zip } = await runCommand(app, drive, "submit", { name: form.elements.learner.value });
    if (zip) {
      element("a", { href: URL.createObjectURL(new Blob([fromBase64(zip)])), download: name }).click();
      remember("downloaded", new Date());
      remember("name", form.elements.learner.value);
      onDownload();
    }
    return said;
  };
  form.elements.learner.value = recall("name") ?? "";
  const failure = "No zip was made, but File ▸ Download still saves the open notebook.";
  form.addEventListener("submit", () => showOutcome(form, download, failure));
}
