// Parallel coordinates: one line per model. Brush an axis to rule models out; click a line to pick.
//
// Plotly's own reports no clicks and has no place for a moving line, so this is a canvas.

import { div, el, fill, hint, named, onResize, set, span, svg } from "../dom.js";
import { tickText } from "../format.js";
import { lowest } from "../state/picking.js";
import { circle, diamond, penOn, place, through } from "./marks.js";
import { extent, rowsInView, scaleOf, ticksOf } from "./ranges.js";

const PADDING = 10;
const BRUSH_WIDTH = 26;
// A shorter stroke along an axis is a click, which clears its brush.
const SHORTEST_BRUSH = 4;
const PIXELS_PER_LETTER = 8;
// Below this many pixels per axis, the names turn upright.
const NARROW = 62;

export function parallelView(store) {
  const canvas = el("canvas");
  const still = svg("svg", { class: "ps-layer ps-axes" });
  const live = svg("svg", { class: "ps-layer", "aria-hidden": "true" });
  const described = { class: "ps-plot", role: "img", "aria-label": "The front, one line per model" };
  const plot = el("div", described, canvas, still, live);
  const names = div("ps-axis-names");
  const halo = svg("path", { class: "ps-halo" });
  const chosen = svg("path", { class: "ps-chosen" });
  const whiskers = svg("path", { class: "ps-whiskers" });
  let [axes, markers, diamonds] = [[], [], []];
  let [width, height] = [0, 0];

  const yOf = (axis, value) => PADDING + (1 - axis.scale.share(value)) * (height - 2 * PADDING);
  const valueAt = (axis, y) => axis.scale.value(1 - (y - PADDING) / (height - 2 * PADDING));
  const held = (y) => Math.max(0, Math.min(height, y));
  const offsetY = (event) => event.clientY - plot.getBoundingClientRect().top;

  function paint() {
    const pen = penOn(canvas, width, height);
    const lines = (rows, series, color, opacity) => {
      Object.assign(pen, { strokeStyle: color, globalAlpha: opacity });
      for (const row of rows) {
        pen.beginPath();
        for (const axis of axes) pen.lineTo(axis.x, yOf(axis, axis.quantity[series][row]));
        pen.stroke();
      }
    };
    const faint = (rows) => Math.max(0.05, Math.min(0.5, 30 / rows.length));
    const { colors, modelRows } = store.front;
    const allowed = new Set(store.locks.allowed);
    lines(modelRows.filter((row) => !allowed.has(row)), "values", colors.neutral, 0.025);
    const supervised = store.display.supervised && [...(store.axes[0].supervised?.keys() ?? [])];
    if (supervised) lines(supervised, "supervised", colors.supervised, faint(supervised));
    const color = store.estimated ? colors.estimated : colors.measured;
    lines(store.locks.allowed, "values", color, faint(store.locks.allowed));
  }

  function brushable(axis, index) {
    const brush = svg("rect", { class: "ps-brush", x: axis.x - 7, width: 14, rx: 3 });
    const cover = (a, b) => set(brush, { y: Math.min(a, b), height: Math.abs(a - b) });
    const old = store.locks.find("brush", store.measure, index);
    if (old) cover(held(yOf(axis, old.from)), held(yOf(axis, old.to)));
    let start = null;
    const grip = svg("rect", {
      class: "ps-grip",
      x: axis.x - BRUSH_WIDTH / 2,
      width: BRUSH_WIDTH,
      height,
      onpointerdown: (event) => {
        grip.setPointerCapture(event.pointerId);
        start = offsetY(event);
      },
      onpointermove: (event) => start !== null && cover(start, held(offsetY(event))),
      onpointerup: (event) => {
        if (start === null) return;
        const end = offsetY(event);
        const [from, to] = [Math.max(start, end), Math.min(start, end)].map((y) => valueAt(axis, y));
        const next = { kind: "brush", measure: store.measure, axis: index };
        store.constrain(old, Math.abs(end - start) < SHORTEST_BRUSH ? null : { ...next, from, to });
      },
    });
    return [brush, grip];
  }

  function ruler(axis, narrow) {
    const tick = (value) => {
      const beside = { x: axis.x + (narrow ? 3 : 8), y: yOf(axis, value) + 4 };
      return svg("text", beside, tickText(axis.quantity, value));
    };
    const notches = axis.ticks.map((value) => `M${axis.x - 3} ${yOf(axis, value)}h6`).join("");
    const line = svg("path", { class: "ps-axis", d: `M${axis.x} 0V${height}${notches}` });
    return [line, ...axis.ticks.map(tick)];
  }

  function baseline({ name }, index) {
    const points = axes
      .map((axis) => ({ x: axis.x, y: yOf(axis, axis.quantity.baselines[index]?.value ?? NaN) }))
      .filter(({ y }) => Number.isFinite(y));
    if (points.length === 0) return [];
    const { x, y } = points.at(-1);
    return [
      svg("path", { class: "ps-baseline", d: through(points) }),
      svg("text", { x: x - 20, y: y + 14, "text-anchor": "end" }, name),
    ];
  }

  function draw() {
    const narrow = plot.clientWidth / store.axes.length < NARROW;
    const line = narrow ? 100 : plot.clientWidth / store.axes.length - 10;
    const letters = Math.max(8, Math.floor((2 * line) / PIXELS_PER_LETTER));
    const label = (axis) => el("div", {}, named(axis, letters), span("ps-unit", axis.unit));
    fill(set(names, { "data-narrow": narrow }), store.axes.map(label));
    [width, height] = [plot.clientWidth, plot.clientHeight];
    if (!width) return;
    axes = store.axes.map((quantity, index) => {
      const rows = rowsInView(store, [quantity]);
      const { range, log } = extent(store, quantity, rows);
      const x = (width * (index + 0.5)) / store.axes.length;
      const [scale, ticks] = [scaleOf(range, log), ticksOf(range, log)];
      return { quantity, x, scale, ticks, inView: rows.length };
    });
    paint();
    fill(
      still,
      store.display.baselines && store.axes[0].baselines.flatMap(baseline),
      axes.flatMap((axis, index) => [...ruler(axis, narrow), ...brushable(axis, index)]),
    );
    markers = axes.map(() => circle(5.5));
    diamonds = axes.map(diamond);
    fill(live, halo, chosen, whiskers, markers, diamonds);
    move();
  }

  function move() {
    const { row, estimated } = store;
    const measured = store.display.measured || !estimated;
    const shift = estimated ? -12 : 0;
    const at = (axis, series, aside = 0) => {
      const y = held(yOf(axis, axis.quantity[series][row]));
      return Number.isFinite(y) && { x: axis.x + aside, y };
    };
    const line = through(axes.map((axis) => at(axis, "values")).filter(Boolean));
    set(halo, { d: line });
    set(chosen, { d: line, "data-measured": !estimated });
    const bars = axes.map((axis) => [at(axis, "low", shift), at(axis, "high", shift)]);
    set(whiskers, { d: measured && bars.filter((ends) => ends.every(Boolean)).map(through).join("") });
    axes.forEach((axis, i) => {
      place(markers[i], estimated && at(axis, "values"));
      place(diamonds[i], measured && at(axis, "measured", shift));
    });
  }

  function pickNear(event) {
    const x = event.clientX - plot.getBoundingClientRect().left;
    const right = axes.findIndex((axis) => axis.x > x);
    if (right < 1 || axes.some((axis) => Math.abs(axis.x - x) <= BRUSH_WIDTH / 2)) return;
    const [a, b] = [axes[right - 1], axes[right]];
    const [share, y] = [(x - a.x) / (b.x - a.x), offsetY(event)];
    const at = (axis, row) => yOf(axis, axis.quantity.values[row]);
    const away = (row) => Math.abs((1 - share) * at(a, row) + share * at(b, row) - y);
    store.choose(lowest(store.locks.allowed, away));
  }

  function settle() {
    if (axes.some((axis) => rowsInView(store, [axis.quantity]).length > axis.inView)) draw();
  }

  onResize(plot, store.closing.signal, () => {
    if (plot.clientWidth !== width || plot.clientHeight !== height) draw();
  });
  plot.addEventListener("click", pickNear);
  const advice = "Each line is a model. Click one to pick it, or drag along an axis to rule some out.";
  return { node: div("ps-view", hint(advice), names, plot), draw, move, settle };
}
