// What the plots draw for themselves, in pixels. A point is {x, y}.

import { set, svg } from "../dom.js";

export const circle = (radius) => svg("circle", { class: "ps-marker", r: radius });

export const diamond = () => svg("path", { class: "ps-diamond", d: "M0 -6.5L6.5 0L0 6.5L-6.5 0Z" });

/** A path's `d` through the points. */
export const through = (points) => points.map(({ x, y }, i) => `${i ? "L" : "M"}${x} ${y}`).join("");

/** Moves a mark to a point, and fades it if that is `outside`. Without a point it is hidden. */
export function place(mark, point) {
  const transform = point && `translate(${point.x} ${point.y})`;
  set(mark, { transform, visibility: !point && "hidden", opacity: point.outside && 0.35 });
}

/** Clears a canvas, and sizes it to be sharp on this screen. */
export function penOn(canvas, width, height) {
  set(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}
