// The course's two buttons in each notebook's toolbar. Settings put them there; these are their commands.
import { downloadWork } from "./download.js";
import { chooseModel } from "./model.js";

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
