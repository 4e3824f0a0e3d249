// Puts parts in the feed, and fetches what it lacks: older entries, a chain's rows, a call's body.

import { byId } from "../dom.js";
import { showTimes } from "../times.js";
import { drawBars } from "./bars.js";
import { Merge } from "./parts.js";
import { CLIPPED, distanceFromView, isFollowing, keepingPlace, scrollToTheEnd } from "./place.js";
import { fetchHtml, inTurn, parse } from "./requests.js";
import { admits, isTheMainWindow, laneOf, trim } from "./windows.js";

const LOADS_WITHIN = 600; // pixels of the view
const PAUSE = 1000; // ms before a failed request, or another reload of the same lane

const all = (selector) => byId("scroller").querySelectorAll(selector);
const numberOf = (element) => element.id.split("-")[1];
const rowsOf = (chain) => chain.querySelector(".calls");

export function mergeParts(parts, prepare = () => {}) {
  // A chain is named after its first call, and is over once that call is in another.
  const calls = parts.flatMap((part) => [...part.querySelectorAll(".call")]);
  const ended = calls.filter((call) => call.parentElement.id !== `calls-${numberOf(call)}`).map(numberOf);

  keepingPlace((follows) => {
    prepare();
    const { touched, added, left } = new Merge(admits).apply(parts);
    for (const [row, list] of left) {
      const [from, to] = [list.closest(".chain"), row.closest(".chain")];
      if (from && added.has(to)) to.open = from.open;
    }
    for (const number of ended) byId(`chain-${number}`)?.remove();

    const windows = new Set();
    for (const part of touched) {
      if (part.matches(".chain")) {
        part.open ||= part.dataset.size === "1"; // it has no header to open it by
        drawBars(part);
      }
      for (let win = part; (win = win.parentElement?.closest(".window")); ) windows.add(win);
    }
    if (follows) scrollToTheEnd(); // what may go depends on where the view will be
    for (const win of windows) if (win.isConnected) trim(win, follows);
  });
  loadWhatIsMissing();
}

/** Too much has changed in a session to send piece by piece. */
export function markStale(session) {
  for (const win of all(`.window[id^="window-lane-${session}-"]`)) win.dataset.stale ??= "";
}

export function drawAllBars(selector = ".chain") {
  all(selector).forEach(drawBars);
}

export function loadWhatIsMissing() {
  const isNear = (element) => distanceFromView(element) < LOADS_WITHIN;
  for (const win of all(".window[data-stale]")) {
    if (win.dataset.stale === "wanted" || isNear(win)) reload(win);
  }
  for (const win of [...all(".window:is([data-floor], [data-ceiling]):not([data-stale])")].filter(isTheMainWindow)) {
    if (isNear(win.firstElementChild)) extend(win, "floor");
    if (isNear(win.lastElementChild)) extend(win, "ceiling");
  }
  for (const chain of all(".chain")) {
    const count = rowsOf(chain).childElementCount;
    if (chain.open ? count !== Number(chain.dataset.size) : count > chain.dataset.size) loadChain(chain);
  }
  for (const call of all(".call[open]")) {
    if (call.querySelector(".body").dataset.version !== call.dataset.version) loadBody(call);
  }
}

const loading = new WeakSet();

/** One request at a time for an element. `address` is worked out when its turn comes. */
function load(element, address, use, pause = 0) {
  if (loading.has(element)) return;
  loading.add(element);
  inTurn(async () => {
    let html = null;
    try {
      const url = element.isConnected && address();
      html = url ? await fetchHtml(url) : "";
      if (html) use(html);
    } finally {
      setTimeout(() => {
        loading.delete(element);
        loadWhatIsMissing();
      }, html === null ? PAUSE : pause);
    }
  });
}

function setBound(win, bound, fresh) {
  if (bound in fresh.dataset) win.dataset[bound] = fresh.dataset[bound];
  else delete win.dataset[bound];
}

/** Loads the entries beyond a window's "floor" or "ceiling". */
export function extend(win, bound) {
  const address = () => {
    const place = win.dataset[bound];
    return place && `${win.dataset.url}&${bound === "floor" ? "before" : "from"}=${encodeURIComponent(place)}`;
  };
  load(win, address, (html) => {
    const fresh = parse(html).firstElementChild;
    mergeParts([laneOf(fresh)], () => setBound(win, bound, fresh));
  });
}

function reload(win) {
  const address = () => {
    const isRead = !isFollowing() && !win.closest(CLIPPED);
    const read = isRead && [...laneOf(win).children].find((entry) => distanceFromView(entry) === 0);
    if (read) return `${win.dataset.url}&from=${encodeURIComponent(read.dataset.order)}`;
    return win.dataset.url + (isTheMainWindow(win) ? "" : "&glimpse");
  };
  const use = (html) => {
    const fresh = parse(html).firstElementChild;
    laneOf(fresh).dataset.list = "whole";
    mergeParts([laneOf(fresh)], () => {
      for (const bound of ["floor", "ceiling", "stale"]) setBound(win, bound, fresh);
    });
  };
  load(win, address, use, laneOf(win).childElementCount ? PAUSE : 0);
}

function loadChain(chain) {
  load(chain, () => `/feed/chains/${numberOf(chain)}`, (html) => mergeParts([...parse(html).children]));
}

function loadBody(call) {
  load(call, () => `/feed/calls/${numberOf(call)}`, (html) => {
    const body = call.querySelector(".body");
    const wasJustOpened = !body.dataset.version && call.contains(document.activeElement);
    keepingPlace(() => {
      body.replaceChildren(parse(html));
      body.dataset.version = call.dataset.version;
      showTimes(body);
    });
    if (wasJustOpened && distanceFromView(call) === 0) call.scrollIntoView({ block: "nearest" });
  });
}
