// Building elements. Text only ever enters as text nodes, so a user's name is never markup.

import { brief } from "./format.js";

const SVG = "http://www.w3.org/2000/svg";

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === false || value == null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), ...children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS(SVG, tag), attributes), ...children);

export const div = (classes, ...children) => el("div", { class: classes }, ...children);
export const span = (classes, ...children) => el("span", { class: classes }, ...children);
export const hint = (text) => el("p", { class: "ps-hint" }, text);

/** Out of the way until it is asked for. */
export const fold = (classes, summary, ...children) =>
  el("details", { class: classes }, el("summary", {}, summary), ...children);

/** How something is drawn, alone and as an entry of a legend. */
export const key = (kind) => el("i", { class: `ps-key ps-key-${kind}` });
export const keyed = (kind, label) => span("ps-check", key(kind), label);

/** Skips unchanged text, which would cost a layout in every frame of a drag. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export async function whileBusy(node, work) {
  if (node.hasAttribute("aria-busy")) return;
  set(node, { "aria-busy": "true" });
  await work();
  set(node, { "aria-busy": null });
}

/** Saves a file that the server sent. */
export function save({ name, content }) {
  const text = atob(content);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  // The browser has taken the file over long before this.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function onResize(node, signal, listener) {
  const observer = new ResizeObserver(listener);
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());
}

/** Resolves once no press is under way in `root`, and the last one's click has happened. */
export function presses(root) {
  let over = Promise.resolve();
  root.addEventListener("pointerdown", ({ target }) => {
    // An open list swallows the release.
    if (target.closest("select")) return;
    over = new Promise((resolve) => {
      const ended = new AbortController();
      const end = () => (ended.abort(), setTimeout(resolve));
      for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
        window.addEventListener(name, end, { signal: ended.signal });
      }
    });
  });
  return () => over;
}

export const button = (label, onclick, attributes) =>
  el("button", { type: "button", onclick, ...attributes }, label);

/** `options` are [value, label] pairs. */
export function select(options, value, onpick, attributes) {
  const node = el("select", { onchange: () => onpick(node.value), ...attributes });
  return Object.assign(offer(node, options), { value });
}

/** Gives a select these options, and leaves it alone if it has them. */
export function offer(node, options) {
  if (node.offered === JSON.stringify(options)) return node;
  node.offered = JSON.stringify(options);
  return fill(node, options.map(([value, label]) => el("option", { value }, label)));
}

export const field = (label, control) =>
  el("label", { class: "ps-field" }, el("span", {}, label), control);

/** One pressed button among `options`, which are [value, label, any panel that goes with it]. */
export function segments(label, options, value, onpick) {
  const buttons = options.map(([own, text]) => button(text, () => (press(own), onpick?.(own))));
  function press(pressed) {
    options.forEach(([own, , panel], i) => {
      set(buttons[i], { "aria-pressed": String(own === pressed) });
      if (panel) panel.hidden = own !== pressed;
    });
  }
  press(value);
  const node = el("div", { class: "ps-segments", role: "group", "aria-label": label }, buttons);
  return { node, press, panels: options.map(([, , panel]) => panel) };
}

/** A button with a panel that closes on Escape and on a click elsewhere. */
export function menu(summary, panel, signal) {
  const node = el("details", { class: "ps-menu" }, summary, set(panel, { "data-panel": true }));
  const closeOutside = (event) => node.contains(event.target) || (node.open = false);
  document.addEventListener("pointerdown", closeOutside, { signal });
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    node.open = false;
    summary.focus();
  });
  return node;
}

/** An objective's or a group's name behind its color, in at most `letters` letters. */
export function named(subject, letters = 52) {
  const parts = brief(subject, letters).split(/(?<=[/_])/);
  const dot = el("i", { class: "ps-dot", style: `background:${subject.color}` });
  const text = el("span", {}, parts.flatMap((part) => [part, el("wbr")]));
  return el("span", { class: "ps-name", title: subject.title }, dot, text);
}
