// The words that move the chosen model most, toward each class or each direction.

import { el, field, fill, select, set, write } from "../dom.js";

export function wordView(store) {
  let column = 0;
  let lines = [];
  const lists = el("div", { class: "ps-words" });

  function move() {
    const { words, top, pull } = store.front.words[column];
    const model = store.front.modelOf[store.row];
    top[model]?.forEach((own, side) => {
      own.forEach((word, at) => {
        const percent = pull[model][side][at];
        write(set(lines[side][at], { style: `--pull:${percent}%`, hidden: !percent }), words[word]);
      });
    });
  }

  function draw(at) {
    column = Number(at);
    const { sides, top } = store.front.words[column];
    lines = top[0].map((own) => own.map(() => el("li", { dir: "auto" })));
    const list = (name, side) => el("div", {}, el("h3", { title: name }, name), el("ol", {}, lines[side]));
    fill(lists, sides.map(list));
  }

  function pick(at) {
    draw(at);
    move();
  }

  const columns = store.front.words.map((it, at) => [at, it.column]);
  draw(0);
  store.on("choice", move);
  return el(
    "div",
    { class: "ps-view" },
    columns.length > 1 && el("div", { class: "ps-controls" }, field("In", select(columns, 0, pick))),
    lists,
    el("p", { class: "ps-hint" }, store.front.explained.words),
  );
}
