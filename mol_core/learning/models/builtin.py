"""A fitted built-in joint class, and its solver rebuilt from what a study stores."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from mol_core.learning.features.design import row_slices
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.batched_loss import BatchedLoss, Chunk
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.quadratic import GramMoments, QuadraticSolver
from mol_core.learning.solvers.solver import Solver, log_ratios
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.support import UNBOUNDED, Support

#: (M, K) weights and their models, from which solves start.
Starts = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class BuiltIn:
    """g(x) = inverse_link(features(x) . coefficients); a model is (P, C) coefficients.

    With sides, g stays within `support`. That is no part of what is solved, and lowers both risks.
    """

    name: str
    encoder: Encoder
    features: FeatureMap
    penalty: float
    support: Support = UNBOUNDED

    def predict(self, models: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
        return self.on_encoded(models, self.encoder.transform(frame))

    def on_encoded(self, models: np.ndarray, encoded: np.ndarray) -> np.ndarray:
        raw = self.features.predict(models, encoded)
        return raw if self.support == UNBOUNDED else np.clip(raw, *self.support, out=raw)

    def solver(self, encoded: np.ndarray, labeling: Labeling, at: Starts, mapper: Mapper) -> Solver:
        """`encoded` has the labeling's rows."""
        weights, models = at
        if labeling.quadratic:
            center = float(labeling.mean_label(weights[0])[0, 0])
            moments = moments_of(self.features, encoded, labeling, center, mapper)
            return QuadraticSolver(moments, labeling.floor, self.penalty, self.features.cone)
        central = models[np.argmin((log_ratios(weights) ** 2).sum(axis=1))].astype(float)
        loss = BatchedLoss(chunks_of(self.features, encoded, labeling, mapper))
        solver = IterativeSolver(loss, labeling.floor, self.penalty, central, self.features.cone)
        solver.remember(weights, models)
        return solver


def moments_of(
    features: FeatureMap,
    encoded: np.ndarray,
    labeling: Labeling,
    center: float,
    mapper: Mapper = map,
) -> GramMoments:
    def of_chunk(rows: slice) -> GramMoments:
        return GramMoments.of(features.transform(encoded[rows]), labeling.take(rows), center)

    total: GramMoments = reduce(add, mapper(of_chunk, row_slices(len(labeling))))
    return total


def chunks_of(
    features: FeatureMap, encoded: np.ndarray, labeling: Labeling, mapper: Mapper = map
) -> list[Chunk]:
    def of_chunk(rows: slice) -> Chunk:
        return features.transform(encoded[rows], np.float32), labeling.take(rows)

    return list(mapper(of_chunk, row_slices(len(labeling))))
