// The chosen model's numbers, with estimates and measurements in columns of their own.

import { div, el, fill, fold, hint, key, named, span, write } from "../dom.js";
import { count, interval, shown, steering } from "../format.js";
import { reviewNote } from "./review.js";

function line(store, axis, withEstimate) {
  const [estimated, measured] = [span("ps-estimated"), span("ps-measured")];
  const ends = span("ps-interval");
  const title = div("ps-titled", named(axis, 44), span("ps-unit", axis.unit));
  const cells = [withEstimate && el("td", {}, estimated), el("td", {}, measured, ends)];
  const total = axis.total ? ` of ${count(axis.total)}` : "";

  function update() {
    const { row } = store;
    write(estimated, axis.estimated ? steering(axis, axis.estimated[row]) : "");
    write(measured, shown(axis, axis.measured[row]) + total);
    const vague = Number.isFinite(axis.measured[row]) ? store.front.explained.vague : "";
    write(ends, Number.isFinite(axis.low[row] + axis.high[row]) ? interval(axis, row) : vague);
  }

  return { node: el("tr", {}, el("th", { scope: "row" }, title), cells), update };
}

export function readout(store) {
  const table = el("table", { class: "ps-readout", "aria-label": "Results of the chosen model" });
  const [legend, note] = [hint(), el("p", { class: "ps-note" })];
  const leftOut = el("p", { class: "ps-hint ps-left-out" });
  const heading = (...text) => el("th", { scope: "col" }, ...text);
  let lines = [];

  store.on("axes", () => {
    const estimates = store.axes.some((axis) => axis.estimated);
    lines = store.axes.map((axis) => line(store, axis, estimates));
    const head = [
      heading("This model"),
      estimates && heading(key("estimated"), "Estimated"),
      heading(key("measured"), "Measured", span("ps-interval", "95% interval")),
    ];
    fill(table, el("thead", {}, el("tr", {}, head)), el("tbody", {}, lines.map(({ node }) => node)));
    const { estimate, measurement } = store.front.explained;
    const caveat = store.front.banded && store.axes.every((axis) => axis.power)
      ? "The intervals hold for all models at once."
      : "Each interval is for one model, and does not allow for having picked it.";
    write(legend, [estimates && estimate, measurement, caveat].filter(Boolean).join(" "));
    write(leftOut, [...new Set(store.axes.map((axis) => axis.leftOut))].filter(Boolean).join(" "));
  });
  store.on("axes choice", () => {
    lines.forEach(({ update }) => update());
    write(note, store.note);
  });
  const meaning = fold("ps-hint", "What these numbers are", legend);
  return el("section", { class: "ps-card" }, table, reviewNote(store), note, leftOut, meaning);
}
