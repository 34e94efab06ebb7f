// The chosen model's measured confusion counts.

import { div, el, hint, set, write } from "../dom.js";
import { count } from "../format.js";

function matrix({ title, classes }, titled) {
  const cells = classes.map(() => classes.map(() => el("td")));
  const name = (text, scope) => el("th", { scope, title: text }, el("span", {}, text));
  const node = el(
    "table",
    { class: "ps-confusion", "data-many": classes.length > 3 },
    titled && el("caption", {}, title),
    el("tr", {}, el("td"), el("th", { colspan: classes.length, scope: "colgroup" }, "Model says")),
    el("tr", {}, el("th", {}, "Really"), classes.map((said) => name(said, "col"))),
    classes.map((really, truth) => el("tr", {}, name(really, "row"), cells[truth])),
  );
  return { node, cells };
}

export function confusionView(store) {
  const tables = store.front.confusion.map((table, _, all) => matrix(table, all.length > 1));
  store.on("choice", () => {
    store.front.confusion.forEach(({ counts }, table) => {
      counts[store.row].forEach((predicted, truth) => {
        const total = predicted.reduce((sum, cases) => sum + cases, 0) || 1;
        predicted.forEach((cases, guess) => {
          const cell = tables[table].cells[truth][guess];
          const style = `--share:${Math.round((50 * cases) / total)}%`;
          write(set(cell, { style, "data-right": truth === guess }), count(cases));
        });
      });
    });
  });
  const matrices = div("ps-matrices", tables.map(({ node }) => node));
  return div("ps-view", matrices, hint("Measured: labeled cases that the model had not seen."));
}
