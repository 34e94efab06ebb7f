// The chosen model's numbers, with estimates and measurements in columns of their own.

import { el, fill, named, write } from "../dom.js";
import { count, shown, steering } from "../format.js";

export function readout(store) {
  const table = el("table", { class: "ps-readout", "aria-label": "Results of the chosen model" });
  const legend = el("p", { class: "ps-hint" });
  const note = el("p", { class: "ps-note" });
  let cells = [];

  function update() {
    const { row } = store;
    store.axes.forEach((it, axis) => {
      const [estimated, measured, interval] = cells[axis];
      const ends = [it.low[row], it.high[row]].map((end) => shown(it, end));
      write(estimated, it.estimated ? steering(it, it.estimated[row]) : "");
      write(measured, shown(it, it.measured[row]) + (it.total ? ` of ${count(it.total)}` : ""));
      const vague = Number.isFinite(it.measured[row]) ? store.front.explained.vague : "";
      write(interval, Number.isFinite(it.low[row] + it.high[row]) ? ends.join(" to ") : vague);
    });
    write(note, store.note);
  }

  store.on("axes", () => {
    const estimates = store.axes.some((it) => it.estimated);
    const cell = (kind) => el("span", { class: `ps-${kind}` });
    cells = store.axes.map(() => ["estimated", "measured", "interval"].map(cell));
    const heading = (kind, ...text) =>
      el("th", { scope: "col" }, el("i", { class: `ps-key ps-key-${kind}` }), ...text);
    const rows = store.axes.map((it, axis) => {
      const [estimated, measured, interval] = cells[axis];
      const unit = el("span", { class: "ps-unit" }, it.unit);
      return el(
        "tr",
        {},
        el("th", { scope: "row" }, el("div", { class: "ps-titled" }, named(it, 44), unit)),
        estimates && el("td", {}, estimated),
        el("td", {}, measured, interval),
      );
    });
    const head = el(
      "tr",
      {},
      el("th", { scope: "col" }, "This model"),
      estimates && heading("estimated", "Estimated"),
      heading("measured", "Measured", el("span", { class: "ps-interval" }, "95% interval")),
    );
    fill(table, el("thead", {}, head), el("tbody", {}, rows));
    const { estimate, measurement } = store.front.explained;
    const interval = store.axes.every((it) => it.power)
      ? "The intervals hold for all models at once."
      : "Each interval is for one model, and does not allow for having picked it.";
    write(legend, [estimates && estimate, measurement, interval].filter(Boolean).join(" "));
    update();
  });
  store.on("choice", update);
  return el("section", { class: "ps-card" }, table, note, legend);
}
