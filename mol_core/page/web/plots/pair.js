// Two axes of the front against each other. With two objectives that is the whole curve.

import { div, field, fill, select, set, svg } from "../dom.js";
import { brief, capitalized, shortened } from "../format.js";
import { lowest } from "../state/picking.js";
import { circle, diamond, place, through } from "./marks.js";
import { literal, Plot } from "./plot.js";
import { extent, rowsInView } from "./ranges.js";

// A click this many pixels from a point still picks it.
const CLICK_REACH = 24;
const PIXELS_PER_LETTER = 6.6;
const BASELINE_SYMBOLS = ["square", "star", "triangle-up", "cross"];

function axisLayout(store, quantity, rows, pixels) {
  const { range, log } = extent(store, quantity, rows);
  const room = Math.max(12, Math.floor(pixels / PIXELS_PER_LETTER) - quantity.unit.length - 4);
  const text = literal(capitalized(`${quantity.unit} on ${brief(quantity, room)}`));
  return {
    title: { text, standoff: 10, font: { size: 13 } },
    type: log ? "log" : "linear",
    range: log ? range.map(Math.log10) : range,
    tickformat: quantity.style === "percent" ? "~%" : "",
    minorloglabels: "complete",
    nticks: Math.max(5, Math.round(pixels / 48)),
  };
}

/** The outline of the intervals of all models, which `rows` lists from left to right. */
function band(across, up, rows, color) {
  const usable = rows.filter((row) => Number.isFinite(across.low[row] + up.low[row]));
  const falls = up.measured[usable[0]] >= up.measured[usable.at(-1)];
  const [left, right] = falls ? [up.low, up.high] : [up.high, up.low];
  const corners = usable.length && [
    ...usable.map((row) => [across.low[row], left[row]]),
    [across.high[usable.at(-1)], left[usable.at(-1)]],
    ...usable.toReversed().map((row) => [across.high[row], right[row]]),
    [across.low[usable[0]], right[usable[0]]],
  ];
  const [x, y] = [0, 1].map((i) => (corners || []).map((corner) => corner[i]));
  return { name: "band", x, y, mode: "none", fill: "toself", fillcolor: `${color}2e` };
}

function traces(store, { across, up, estimated, measured }) {
  const { display, front, isPair } = store;
  const { colors } = front;
  const curve = front.objectives.length === 2 && !isPair;
  const along = (a, b) => front.weights[0][b] - front.weights[0][a];
  const rows = isPair ? [...front.paths[1]] : front.modelRows.toSorted(curve ? along : () => 0);
  if (across.values[rows[0]] > across.values[rows.at(-1)]) rows.reverse();
  const [allowed, own] = [new Set(store.reach), new Set(rows)];
  // Those with a cutoff are not among the front's own rows.
  const cut = store.reach.filter((row) => !own.has(row));
  const reach = [...rows.filter((row) => allowed.has(row)), ...cut];
  if (isPair) reach.sort((a, b) => across.values[a] - across.values[b]);
  const points = (name, series, subset, style) => ({
    name,
    x: subset.map((row) => across[series][row]),
    y: subset.map((row) => up[series][row]),
    customdata: subset.map((row) => front.ids[row]),
    ...style,
  });
  const series = estimated ? "estimated" : "measured";
  const color = colors[series];
  const number = (axis) => (axis.style === "percent" ? ".1%" : ".4~r");
  const values = `%{x:${number(across)}}, %{y:${number(up)}}<extra></extra>`;
  const size = curve ? 5 : 4;
  const dots = (color, opacity) => ({ mode: "markers", marker: { color, opacity, size } });
  const line = (color, dash) => ({ mode: "lines", line: { color, dash, width: 2 } });
  const measuredStyle = curve ? line(colors.measured) : dots(colors.measured, 0.3);
  const supervised = display.supervised && across.supervised && up.supervised;

  return [
    measured && curve && front.banded && band(across, up, rows, colors.measured),
    measured && estimated && points("measured", "measured", isPair ? reach : rows, measuredStyle),
    supervised && {
      name: "supervised",
      x: across.supervised,
      y: up.supervised,
      ...(curve ? line(colors.supervised, "dash") : dots(colors.supervised, 0.4)),
    },
    store.showsCutoffs &&
      points("cutoff", measured ? "measured" : series, front.cutoffRows, line(colors.cutoff, "dot")),
    isPair
      ? points("ruled out", series, rows, { ...line(color, "dot"), opacity: 0.4 })
      : points("ruled out", series, rows.filter((row) => !allowed.has(row)), dots(color, 0.12)),
    points(series, series, reach, {
      ...dots(color, curve || isPair ? 0.9 : 0.5),
      ...(isPair && { ...line(color), mode: "lines+markers" }),
      hovertemplate: `Model %{customdata}, ${series}<br>${values}`,
    }),
    ...(display.baselines ? across.baselines : []).map(({ name, value }, i) => ({
      name: "baseline",
      x: [value],
      y: [up.baselines[i]?.value],
      mode: "markers+text",
      text: [literal(shortened(name, 28))],
      textposition: value > across.values[front.rowOf(front.opening)] ? "bottom left" : "top right",
      cliponaxis: false,
      marker: { color: colors.neutral, size: 11, symbol: BASELINE_SYMBOLS[i % 4] },
      hovertemplate: `${literal(name)}, measured<br>${values}`,
    })),
  ]
    .filter(Boolean)
    .map((trace) => ({ type: "scatter", hoverinfo: trace.hovertemplate ? "all" : "skip", ...trace }));
}

/** A line at each rule's bound on an axis. */
function boundLines(store, quantities) {
  const line = { color: store.front.colors.neutral, dash: "dash", width: 1.5 };
  return quantities.flatMap(({ bounds = [] }, side) => {
    const [own, other] = side ? "yx" : "xy";
    const across = { [`${other}ref`]: "paper", [`${other}0`]: 0, [`${other}1`]: 1 };
    return bounds.map((at) => ({ type: "line", line, ...across, [`${own}0`]: at, [`${own}1`]: at }));
  });
}

export function pairView(store) {
  const pair = [0, 1];
  const [marker, measuredMark] = [circle(9), diamond()];
  const whiskers = svg("path", { class: "ps-whiskers" });
  const plot = new Plot("The front", store.closing.signal, move);
  const controls = div("ps-controls");
  fill(plot.layer, marker, whiskers, measuredMark);
  // What was last drawn: the two axes, whether each series is on them, and how many rows are in view.
  let drawn;

  function move() {
    if (!plot.ready) return;
    const [{ row }, { across, up, estimated, measured }] = [store, drawn];
    const at = (x, y) => Number.isFinite(x + y) && plot.at(x, y);
    const [x, y] = [across.measured[row], up.measured[row]];
    place(marker, estimated && at(across.values[row], up.values[row]));
    place(measuredMark, measured && at(x, y));
    const wide = [at(across.low[row], y), at(across.high[row], y)];
    const tall = [at(x, up.low[row]), at(x, up.high[row])];
    const visible = measured && [...wide, ...tall].every(Boolean);
    set(whiskers, { d: visible && through(wide) + through(tall) });
  }

  function draw() {
    if (store.isPair || pair.some((axis) => axis >= store.axes.length)) pair.splice(0, 2, 0, 1);
    const [across, up] = pair.map((axis) => store.axes[axis]);
    const rows = rowsInView(store, [across, up]);
    const estimated = Boolean(across.estimated && up.estimated);
    const measured = store.display.measured || !estimated;
    drawn = { across, up, estimated, measured, inView: rows.length };
    plot.draw((width, height) => ({
      traces: traces(store, drawn),
      layout: {
        shapes: boundLines(store, [across, up]),
        xaxis: axisLayout(store, across, rows, width - 70),
        yaxis: axisLayout(store, up, rows, height - 60),
      },
    }));
    const options = store.axes.map(({ title }, axis) => [axis, title]);
    const picker = (label, side) =>
      field(label, select(options, pair[side], (axis) => pickAxis(side, Number(axis))));
    fill(controls, options.length > 2 && [picker("Across", 0), picker("Up", 1)]);
  }

  function pickAxis(side, axis) {
    if (pair[1 - side] === axis) pair[1 - side] = pair[side];
    pair[side] = axis;
    draw();
    controls.querySelectorAll("select")[side].focus();
  }

  function pickNear(event) {
    const { across, up, estimated, measured } = drawn;
    const { left, top } = plot.node.getBoundingClientRect();
    const away = (x, y) => {
      const at = plot.at(x, y);
      const pixels = Math.hypot(at.x + left - event.clientX, at.y + top - event.clientY);
      return at.outside || !(pixels <= CLICK_REACH) ? Infinity : pixels;
    };
    const rows = store.steering === "cutoff" ? store.front.cutoffRows : store.reach;
    const nearest = (series) => lowest(rows, (row) => away(across[series][row], up[series][row]));
    store.choose((estimated ? nearest("estimated") : null) ?? (measured ? nearest("measured") : null));
  }

  /** After a release, a zoom that the marker has left widens to hold it. */
  function settle() {
    if (rowsInView(store, [drawn.across, drawn.up]).length > drawn.inView) draw();
  }

  plot.node.addEventListener("click", pickNear);
  return { node: div("ps-view", controls, plot.node), draw, move, settle };
}
