// The light or dark that was chosen on the site's pages becomes JupyterLab's default. This runs before it starts.
const theme = { light: "JupyterLab Light", dark: "JupyterLab Dark" }[localStorage.getItem("theme")];

if (theme) {
  const element = document.getElementById("jupyter-config-data");
  const config = JSON.parse(element.textContent);
  config.settingsOverrides["@jupyterlab/apputils-extension:themes"] = { theme };
  element.textContent = JSON.stringify(config);
}
