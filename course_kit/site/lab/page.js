// What the course adds to JupyterLite's page. Settings put the two commands in each notebook's toolbar.
import { downloadWork } from "./download.js";
import { chooseModel } from "./model.js";

// A link to a lesson opens that lesson alone. Else every earlier tab would come back, each starting a Python of its own.
for (const key of new URLSearchParams(location.search).has("path") ? Object.keys(localStorage) : []) {
  if (key.startsWith("course-tabs")) localStorage.removeItem(key);
}

while (!window.jupyterapp) await new Promise((resolve) => setTimeout(resolve, 20));
const app = window.jupyterapp;

app.commands.addCommand("course:model", {
  label: "Model",
  caption: "Choose a live model to answer your own words",
  execute: chooseModel,
});
app.commands.addCommand("course:download", {
  label: "Download my work",
  caption: "All your notebooks in one zip, to hand in or to keep",
  execute: () => downloadWork(app),
});

// On a tablet or a phone, the list of files would leave the lesson no room.
await app.restored;
if (innerWidth < 1000) app.shell.collapseLeft();
