// Which tab may write a file. Each tab that has it open announces a rank, and the highest writes.
// Web Locks could do this, but a browser has none on plain HTTP, which is how a classroom's own server is reached.
import { BASE } from "./jupyter.js";

const ASK_EVERY = 1_000;
const MOST_UNANSWERED = 5; // Then that tab is taken to have crashed, or to be asleep.

export class Claim {
  #id = Math.random();
  #rank = -(Date.now() + this.#id); // The tab that came first ranks highest.
  #rivals = new Map(); // By id: each one's `rank`, and how many questions it has left `unanswered`.
  #wasWriter = true;
  #timer = setInterval(() => this.#askAgain(), ASK_EVERY);
  #channel;
  #onChange;

  /** `onChange` is called whenever `isWriter` has changed. */
  constructor(path, onChange) {
    this.#onChange = onChange;
    this.#channel = new BroadcastChannel(`course-claim ${BASE}${path}`);
    this.#channel.onmessage = ({ data }) => this.#hear(data);
    this.#announce({ asks: true });
  }

  get isWriter() {
    return [...this.#rivals.values()].every(({ rank }) => rank < this.#rank);
  }

  /** Outrank every other tab. */
  takeOver() {
    this.#rank = Math.max(Date.now(), ...[...this.#rivals.values()].map(({ rank }) => rank)) + 1 + this.#id;
    this.#announce();
    this.#reportChange();
  }

  release() {
    if (!this.#channel.onmessage) return;
    this.#announce({ leaves: true });
    clearInterval(this.#timer);
    this.#channel.onmessage = null;
    this.#channel.close();
  }

  #announce(more) {
    this.#channel.postMessage({ id: this.#id, rank: this.#rank, ...more });
  }

  #askAgain() {
    if (this.isWriter) return;
    for (const [id, rival] of this.#rivals) if (rival.unanswered++ >= MOST_UNANSWERED) this.#rivals.delete(id);
    this.#announce({ asks: true });
    this.#reportChange();
  }

  #hear({ id, rank, asks, leaves }) {
    if (asks) this.#announce();
    if (leaves) this.#rivals.delete(id);
    else this.#rivals.set(id, { rank, unanswered: 0 });
    this.#reportChange();
  }

  #reportChange() {
    if (this.isWriter === this.#wasWriter) return;
    this.#wasWriter = this.isWriter;
    this.#onChange();
  }
}
