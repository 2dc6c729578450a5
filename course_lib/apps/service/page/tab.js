// What survives a reload: it is kept for this tab only, and goes when the tab is closed.

export const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(name); // It is too big. The page goes on, and a reload shows nothing out of date.
  }
}
