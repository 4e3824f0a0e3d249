// Writes each <time data-style> in the viewer's zone, and keeps ages and stopwatches ticking.

import { setText } from "./dom.js";

const format = (options) => new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;
const day = format({ month: "short", day: "numeric" });
const dayAndYear = format({ dateStyle: "medium" });
const minute = format({ hour: "2-digit", minute: "2-digit" });
const second = format({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
const full = format({ dateStyle: "medium", timeStyle: "long" });

const secondsSince = (date) => Math.max(0, Math.floor((Date.now() - date) / 1000));
const isToday = (date) => date.toDateString() === new Date().toDateString();
const dated = (date) => (date.getFullYear() === new Date().getFullYear() ? day(date) : dayAndYear(date));

const STYLES = {
  clock: (date) => (isToday(date) ? second(date) : `${dated(date)}, ${second(date)}`),
  minute: (date) => (isToday(date) ? minute(date) : `${dated(date)}, ${minute(date)}`),
  age(date) {
    const passed = secondsSince(date);
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => passed >= size) ?? [1, "s"];
    return `${Math.floor(passed / size)}${unit}`;
  },
  stopwatch(date) {
    const passed = secondsSince(date);
    const minutes = Math.floor(passed / 60);
    if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m…`;
    return minutes ? `${minutes}m ${passed % 60}s…` : `${passed}s…`;
  },
};

function write(time) {
  const date = new Date(time.dateTime);
  setText(time, STYLES[time.dataset.style](date));
  if (!time.title) time.title = full(date);
}

export function showTimes(root) {
  if (root.matches?.("time[data-style]")) write(root);
  root.querySelectorAll("time[data-style]").forEach(write);
}

export function tickTimes() {
  if (document.hidden) return;
  document.querySelectorAll('time[data-style="age"], time[data-style="stopwatch"]').forEach(write);
}
