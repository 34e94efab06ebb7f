// The chosen model's mean prediction along one feature, against each objective's teacher, or with
// sides among the labeled rows.

import { div, field, fill, hint, keyed, named, select, set, svg } from "../dom.js";
import { amongPeers, shortened } from "../format.js";
import { through } from "../plots/marks.js";
import { literal, Plot } from "../plots/plot.js";
import { spanOf } from "../state/front.js";
import { Cloud } from "./cloud.js";

export function curveView(store) {
  let curves = store.front.curves;
  const line = svg("path", { class: "ps-response" });
  const plot = new Plot("The model's predictions along a feature", store.closing.signal, place);
  const keys = div("ps-legend");
  const cloud = curves.cloud && new Cloud();
  fill(plot.layer, cloud?.paths, line);

  function place() {
    if (plot.ready) cloud?.place(plot);
    move();
  }

  function move() {
    const means = curves.models[store.model];
    if (!plot.ready || !means) return;
    cloud?.color(store.model);
    const points = means.flatMap((mean, bin) => (mean === null ? [] : plot.at(curves.at[bin], mean)));
    // Categories have no order, so each gets a level of its own instead of a line through all.
    const level = ({ x, y }) => `M${x - 9} ${y}h18`;
    set(line, { d: curves.labels ? points.map(level).join("") : through(points) });
  }

  function figure() {
    const { at, labels, teachers, models, feature, dates } = curves;
    const heights = [...models, ...teachers.map(({ means }) => means), cloud?.up];
    const [least, most] = spanOf(heights.flat());
    const margin = 0.05 * (most - least || 1);
    const traces = teachers.map(({ title, color, dash, means }) => ({
      x: at,
      y: means,
      mode: labels ? "markers" : "lines",
      connectgaps: true,
      line: { color, dash, width: 1.8 },
      marker: { color, size: 8 },
      hovertemplate: `${literal(title)}: %{y:.3~r}<extra></extra>`,
    }));
    const ticks = labels && {
      tickvals: at,
      ticktext: labels.map((label) => literal(shortened(label, 14))),
      range: [-0.5, at.length - 0.5],
    };
    // The dots and the curve are on the layer, so Plotly has to be told how far they reach.
    const reach = [at[0], at.at(-1), ...(cloud?.across ?? [])];
    traces.push({ x: reach, y: reach.map(() => least), mode: "markers", opacity: 0, hoverinfo: "skip" });
    const title = (text) => ({ text: literal(shortened(text, 40)), standoff: 8, font: { size: 13 } });
    return {
      traces,
      layout: {
        dragmode: false,
        margin: { l: 46, r: 8, t: 10, b: 44 },
        xaxis: { title: title(feature), type: dates ? "date" : "linear", ...ticks },
        yaxis: { title: title(curves.output), range: [least - margin, most + margin] },
      },
    };
  }

  function draw() {
    cloud?.load(curves.cloud);
    plot.draw(figure);
    const teachers = amongPeers(curves.teachers).map((teacher) => named(teacher, 30));
    fill(keys, keyed("model", "This model"), teachers, cloud?.keys);
  }

  async function fetch(feature) {
    set(picker, { "aria-busy": "true" });
    const reply = await store.server.ask("curves", { feature });
    set(picker, { "aria-busy": null });
    if (reply?.curves.feature !== picker.value) return;
    curves = reply.curves;
    draw();
  }

  const features = store.front.features.map((name) => [name, name]);
  const picker = select(features, curves.feature, fetch);
  store.on("front", () => {
    if (curves === store.front.curves) return;
    if (picker.value === store.front.curves.feature) curves = store.front.curves;
    else fetch(picker.value);
    draw();
  });
  store.on("display", draw);
  store.on("choice", move);
  const sentences = [
    "Mean predictions.",
    curves.teachers.length > 0 &&
      `In color: each objective’s ${curves.taught ? "teacher, which serves it alone" : "labels"}.`,
    cloud && "Dots are labeled rows, each colored by its own held-out prediction.",
  ];
  const controls = features.length > 1 && div("ps-controls", field("Along", picker));
  return div("ps-view", controls, plot.node, keys, hint(sentences.filter(Boolean).join(" ")));
}
