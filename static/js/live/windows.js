// The page holds a window of each lane: from `data-floor` up to `data-ceiling`, where it has them.
// This keeps windows small, however long the page stays open.

import { byId } from "../dom.js";
import { CLIPPED, distanceFromView } from "./place.js";

// Rows in one window.
const MOST_WHILE_READING = 600;
const MOST_WHILE_FOLLOWING = 300;
const MOST_IN_A_GLIMPSE = 40;
/** Nothing this close to the view, in pixels, is dropped: it would be loaded again at once. */
const OUT_OF_REACH = 1500;

export const laneOf = (win) => win.querySelector(".lane");
export const isTheMainWindow = (win) => win.matches("#scrolled > *, .block:only-child .tail > *");

/** Whether a part belongs in a list. It is passed over while the list waits to be loaded. */
export function admits(list, part) {
  if (list.dataset.most && !byId(part.id)) return makeRoom(list);
  if (!list.matches(".lane")) return true;
  const { dataset } = list.parentElement;
  if ("stale" in dataset) {
    dataset.stale = "wanted";
    return undefined;
  }
  return !(part.dataset.order < dataset.floor || part.dataset.order >= dataset.ceiling);
}

function makeRoom(blocks) {
  const isFull = () => blocks.childElementCount >= blocks.dataset.most;
  if (isFull()) blocks.querySelector(':scope > :is([data-state="finished"], [data-state="ended"]):not([data-held])')?.remove();
  return !isFull();
}

export function trim(win, follows) {
  const lane = laneOf(win);
  const isClipped = Boolean(win.closest(CLIPPED));
  const whileFollowing = isTheMainWindow(win) ? MOST_WHILE_FOLLOWING : MOST_IN_A_GLIMPSE;
  const most = follows || isClipped ? whileFollowing : MOST_WHILE_READING;
  const rowsIn = (element) => element.querySelectorAll(".call, .text").length;
  let rows = rowsIn(lane);
  if (rows <= most) return;

  // Measured before anything goes, because each removal moves the rest.
  const entries = [...lane.children].map((entry) => [entry, isClipped ? Infinity : distanceFromView(entry)]);
  const keepsItsEnd = follows || distanceFromView(lane) > 0;
  while (rows > most && entries.length > 1) {
    const dropsFirst = keepsItsEnd || entries[0][1] >= entries.at(-1)[1];
    const [entry, distance] = dropsFirst ? entries.shift() : entries.pop();
    if (distance < OUT_OF_REACH) return;
    if (dropsFirst) win.dataset.floor = entries[0][0].dataset.order;
    else win.dataset.ceiling = entry.dataset.order;
    rows -= rowsIn(entry) || 1;
    entry.remove();
  }
}
