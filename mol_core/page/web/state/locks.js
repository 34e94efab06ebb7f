// Locks and brushes, which rule models out by the values that steer.

// The server rounds values to this many digits. A bound is rounded alike, or a model that was
// solved right up to a limit could seem to be past it.
const DIGITS = 7;
const rounded = (bound) => Number(bound.toPrecision(DIGITS));

export class Locks {
  #bounds;

  /** Each of `list` is {kind, measure, axis, from, to}. It rules nothing out without its sheet. */
  constructor(front, list) {
    Object.assign(this, { front, list, measures: list.map((lock) => lock.measure) });
    this.#bounds = list.map((lock) => ({ ...lock, from: rounded(lock.from), to: rounded(lock.to) }));
    // The rows that the weights choose from, and those on the curve of two measures.
    this.allowed = front.choices.filter((row) => this.contain(row));
    this.path = (front.paths[0] ?? []).filter((row) => this.contain(row));
  }

  contain(row) {
    return this.#bounds.every(({ measure, axis, from, to }) => {
      const value = this.front.sheets[measure]?.[axis].values[row];
      return value === undefined || (value >= from && value <= to);
    });
  }

  find(kind, measure, axis) {
    const here = (lock) => lock.kind === kind && lock.measure === measure && lock.axis === axis;
    return this.list.find(here);
  }
}
