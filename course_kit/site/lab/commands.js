// Run `course submit`, `restore` or `update` on the learner's notebooks (course_kit/browser/buttons.py).
// Each gets a kernel of its own, so that a notebook that is stuck cannot hold it up.
import { toBase64 } from "./base64.js";
import { saveAll } from "./documents.js";
import { setAside } from "./drafts.js";
import { isNotebook } from "./drive.js";
import { kernels } from "./kernels.js";

/** Returns the command's answer, once the files that it changed are stored. */
export async function runCommand(app, drive, command, values = {}) {
  const kernel = await app.serviceManager.kernels.startNew({ name: "python" });
  try {
    await execute(kernel, "from course_kit.browser import buttons");
    const unsaved = await saveAll();
    const stored = await drive.storedFiles();
    const files = [...new Map([...stored, ...unsaved])].map(([path, { format, content, last_modified }]) => {
      return isNotebook(path) ? { path, format, content, saved: last_modified } : { path };
    });
    const request = await toBase64(new Blob([JSON.stringify({ command, files, values })]));
    const answer = JSON.parse(await execute(kernel, `buttons.run("${request}")`));
    await store(drive, answer.changed, stored);
    return answer;
  } finally {
    kernel.shutdown();
  }
}

/** Returns what the code printed. */
function execute(kernel, code) {
  return new Promise((resolve, reject) => {
    kernels.addEventListener("failure", ({ detail }) => reject(new Error(detail)), { once: true });
    const run = kernel.requestExecute({ code, store_history: false });
    let printed = "";
    run.onIOPub = ({ content }) => {
      if (content.name === "stdout") printed += content.text;
    };
    run.done.then(
      ({ content }) => (content.status === "ok" ? resolve(printed) : reject(new Error(content.evalue))),
      reject,
    );
  });
}

/** Backups come first in `changed`. A file that another tab has saved since `before` gets a backup of its own. */
async function store(drive, changed, before) {
  for (const { path, format, content } of changed) {
    const present = await drive.stored(path);
    if (present && present.last_modified !== before.get(path)?.last_modified) await setAside(drive, path, present);
    await drive.write(path, { type: "notebook", format, content });
  }
}
