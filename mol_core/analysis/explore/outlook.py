"""The models and cutoffs that the Explore page needs under some rules and two measures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from mol_core.deciding.decision import Decision, best_in, least_cut
from mol_core.deciding.disclosure import Disclosure
from mol_core.deciding.learn_then_test import Vouching
from mol_core.deciding.refusal import Refusal, refusal
from mol_core.deciding.rules import Quantity
from mol_core.errors import InputError
from mol_core.measures.measure_table import Candidates
from mol_core.record.solving import ExactSolver

# More points than this cannot be told apart on a slider.
CURVE_POINTS = 120
UNSEEN_SHARE = 0.005


class Outlook:
    """If no model can be vouched for, the rules are kept as measured, or else those that can be."""

    def __init__(
        self,
        solver: ExactSolver,
        decision: Decision,
        axes: Sequence[Quantity],
        disclosure: Disclosure,
    ) -> None:
        self.decision, self.axes, self.reader = decision, axes, solver.reader
        self.disclosure = disclosure
        self.vouching = decision.vouching(solver)
        self.everything = self.vouching.everything

    @cached_property
    def refusal(self) -> Refusal | None:
        everywhere = np.ones(len(self.everything), dtype=bool)
        if self.vouching.kept.any():
            return None
        return refusal(self.vouching, everywhere, self.disclosure)

    @cached_property
    def _in_force(self) -> Vouching:
        if self.refusal is None:
            return self.vouching
        if self.refusal.as_measured:
            return self.vouching.as_measured()
        kept = self.vouching.but([])
        for rule in self.decision.rules:
            more = kept.but([*kept.rules, rule])
            kept = more if more.kept.any() else kept
        return kept

    def allows(self, candidates: Candidates) -> np.ndarray:
        return self._in_force.keeps(candidates)

    @cached_property
    def choices(self) -> tuple[Candidates, np.ndarray]:
        """What weights pick among, and its risks."""
        models = self.reader.record.models
        if self._in_force.rules:
            return least_cut(self.reader, self.everything.take(self._in_force.kept))
        return Candidates.uncut(models.offered), models.estimated[models.offered]

    @cached_property
    def best(self) -> list[Candidates]:
        """Per axis, what `best` picks."""
        found = []
        for axis in self.axes:
            found.append(self.choices[0].take(np.arange(1)))
            with suppress(InputError):
                at = best_in(self._in_force, axis, self._in_force.kept)
                found[-1] = self.everything.take(np.array([at]))
        return found

    @cached_property
    def curves(self) -> list[Candidates]:
        """What nothing beats on both axes by estimate: within the rules, and without them."""
        if not self.axes:
            return []
        readings = [self.reader.read(axis, self.everything) for axis in self.axes]
        badness = np.array([it.badness(estimated=True) for it in readings])
        usable = np.isfinite(badness).all(axis=0)
        # Where it can, a point has a measurement to show beside its estimate.
        measured = usable & np.isfinite([it.values() for it in readings]).all(axis=0)
        usable = measured if measured.any() else usable
        among = (usable & self._in_force.kept, usable)
        uncut = np.abs(np.nan_to_num(self.everything.cutoffs, nan=0.5) - 0.5)
        return [self.everything.take(_curve(badness, uncut, np.flatnonzero(it))) for it in among]


def _near_best(badness: np.ndarray) -> np.ndarray:
    return np.asarray(badness <= badness.min() + UNSEEN_SHARE * np.ptp(badness))


def _curve(badness: np.ndarray, tie_break: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The undominated, from the best on the first axis on, thinned to even steps along them."""
    if not len(among):
        return among
    order = among[np.lexsort((tie_break[among], *badness[::-1, among]))]
    second = badness[1, order]
    front = order[second < np.minimum.accumulate(np.r_[np.inf, second[:-1]])]
    # A tail that pays dearly for a gain too small to see would flatten the rest.
    front = front[np.flatnonzero(_near_best(badness[0, front]))[-1] :]
    spans = np.maximum(np.ptp(badness[:, front], axis=1, keepdims=True), 1e-300)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(badness[:, front]) / spans))]
    return np.asarray(front[np.unique(along.searchsorted(np.linspace(0, along[-1], CURVE_POINTS)))])
