// Pyodide's loader, for the kernel. If the WebAssembly cannot be fetched or started, Pyodide's own waits for ever.
import { loadPyodide as load } from "./pyodide.mjs";

export function loadPyodide(options) {
  return new Promise((resolve, reject) => {
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = (...given) => {
      const done = instantiate(...given);
      done.catch(reject);
      return done;
    };
    load(options).then(resolve, reject);
  });
}
