// The Download button. A kernel of its own makes the zip with `course submit`, so a stuck notebook cannot stop it.
import { openDialog } from "./dialog.js";

export function downloadWork(app) {
  const { form } = openDialog(`
    <h2>Download my work</h2>
    <p>Your notebooks are kept in this browser, and nowhere else. This puts them all in one zip, to hand in or to keep.</p>
    <label>Your name, for the zip
      <input name="learner" required pattern=".*[^ .].*"></label>
    <pre role="status"></pre>
    <footer>
      <button type="button" name="close">Close</button>
      <button name="download">Download</button>
    </footer>`);
  const status = form.querySelector("pre");
  form.addEventListener("submit", async () => {
    form.elements.download.disabled = true;
    status.textContent = "Making the zip…";
    try {
      const made = await handIn(app, form.elements.learner.value);
      if (made.zip) save(made.name, made.zip);
      status.textContent = made.said;
    } catch (error) {
      status.textContent = `No zip was made: ${error.message}\nFile ▸ Download still saves the open notebook.`;
    }
    status.scrollTop = status.scrollHeight;
    form.elements.download.disabled = false;
  });
}

async function handIn(app, name) {
  for (const { context } of app.shell.widgets("main")) {
    if (context?.model.dirty) await context.save();
  }
  const request = { name, notebooks: await notebooksIn(app.serviceManager.contents, "") };
  const encoded = encodeURIComponent(JSON.stringify(request));
  const kernel = await app.serviceManager.kernels.startNew({ name: "python" });
  try {
    const run = kernel.requestExecute({ code: `from course_kit.browser.hand_in import hand_in\nhand_in("${encoded}")` });
    let printed = "";
    run.onIOPub = ({ content }) => {
      if (content.name === "stdout") printed += content.text;
    };
    const { content } = await run.done;
    if (content.status !== "ok") throw new Error(content.evalue);
    return JSON.parse(printed);
  } finally {
    await kernel.shutdown();
  }
}

async function notebooksIn(contents, folder) {
  const found = [];
  for (const { path, type, last_modified } of (await contents.get(folder, { content: true })).content) {
    if (type === "directory") found.push(...(await notebooksIn(contents, path)));
    else if (path.endsWith(".ipynb")) {
      const { content } = await contents.get(path, { content: true });
      const text = typeof content === "string" ? content : JSON.stringify(content, null, 1);
      found.push({ path, text, saved: Date.parse(last_modified) / 1000 });
    }
  }
  return found;
}

function save(name, encoded) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0))]));
  link.download = name;
  link.click();
}
