// Parallel coordinates: one line per model. Brush an axis to rule models out; click a line to pick.
//
// Plotly's own reports no clicks and has no place for a moving line, so this is a canvas.

import { el, fill, named, set, svg } from "../dom.js";
import { tickText } from "../format.js";
import { DIAMOND } from "./pair.js";
import { lowest } from "../state/picking.js";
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
  const names = el("div", { class: "ps-axis-names" });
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
    const ratio = devicePixelRatio;
    set(canvas, { width: width * ratio, height: height * ratio });
    const pen = canvas.getContext("2d");
    pen.scale(ratio, ratio);
    const lines = (rows, series, color, opacity) => {
      Object.assign(pen, { strokeStyle: color, globalAlpha: opacity });
      for (const row of rows) {
        pen.beginPath();
        for (const axis of axes) pen.lineTo(axis.x, yOf(axis, axis.quantity[series][row]));
        pen.stroke();
      }
    };
    const faint = (rows) => Math.max(0.05, Math.min(0.5, 30 / rows.length));
    const { colors } = store.front;
    const allowed = new Set(store.allowed);
    lines(store.models.filter((row) => !allowed.has(row)), "values", colors.neutral, 0.025);
    const supervised = store.display.supervised && [...(store.axes[0].supervised?.keys() ?? [])];
    if (supervised) lines(supervised, "supervised", colors.supervised, faint(supervised));
    const color = store.axes.every((it) => it.estimated) ? colors.estimated : colors.measured;
    lines(store.allowed, "values", color, faint(store.allowed));
  }

  function brushable(axis, index) {
    const brush = svg("rect", { class: "ps-brush", x: axis.x - 7, width: 14, rx: 3 });
    const cover = (a, b) => set(brush, { y: Math.min(a, b), height: Math.abs(a - b) });
    const old = store.constraintOn("brush", index);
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
    return [
      svg("path", { class: "ps-axis", d: `M${axis.x} 0V${height}${notches}` }),
      ...axis.ticks.map(tick),
    ];
  }

  function baseline({ name }, index) {
    const points = axes
      .map((axis) => [axis.x, yOf(axis, axis.quantity.baselines[index]?.value ?? NaN)])
      .filter(([, y]) => Number.isFinite(y));
    if (points.length === 0) return [];
    const [x, y] = points.at(-1);
    return [
      svg("path", { class: "ps-baseline", d: `M${points.join("L")}` }),
      svg("text", { x: x - 20, y: y + 14, "text-anchor": "end" }, name),
    ];
  }

  function draw() {
    const narrow = plot.clientWidth / store.axes.length < NARROW;
    const line = narrow ? 100 : plot.clientWidth / store.axes.length - 10;
    const letters = Math.max(8, Math.floor((2 * line) / PIXELS_PER_LETTER));
    const label = (it) =>
      el("div", {}, named(it, letters), el("span", { class: "ps-unit" }, it.unit));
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
    markers = axes.map(() => svg("circle", { class: "ps-marker", r: 5.5 }));
    diamonds = axes.map(() => svg("path", { class: "ps-diamond", d: DIAMOND }));
    fill(live, halo, chosen, whiskers, markers, diamonds);
    move();
  }

  function move() {
    const { row, display } = store;
    const y = (axis, series) => held(yOf(axis, axis.quantity[series][row]));
    const drawn = (series) => axes.filter((axis) => Number.isFinite(y(axis, series)));
    const line = drawn("values").map((axis, i) => `${i ? "L" : "M"}${axis.x} ${y(axis, "values")}`);
    const estimated = axes.every((axis) => axis.quantity.estimated);
    set(halo, { d: line.join("") });
    set(chosen, { d: line.join(""), "data-measured": !estimated });
    const measured = display.measured || !estimated;
    const shift = estimated ? -12 : 0;
    const bars = drawn("low").map((it) => `M${it.x + shift} ${y(it, "low")}V${y(it, "high")}`);
    set(whiskers, { d: measured && bars.join("") });
    const place = (node, x, at, wanted) => {
      const visible = wanted && Number.isFinite(at);
      set(node, { transform: visible && `translate(${x} ${at})`, visibility: !visible && "hidden" });
    };
    axes.forEach((axis, i) => {
      place(markers[i], axis.x, y(axis, "values"), estimated);
      place(diamonds[i], axis.x + shift, y(axis, "measured"), measured);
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
    store.choose(lowest(store.allowed, away));
  }

  function settle() {
    if (axes.some((axis) => rowsInView(store, [axis.quantity]).length > axis.inView)) draw();
  }

  const observer = new ResizeObserver(() => {
    if (plot.clientWidth !== width || plot.clientHeight !== height) draw();
  });
  observer.observe(plot);
  store.closing.signal.addEventListener("abort", () => observer.disconnect());
  plot.addEventListener("click", pickNear);
  const hint = "Each line is a model. Click one to pick it, or drag along an axis to rule some out.";
  const node = el("div", { class: "ps-view" }, el("p", { class: "ps-hint" }, hint), names, plot);
  return { node, draw, move, settle };
}
