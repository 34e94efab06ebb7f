// The chosen model's measured confusion: a matrix, or for many classes a line each.

import { div, el, fill, hint, set, write } from "../dom.js";
import { count } from "../format.js";

const name = (text, scope) => el("th", { scope, title: text }, el("span", {}, text));

/** If any row reviews, that is the last column. */
function matrix({ title, classes, counts }, titled) {
  const actions = counts[0][0].map((_, at) => classes[at] ?? "(review)");
  const cells = classes.map(() => actions.map(() => el("td")));
  const node = el(
    "table",
    { class: "ps-confusion", "data-many": actions.length > 3 },
    titled && el("caption", {}, title),
    el("tr", {}, el("td"), el("th", { colspan: actions.length, scope: "colgroup" }, "Model says")),
    el("tr", {}, el("th", {}, "Really"), actions.map((said) => name(said, "col"))),
    classes.map((really, truth) => el("tr", {}, name(really, "row"), cells[truth])),
  );

  function update(row) {
    counts[row].forEach((predicted, truth) => {
      const total = predicted.reduce((sum, cases) => sum + cases, 0) || 1;
      predicted.forEach((cases, guess) => {
        const style = `--share:${Math.round((50 * cases) / total)}%`;
        const kind = { "data-right": truth === guess, "data-review": guess === classes.length };
        write(set(cells[truth][guess], { style, ...kind }), count(cases));
      });
    });
  }

  return { node, update };
}

/** `Arrays._mistaken` in mol_core/page/arrays.py has the form. */
function list({ order, cases, rows }, { classes }) {
  const lines = order.map(() => [el("td"), el("td"), el("td")]);
  const head = ["Really", "Right", "Review", "Taken for"].map((text) => name(text, "col"));
  const body = order.map((truth, at) => el("tr", {}, name(classes[truth], "row"), lines[at]));
  const node = div("ps-mistaken", el("table", {}, el("tr", {}, head), body));

  function update(row) {
    node.hidden = !rows[row];
    rows[row]?.forEach(([right, reviewed, ...guesses], at) => {
      const others = guesses.map(([guess, times]) => `${classes[guess]} (${count(times)})`);
      const texts = [`${count(right)} of ${count(cases[at])}`, count(reviewed), others.join(", ")];
      texts.forEach((text, cell) => write(lines[at][cell], text));
    });
  }

  return { node, update };
}

export function confusionView(store) {
  const holder = div("ps-matrices");
  let tables = [];
  store.on("front", () => {
    const { confusion, mistaken, vocabulary } = store.front;
    tables = confusion.map((table) => matrix(table, confusion.length > 1));
    if (mistaken) tables.push(list(mistaken, vocabulary));
    fill(holder, tables.map(({ node }) => node));
  });
  store.on("front choice", () => tables.forEach(({ update }) => update(store.row)));
  return div("ps-view", holder, hint("Measured: labeled cases that the model had not seen."));
}
