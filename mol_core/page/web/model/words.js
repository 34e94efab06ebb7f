// The words that move the chosen model most, toward each class or each direction.

import { div, el, field, fill, hint, select, set, write } from "../dom.js";

export function wordView(store) {
  let lines = [];
  const lists = div("ps-words");
  const columns = store.front.words.map(({ column }, at) => [at, column]);
  const picker = select(columns, 0, draw);

  function move() {
    const { words, top, pull } = store.front.words[picker.value];
    top[store.model]?.forEach((own, side) => {
      own.forEach((word, at) => {
        const percent = pull[store.model][side][at];
        write(set(lines[side][at], { style: `--pull:${percent}%`, hidden: !percent }), words[word]);
      });
    });
  }

  function draw() {
    const { sides, top } = store.front.words[picker.value];
    lines = top[0].map((own) => own.map(() => el("li", { dir: "auto" })));
    const list = (name, side) => [el("h3", { title: name }, name), el("ol", {}, lines[side])];
    fill(lists, sides.map((name, side) => el("div", {}, list(name, side))));
    move();
  }

  draw();
  store.on("choice", move);
  const controls = columns.length > 1 && div("ps-controls", field("In", picker));
  return div("ps-view", controls, lists, hint(store.front.explained.words));
}
