// Keeps the focus through a change of the page, so that the keyboard never has to start again at the top.

import { byId } from "../dom.js";

const STOPS = "a[href], summary";
const isShown = (element) => element.checkVisibility();

/** Returns a function that puts the focus back, or on the closest thing left if its element has gone. */
export function saveFocus() {
  const focused = document.activeElement;
  const around = focused.matches(":focus-visible") ? ancestorsOf(focused) : [];
  return () => {
    if (focused === document.body) return;
    const next = isShown(focused) ? focused : firstStopIn(around);
    if (next !== document.activeElement) next?.focus({ preventScroll: true });
  };
}

function ancestorsOf(element) {
  const parent = element.parentElement;
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

function firstStopIn(containers) {
  for (const container of containers) {
    const stop = [...container.querySelectorAll(STOPS)].find(isShown);
    if (stop) return stop;
    if (container === byId("scroller")) return container;
  }
  return null;
}
