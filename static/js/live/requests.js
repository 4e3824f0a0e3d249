// Frames and fetched pieces take turns. A change that lands during a fetch is then applied after it,
// and so is never lost beneath an older answer.

import { byId } from "../dom.js";

let turn = Promise.resolve();

export function inTurn(task) {
  turn = turn.then(task).catch(reportError);
  return turn;
}

/** The body of the answer, or null once the page has said what went wrong. */
export async function fetchHtml(url) {
  const banner = byId("load-problem");
  try {
    const response = await fetch(url, { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(15_000) });
    if (response.status === 401) location.reload(); // which leads to the login page, and back
    // An unknown session has a pane that says so. Any other missing piece is about to be removed.
    if (response.status === 404 && !response.headers.get("Vary")?.includes("HX-Request")) return null;
    if (!response.ok && response.status !== 404) throw new Error(`the server answered ${response.status}`);
    const html = await response.text();
    banner.hidden = true;
    return html;
  } catch (error) {
    const cause = error.name === "Error" ? error.message : "the server did not answer";
    banner.textContent = `Part of the feed could not be loaded: ${cause}.`;
    banner.hidden = false;
    return null;
  }
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(template.content);
}
