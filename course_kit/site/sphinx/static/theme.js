// Follow the theme that was chosen with the pages' switch, also when that was in another tab, or before going Back.
(function () {
  function follow() {
    try {
      document.body.dataset.theme = localStorage.getItem("theme") || "auto";
    } catch {
      document.body.dataset.theme = "auto"; // This browser lets the site store nothing.
    }
  }
  follow();
  addEventListener("pageshow", follow);
  addEventListener("storage", follow);
})();
