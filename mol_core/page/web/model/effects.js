// Each column's curve in the chosen additive model, all on one scale.

import { div, el, fill, hint, named, set, span, svg } from "../dom.js";

const [WIDTH, HEIGHT, MARGIN] = [120, 56, 3];
// A point comes as one signed byte.
const REACH = 127;

const bytesOf = (text) => Int8Array.from(atob(text), (letter) => letter.charCodeAt(0));

function panel({ column, categories, labels, count, points }, lines) {
  const bytes = bytesOf(points);
  const step = WIDTH / (categories ? count : count - 1);
  const paths = lines.map(({ color }) => svg("path", { class: "ps-effect", style: color && `stroke:${color}` }));
  const zero = svg("path", { class: "ps-effect-zero", d: `M0 ${HEIGHT / 2}H${WIDTH}` });
  const band = (label, at) =>
    svg("rect", { x: at * step, width: step, height: HEIGHT }, svg("title", {}, label));
  const box = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" };
  const drawing = svg("svg", { ...box, "aria-label": column }, zero, paths, categories && labels.map(band));
  const shown = labels.length > 3 ? [labels[0], "…", labels.at(-1)] : labels;
  const ends = div("ps-effect-ends", shown.map((label) => set(span("", label), { title: label })));

  function move(model) {
    paths.forEach((path, line) => {
      let d = "";
      for (let at = 0; at < count; at++) {
        const value = bytes[(model * count + at) * lines.length + line] / REACH;
        const y = (HEIGHT / 2 - value * (HEIGHT / 2 - MARGIN)).toFixed(1);
        const x = (at * step).toFixed(1);
        d += categories ? `M${x} ${y}m${step / 6} 0h${step / 1.5}` : `${at ? "L" : "M"}${x} ${y}`;
      }
      set(path, { d });
    });
  }

  return { node: el("div", {}, el("h3", { title: column }, column), drawing, ends), move };
}

export function effectView(store) {
  let panels = [];
  const [grid, keys, meaning] = [div("ps-words ps-effects"), div("ps-legend"), hint()];
  const move = () => panels.forEach((own) => own.move(store.model));
  store.on("front", () => {
    const { columns, lines, explained } = store.front.effects;
    panels = columns.map((column) => panel(column, lines));
    fill(grid, panels.map(({ node }) => node));
    fill(keys, lines.length > 1 && lines.map((line) => named(line, 24)));
    fill(meaning, explained);
    move();
  });
  store.on("choice", move);
  return div("ps-view", grid, keys, meaning);
}
