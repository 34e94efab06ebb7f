"""What learning needs of a joint class, and what it gets from one set of training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np
import pandas as pd

from mol_core.learning.features.encoding import Encoder
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.solver import Solver

if TYPE_CHECKING:
    from mol_core.learning.teachers.teacher import Teachers


class Joint(Protocol):
    """A joint class with its features and penalty fixed, so that only the model is left open."""

    @property
    def name(self) -> str: ...

    @property
    def encoder(self) -> Encoder: ...

    def predict(self, models: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
        """(n, C, M) raw predictions on a clean frame."""


#: From M weights to models.
Solve = Callable[[np.ndarray], np.ndarray]
#: Waits for the rival of the split that goes first. None in that split.
Leader = Callable[[], Joint] | None


class JointClass(Protocol):
    #: Whether it runs jobs of its own, so that the splits must take turns.
    parallel: ClassVar[bool]
    #: Whether a model is an array. Of any other, a study keeps the predictions.
    models_are_arrays: ClassVar[bool]

    def check(self) -> None:
        """Refuse what cannot work, before anything is learned."""

    def fit(self, labeling: Labeling, *, noisy: bool) -> tuple[Joint, Solver]:
        """`noisy` says that the labels are the true ones."""

    def rivals(self, labeling: Labeling, leader: Leader) -> tuple[Joint, Solve]:
        """On true labels, to M models of each class that might be the best."""


@dataclass(frozen=True, eq=False)
class ParetoSet:
    """(M, ...) solved models, and what they were solved on. Supervised ones have no teachers."""

    teachers: "Teachers | None"
    labeling: Labeling
    joint: Joint
    models: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """The same before any weights are solved."""

    teachers: "Teachers | None"
    labeling: Labeling
    joint: Joint
    solver: Solver

    def at(self, weights: np.ndarray) -> ParetoSet:
        return ParetoSet(self.teachers, self.labeling, self.joint, self.solver.fit(weights))
