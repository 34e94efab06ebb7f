"""The candidates that the Explore page needs under some rules and two measures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from mol_core.deciding.disclosure import Disclosure
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.refusal import Wording, refusal
from mol_core.deciding.search import best_in, least_cut
from mol_core.errors import InputError
from mol_core.measures.policies import Candidate, Candidates
from mol_core.measures.quantity import Quantity

# More points than this cannot be told apart on a slider.
CURVE_POINTS = 120
UNSEEN_SHARE = 0.005
# The interval of fewer cases would fill the plot.
FEWEST_DECIDED = 20


class Outlook:
    """If no model can be vouched for, the rules are kept as measured, or else those that can be."""

    def __init__(
        self,
        test: LearnThenTest,
        axes: Sequence[Quantity],
        disclosure: Disclosure,
        worded: Wording | None = None,
    ) -> None:
        self.test, self.axes, self.everything = test, axes, test.everything
        everywhere = np.ones(len(self.everything), dtype=bool)
        # Under a new rule, the page goes to the best on the second axis.
        aimed = test.toward(axes[1]) if axes and test.kept.any() else test
        self.refusal = None if aimed.kept.any() else refusal(aimed, everywhere, disclosure, worded)

    @cached_property
    def in_force(self) -> LearnThenTest:
        if self.test.kept.any():
            return self.test
        if (measured := self.test.as_measured()).kept.any():
            return measured
        kept = self.test.but([])
        for rule in self.test.rules:
            more = kept.but([*kept.rules, rule])
            kept = more if more.kept.any() else kept
        return kept

    @cached_property
    def choices(self) -> tuple[Candidates, np.ndarray]:
        """What weights pick among, and its risks."""
        evaluator, models = self.test.evaluator, self.test.evaluator.record.models
        if self.in_force.rules:
            return least_cut(evaluator, self.everything.take(self.in_force.kept))
        return Candidates.product(models.offered), models.estimated[models.offered]

    @cached_property
    def best(self) -> list[Candidate]:
        """Per axis, what `best` picks."""
        found = [self.choices[0][0]] * len(self.axes)
        for at, axis in enumerate(self.axes):
            with suppress(InputError):
                kept = self.in_force.toward(axis).kept
                found[at] = best_in(self.in_force, axis, kept if kept.any() else self.in_force.kept)
        return found

    @cached_property
    def curves(self) -> list[Candidates]:
        """What nothing beats on both axes by estimate: within the rules, and without them."""
        if not self.axes:
            return []
        tables = [self.test.evaluator.table(axis, self.everything) for axis in self.axes]
        badness = np.array([table.badness(estimated=True) for table in tables])
        usable = np.isfinite(badness).all(axis=0)
        # Where it can, a point has a measurement to show beside its estimate.
        measured = usable & np.isfinite([table.values() for table in tables]).all(axis=0)
        if self.everything.reviews:
            measured &= np.all(
                [own.measured.units.max(axis=0) >= FEWEST_DECIDED for own in tables], 0
            )
        usable = measured if measured.any() else usable
        shifts, among = self.everything.departures, (usable & self.in_force.kept, usable)
        return [self.everything.take(_curve(badness, shifts, np.flatnonzero(own))) for own in among]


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
