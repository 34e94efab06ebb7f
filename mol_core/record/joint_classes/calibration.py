"""A rising map from a classifier's scores, which hold its trade-off, to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from mol_core.record.record import Record


@dataclass(frozen=True, eq=False)
class Calibration:
    """A raw prediction's `line` is `slope` * raw + `intercepts` (C,).

    Of two classes, a `bend` (2, knots) may then take that to the log odds, from knot to knot.
    """

    slope: float
    intercepts: np.ndarray
    bend: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))

    def __bool__(self) -> bool:
        """Whether it changes anything."""
        return bool(self.slope != 1 or self.intercepts.any() or self.bend.size)

    def line(self, raw: np.ndarray) -> np.ndarray:
        """Of (n, C, ...)."""
        return self.slope * raw + self.intercepts.reshape(-1, *[1] * (raw.ndim - 2))

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return np.interp(self.line(raw), *self.bend) if self.bend.size else self.line(raw)

    @property
    def straight(self) -> "Calibration":
        return Calibration(self.slope, self.intercepts)

    def then(self, last: "Calibration") -> "Calibration":
        """Followed by a straight one."""
        if self.bend.size:
            return replace(self, bend=np.array([self.bend[0], last(self.bend[1:].T)[:, 0]]))
        return Calibration(self.slope * last.slope, last(self.intercepts[None])[0])

    def probability(self, score: float) -> float:
        """Of the second of two classes."""
        return special.expit(self(special.logit([[score]]))).item() if self else score

    def score(self, probability: float) -> float:
        """The inverse of that."""
        logit = special.logit(probability)
        line = np.interp(logit, *self.bend[::-1]) if self.bend.size else logit
        return float(special.expit((line - self.intercepts[0]) / self.slope))


UNCHANGED = Calibration(1.0, np.zeros(1))


def calibrated(calibrations: Sequence[Calibration], raw: np.ndarray) -> np.ndarray:
    """Of (n, C, M), each model by its own."""
    pairs = zip(calibrations, np.moveaxis(raw, 2, 0), strict=True)
    return np.stack([calibration(own) for calibration, own in pairs], axis=2)


def score_note(record: Record) -> str | None:
    """Why a classifier's scores cannot be made probabilities, if they cannot."""
    objectives = record.objectives
    if record.summary.classes and len({objective.target for objective in objectives}) > 1:
        return "This model's scores are a compromise between targets, not a probability of any one."
    if not any(objective.by_class for objective in objectives):
        return None
    problem = record.problem
    counted = np.zeros((len(problem.tasks), len(problem.classes)))
    for k, t in enumerate(problem.task_of):
        counted[t] += 1 if (costs := problem.costs(k)) is None else costs
    if counted.all():
        return None
    return (
        "This model's scores are not probabilities: some class is in no objective. Use its "
        "predicted class, or its scores to rank."
    )
