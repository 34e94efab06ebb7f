"""Directions, in terms of the encoded columns.

A column with a direction enters a model only through its own curve: a slope and ramps, or a
coefficient per category. No kernel, tree or product sees it. So signs and an order on those few
coefficients hold the direction on every row, in every class of model.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mol_core.learning.features.encoding import Encoder
from mol_core.problem.directions import directions_in
from mol_core.problem.problem import Problem
from mol_core.problem.sought import sought_class


@dataclass(frozen=True, eq=False)
class Monotone:
    """As a `Cone`, but `signs` and `pairs` are of encoded columns."""

    signs: np.ndarray
    pairs: np.ndarray
    contrasts: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        return np.union1d(np.flatnonzero(self.signs), self.pairs)


def monotone_of(problem: Problem, encoder: Encoder) -> Monotone | None:
    signs, pairs = np.zeros(encoder.width), list[tuple[int, int]]()
    for direction in directions_in(problem.asked, problem.columns):
        first = encoder.span(direction.column).start
        categories = encoder.parts[encoder.source[first]].categories
        places = [first + categories.index(cell) for cell in direction.order]
        pairs += pairwise(places[:: direction.sign])
        signs[first] = 0 if places else direction.sign
    if not (pairs or signs.any()):
        return None
    return Monotone(signs, np.array(pairs, dtype=int).reshape(-1, 2), contrasts_of(problem))


def contrasts_of(problem: Problem) -> np.ndarray:
    """(C', C) what rises with the number, or with the chance of the class that is sought."""
    sought, unit = sought_class(problem), np.eye(problem.outputs)
    if problem.outputs == 1:
        return -unit if sought == 0 else unit
    return np.asarray(unit[sought] - np.delete(unit, sought or 0, axis=0))
