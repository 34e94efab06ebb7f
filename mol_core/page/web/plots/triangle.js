// The weights of three objectives as a triangle, to drag in.

import { div, field, fill, select, set, span } from "../dom.js";
import { brief } from "../format.js";
import { normalized, weightsOf } from "../state/picking.js";
import { circle, place } from "./marks.js";
import { literal, Plot } from "./plot.js";

// Viridis without its two ends, each of which vanishes on one of the backgrounds.
const SHADES = ["#46479a", "#2a788e", "#22a884", "#7ad151", "#e5d419"];
const HEIGHT = Math.sqrt(3) / 2;
// The first objective is at the top, the second on the left and the third on the right.
const position = ([top, , right]) => [right + top / 2, top * HEIGHT];

export function triangleView(store) {
  let colored = 0;
  const marker = circle(8);
  const plot = new Plot("The weights as a triangle", store.closing.signal, move);
  const controls = div("ps-controls");
  fill(set(plot.layer, { class: "ps-layer ps-draggable" }), marker);

  function move() {
    if (!plot.ready) return;
    const { x, y } = plot.at(...position(store.scalarizer.weights));
    place(marker, store.steering !== "cutoff" && { x, y });
  }

  function figure(width) {
    const quantity = store.axes[colored];
    const uncut = store.locks.allowed.map((row) => store.front.modelOf[row]);
    const points = uncut.map((model) => position(weightsOf(store.front, store.scalarizer, model)));
    const sorted = store.front.modelRows.map((row) => quantity.values[row]).sort((a, b) => a - b);
    const basis = quantity.estimated ? "Estimated" : "Measured";
    const outline = { x: [0, 1, 0.5, 0], y: [0, 0, HEIGHT, 0], mode: "lines" };
    const models = {
      x: points.map(([x]) => x),
      y: points.map(([, y]) => y),
      mode: "markers",
      marker: {
        size: 7,
        color: store.locks.allowed.map((row) => quantity.values[row]),
        colorscale: SHADES.map((shade, i) => [i / (SHADES.length - 1), shade]),
        // The far corners would otherwise take up the whole color scale.
        cmin: sorted[Math.floor(0.05 * sorted.length)],
        cmax: sorted[Math.floor(0.9 * sorted.length)],
        colorbar: {
          title: { text: `${basis} ${literal(quantity.unit)}`, side: "right", font: { size: 12 } },
          tickformat: quantity.style === "percent" ? "~%" : "",
          thickness: 8,
          len: 0.7,
          outlinewidth: 0,
        },
      },
    };
    const anchors = [
      { x: 0.5, y: HEIGHT, xanchor: "center", yanchor: "bottom", yshift: 6 },
      { x: 0, y: 0, xanchor: "left", yanchor: "top", yshift: -6 },
      { x: 1, y: 0, xanchor: "right", yanchor: "top", yshift: -6 },
    ];
    const annotations = store.front.objectives.map((objective, k) => ({
      ...anchors[k],
      text: literal(brief(objective, Math.floor(Math.min(width - 90, 360) / 15))),
      showarrow: false,
    }));
    const hidden = { visible: false, fixedrange: true };
    return {
      traces: [{ ...outline, line: { color: store.front.colors.neutral, width: 1 } }, models],
      layout: {
        annotations,
        hovermode: false,
        margin: { l: 4, r: 4, t: 26, b: 26 },
        xaxis: { ...hidden, range: [-0.03, 1.03], constrain: "domain" },
        yaxis: { ...hidden, range: [-0.02, HEIGHT + 0.02], constrain: "domain", scaleanchor: "x" },
      },
    };
  }

  function draw() {
    colored = Math.min(colored, store.axes.length - 1);
    plot.draw(figure);
    const recolor = (axis) => {
      colored = Number(axis);
      plot.draw(figure);
    };
    const options = store.axes.map(({ title }, axis) => [axis, title]);
    const hint = span("ps-hint", "Drag toward a corner to favor it.");
    fill(controls, field("Color by", select(options, colored, recolor)), hint);
  }

  function drag(event) {
    if (!plot.layer.hasPointerCapture(event.pointerId)) return;
    const { x, y } = plot.under(event);
    const [top, right] = [y / HEIGHT, x - y / HEIGHT / 2];
    const weights = [top, 1 - top - right, right].map((weight) => Math.max(0, weight));
    store.weigh({ weights: normalized(weights) });
  }

  set(plot.layer, {
    onpointerdown: (event) => {
      plot.layer.setPointerCapture(event.pointerId);
      if (store.steering === "cutoff") store.steerBy("weights");
      drag(event);
    },
    onpointermove: drag,
    onpointerup: () => store.emit("settle"),
  });
  return { node: div("ps-view", controls, plot.node), draw, move };
}
