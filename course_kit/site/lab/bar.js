// The bar above JupyterLab: links to the rest of the site, how safe the work is, and the course's buttons.
import { element } from "./dom.js";
import { downloadWork, lastDownload } from "./download.js";
import { BASE, EDITION, PageConfig } from "./jupyter.js";
import { chooseModel } from "./model.js";
import { notices } from "./notices.js";
import { restoreWork } from "./restore.js";

export function showBar(app, drive, shell) {
  const front = element(
    "a",
    { href: `${BASE}../index.html`, className: "course-front" },
    PageConfig.getOption("appName"),
  );
  const page = element("a", { hidden: true }, "Read this lesson");
  const storage = element("p", { className: "course-storage", hidden: true });
  const showStorage = async () => {
    storage.textContent = `This browser may clear your work. ${lastDownload()}`;
    storage.hidden = Boolean(await navigator.storage?.persisted()); // On plain HTTP there is no navigator.storage.
  };
  const buttons = [
    element("button", { onclick: () => downloadWork(app, drive, showStorage) }, "Download my work"),
    element("button", { onclick: () => restoreWork(app, drive) }, "Restore my work"),
    element("button", { onclick: chooseModel, title: "Choose a live model to answer your own words" }, "Model"),
  ];
  const licences = element("a", { href: `${BASE}../licences.html` }, "Licences");
  const links = element("nav", { ariaLabel: "The course" }, front, page, licences);
  const row = element("div", { className: "course-row" }, links, storage, element("div", {}, ...buttons));
  const bar = element("div", { className: "course-bar", role: "region", ariaLabel: "Your work" }, row, notices);
  document.head.append(element("link", { rel: "stylesheet", href: new URL("lab.css", import.meta.url) }));
  document.body.prepend(bar);

  new ResizeObserver(() => {
    shell.node.style.top = `${bar.offsetHeight}px`;
    shell.update();
  }).observe(bar);
  shell.currentPathChanged.connect((_, { newValue: path }) => {
    page.hidden = !Object.hasOwn(EDITION.stamps, path);
    page.href = `${BASE}../lessons/${path.replace(/\.ipynb$/, ".html")}`;
  });
  showStorage();
  document.addEventListener("visibilitychange", showStorage);
  navigator.storage?.persist().then(showStorage);
}
