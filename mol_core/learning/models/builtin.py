"""A fitted built-in joint class, and its solver rebuilt from what a study stores."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from mol_core.learning.features.design import chunks
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.batched_loss import Passes, Piece
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.quadratic import Moments, QuadraticSolver
from mol_core.learning.solvers.solver import Solver, log_ratios
from mol_core.problem.pool import Mapper


@dataclass(frozen=True, eq=False)
class BuiltIn:
    """g(x) = inverse_link(features(x) . coefficients); a model is (P, C) coefficients."""

    name: str
    features: FeatureMap
    penalty: float

    def predict_frame(
        self, models: np.ndarray, frame: pd.DataFrame, encoder: Encoder
    ) -> np.ndarray:
        """(n, C, M) raw predictions on a clean frame."""
        return self.features.predict(models, encoder.transform(frame))

    def solver(
        self,
        encoded: np.ndarray,
        labeling: Labeling,
        weights: np.ndarray,
        models: np.ndarray,
        mapper: Mapper,
    ) -> Solver:
        """`encoded` has the labeling's rows. Solves start from the `models` of these `weights`."""
        if labeling.quadratic:
            center = float(labeling.mean_label(weights[0])[0, 0])
            moments = moments_of(self.features, encoded, labeling, center, mapper)
            return QuadraticSolver(moments, labeling.floor, self.penalty)
        central = models[np.argmin((log_ratios(weights) ** 2).sum(axis=1))].astype(float)
        passes = Passes(pieces_of(self.features, encoded, labeling, mapper))
        solver = IterativeSolver(passes, labeling.floor, self.penalty, central)
        solver.remember(weights, models)
        return solver


def moments_of(
    features: FeatureMap,
    encoded: np.ndarray,
    labeling: Labeling,
    center: float,
    mapper: Mapper = map,
) -> Moments:
    def of_chunk(rows: slice) -> Moments:
        return Moments.of(features.transform(encoded[rows]), labeling.take(rows), center)

    total: Moments = reduce(add, mapper(of_chunk, chunks(len(labeling))))
    return total


def pieces_of(
    features: FeatureMap, encoded: np.ndarray, labeling: Labeling, mapper: Mapper = map
) -> list[Piece]:
    def of_chunk(rows: slice) -> Piece:
        return features.transform(encoded[rows], np.float32), labeling.take(rows)

    return list(mapper(of_chunk, chunks(len(labeling))))
