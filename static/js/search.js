// The search page's keys: arrows move between the box and the matches.

import { byId } from "./dom.js";

const box = byId("query");
const hits = () => [...document.querySelectorAll("a.hit")];
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

box.setSelectionRange(box.value.length, box.value.length);

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  const stops = [box, ...hits()];
  const here = stops.indexOf(event.target);
  const next = here >= 0 && stops[here + STEPS[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

document.addEventListener("htmx:afterSettle", () => {
  byId("search-status").textContent = box.value ? `Matches shown: ${hits().length}` : "";
});
