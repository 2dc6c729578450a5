// Small values that outlast the page. They are in localStorage, which a page can still write while it closes.
import { BASE } from "./jupyter.js";

const VERSION = 1;
const PREFIX = `course ${BASE} `;

export function remember(name, value) {
  localStorage.setItem(PREFIX + name, JSON.stringify({ version: VERSION, value }));
}

export function recall(name) {
  const entry = JSON.parse(localStorage.getItem(PREFIX + name));
  return entry?.version === VERSION ? entry.value : undefined;
}

export function forget(name) {
  localStorage.removeItem(PREFIX + name);
}

export function rememberedNames() {
  return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? [key.slice(PREFIX.length)] : []));
}
