// The conversation on the page. It is kept for the tab, so that it is still there after following a link.

import { byId } from "../dom.js";

const STORED = "observatory.ask";
const MOST_STORED = 30;
const list = byId("exchanges");
const template = byId("exchange");
const elements = new WeakMap();

/** Each is {question, mode, html, text, steps, link, error, done, stopped}. The server rendered `html`. */
export const exchanges = [];

const lookUps = (count) => `${count} look-up${count === 1 ? "" : "s"}`;
const isAtEnd = () => innerHeight + scrollY >= document.documentElement.scrollHeight - 40;
const scrollToEnd = () => scrollTo(0, document.documentElement.scrollHeight);

function progress({ done, stopped, steps, html }) {
  if (done) return stopped ? "Stopped." : "";
  if (steps) return `Working, ${lookUps(steps)} so far…`;
  return html ? "Working…" : "Thinking…";
}

function draw(exchange) {
  const element = elements.get(exchange);
  const part = (selector) => element.querySelector(selector);
  element.setAttribute("aria-busy", !exchange.done);
  part(".question").textContent = exchange.question;
  part(".answer").innerHTML = exchange.html ?? "";
  part(".progress").textContent = progress(exchange);
  part(".failure").hidden = !exchange.error;
  part(".failure span").textContent = exchange.error ?? "";
  part(".trail").hidden = !exchange.link || Boolean(exchange.error && !exchange.steps);
  part(".trail a").href = exchange.link ?? "";
  part(".trail a").textContent = `How I found this · ${lookUps(exchange.steps ?? 0)}`;
}

function listChanged() {
  byId("suggestions").hidden = exchanges.length > 0;
  byId("clear").hidden = exchanges.length === 0;
  try {
    sessionStorage.setItem(STORED, JSON.stringify(exchanges.slice(-MOST_STORED)));
  } catch {
    // Storage is full or blocked: the conversation then lasts as long as the page.
  }
}

function append(exchange) {
  const element = template.content.firstElementChild.cloneNode(true);
  elements.set(exchange, element);
  exchanges.push(exchange);
  draw(exchange);
  list.append(element);
}

export function add(exchange) {
  append(exchange);
  listChanged();
  scrollToEnd();
}

export function update(exchange, changes) {
  const follows = isAtEnd();
  draw(Object.assign(exchange, changes));
  if (exchange.done) listChanged();
  if (follows) scrollToEnd();
}

export function remove(exchange) {
  elements.get(exchange).remove();
  exchanges.splice(exchanges.indexOf(exchange), 1);
  listChanged();
}

export const holding = (node) => exchanges.find((exchange) => elements.get(exchange).contains(node));

export const plainAnswer = (exchange) => elements.get(exchange).querySelector(".answer").innerText;

export function restore() {
  try {
    for (const exchange of JSON.parse(sessionStorage.getItem(STORED)) ?? []) {
      append(exchange.done ? exchange : { ...exchange, done: true, stopped: true });
    }
  } catch {
    // As above.
  }
  listChanged();
  scrollToEnd();
}
