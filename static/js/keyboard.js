// What the keyboard does on every page: the skip links, "/" to search, and Escape to leave the box again.

import { byId } from "./dom.js";
import { onKeys } from "./shortcuts.js";

// Following the link would add to the history, and the Live page would load its feed again.
document.addEventListener("click", (event) => {
  if (!event.target.matches(".skip")) return;
  event.preventDefault();
  document.querySelector(event.target.hash).focus();
});

const box = byId("query") ?? byId("search");
let cameFrom = null;

onKeys({ "/": () => box.focus() });
box.addEventListener("focus", ({ relatedTarget }) => (cameFrom = relatedTarget));
box.addEventListener("keydown", ({ key, isComposing }) => {
  if (key !== "Escape" || isComposing || box.value) return; // the browser first empties the box
  if (cameFrom?.checkVisibility()) cameFrom.focus();
  else box.blur();
});
