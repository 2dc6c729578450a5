// Which tab may write a file. Each tab that has it open announces a rank, and the highest writes.
// Web Locks could do this, but a browser has none on plain HTTP, which is how a classroom's own server is reached.
import { BASE } from "./jupyter.js";

export class Claim {
  #id = Math.random();
  #rank = -(Date.now() + this.#id); // The tab that came first ranks highest.
  #rivals = new Map();
  #channel;
  #onChange;

  /** `onChange` is called whenever `isWriter` has changed. */
  constructor(path, onChange) {
    this.#onChange = onChange;
    this.#channel = new BroadcastChannel(`course-claim ${BASE}${path}`);
    this.#channel.onmessage = ({ data }) => this.#hear(data);
    this.#announce(this.#rank);
  }

  get isWriter() {
    return [...this.#rivals.values()].every((rank) => rank < this.#rank);
  }

  /** Outrank every other tab. This needs no answer, so it works when the writer has crashed or is asleep. */
  takeOver() {
    this.#rank = Math.max(Date.now(), ...this.#rivals.values()) + 1 + this.#id;
    this.#announce(this.#rank);
    this.#onChange();
  }

  release() {
    if (!this.#channel) return;
    this.#announce(null);
    this.#channel.close();
    this.#channel = null;
  }

  #announce(rank) {
    this.#channel.postMessage({ id: this.#id, rank });
  }

  #hear({ id, rank }) {
    const wasWriter = this.isWriter;
    if (rank !== null && !this.#rivals.has(id)) this.#announce(this.#rank);
    if (rank === null) this.#rivals.delete(id);
    else this.#rivals.set(id, rank);
    if (this.isWriter !== wasWriter) this.#onChange();
  }
}
