import { byId, linkOf, needsYou, shownLines } from "./lines.js";

function currentLine() {
  return document.activeElement.closest(".line") ?? document.querySelector(".line[aria-current]");
}

function focus(line) {
  if (!line) return;
  linkOf(line).focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const lines = shownLines();
  const place = lines.indexOf(currentLine());
  focus(place < 0 ? lines[0] : lines[place + step]);
}

function openNextThatNeedsYou() {
  const lines = shownLines().filter(needsYou);
  const next = lines[(lines.indexOf(currentLine()) + 1) % lines.length];
  if (!next) return;
  focus(next);
  linkOf(next).click();
}

const showHelp = () => byId("help").showModal();

const ACTIONS = {
  j: () => move(1),
  k: () => move(-1),
  n: openNextThatNeedsYou,
  "/": () => byId("search").focus(),
  "?": showHelp,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(ACTIONS, event.key)) return;
  if (event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  ACTIONS[event.key]();
});
byId("show-keys").addEventListener("click", showHelp);
