// The running edition sends a browser here if it lacks something (head/supported.js). Say what, in a sentence.
(function () {
  var why = {
    webassembly:
      "This browser cannot run the lessons, because it lacks WebAssembly stack switching (JSPI); " +
      "an up-to-date Chrome, Edge or Firefox on a computer has it, and meanwhile every lesson is here to read.",
    storage:
      "This browser cannot run the lessons, because it lets this site store nothing; " +
      "allow its site data, and meanwhile every lesson is here to read.",
    server:
      "The lessons cannot run from files opened directly; " +
      "serve this folder with python -m http.server, and meanwhile every lesson is here to read.",
  }[(/[?&]lacks=([a-z]+)/.exec(location.search) || [])[1]];
  if (typeof why !== "string") return;
  var note = document.createElement("p");
  note.className = "cannot-run";
  note.setAttribute("role", "alert");
  note.textContent = why;
  var article = document.querySelector("article");
  article.insertBefore(note, article.firstChild);
})();
