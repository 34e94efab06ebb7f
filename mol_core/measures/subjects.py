"""What a measure is taken on: one group's rows, with their labels, weights and cases."""

from dataclasses import dataclass, replace

import numpy as np

from mol_core.learning.distributions import Distributions
from mol_core.measures.intervals import Cases
from mol_core.problem.divergences import Divergence


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each row's distribution of a number, which is at most `highest`."""

    distributions: Distributions
    highest: float

    def expected(self, predicted: np.ndarray) -> list[np.ndarray]:
        """The excess, the shortfall and the chance to be covered, of (n, M) predictions."""
        error = predicted - self.distributions.mean[:, None]
        excess, covered = self.distributions.expected(np.arange(len(error)), error)
        return [excess, excess - error, np.where(predicted >= self.highest, 1.0, covered)]


@dataclass(frozen=True, eq=False)
class Subject:
    """`rows` (n,) are positions in a `RowSet`, and `label` their number or class index.

    For an estimate, a classifier's `label` is (n, classes) chances, and a number has a `forecast`.
    """

    rows: np.ndarray
    label: np.ndarray
    cases: Cases
    loss: Divergence
    positive_class: int | None = None
    forecast: Forecast | None = None

    @property
    def ones(self) -> np.ndarray:
        return np.ones((len(self.rows), 1))

    def is_class(self, index: np.ndarray) -> np.ndarray:
        """Whether, or how likely, each row is of the classes at `index`: (n, M) or (1, M)."""
        if self.label.ndim == 1:
            return np.asarray(self.label[:, None] == index)
        return np.take_along_axis(self.label, index.astype(np.intp), axis=1)

    @property
    def is_positive(self) -> np.ndarray:
        return self.is_class(np.array([[self.positive_class]]))[:, 0]

    def among(self, kept: np.ndarray) -> "Subject":
        cases = self.cases.among(kept)
        return replace(self, rows=self.rows[kept], label=self.label[kept], cases=cases)

    def with_units(self, unit: np.ndarray) -> "Subject":
        """`unit` has an entry for each row of the `RowSet`."""
        return replace(self, cases=replace(self.cases, unit=unit[self.rows]))
