// The search page's keys: arrows move between the box and the matches, and "/" returns to the box.

const box = document.getElementById("query");
const hits = () => [...document.querySelectorAll("a.hit")];
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

box.setSelectionRange(box.value.length, box.value.length);

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  const stops = [box, ...hits()];
  const here = stops.indexOf(event.target);
  let next = here >= 0 && stops[here + STEPS[event.key]];
  if (event.key === "/" && event.target !== box) next = box;
  if (!next) return;
  event.preventDefault();
  next.focus();
});

document.addEventListener("htmx:afterSettle", () => {
  document.getElementById("search-status").textContent = box.value ? `Matches shown: ${hits().length}` : "";
});
