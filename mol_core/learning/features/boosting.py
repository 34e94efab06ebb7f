"""Gradient boosting under any of our losses, stopped on held-out rows. LightGBM grows the trees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import lightgbm
import numpy as np

from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import LogDivergence

# Rounds without a gain after which boosting stops.
PATIENCE = 12
EARLY_ROUNDS = 2 * PATIENCE
# A gain below this share of the risk is not worth its trees.
SMALL_GAIN = 1e-3
# One leaf moves a logit or a log mean by at most this much, before the learning rate.
LARGEST_STEP = 3.0
# A column's bins fit in a byte.
MOST_BINS = 255
FEW_CLASSES = 3
# Every split tries every bin, so on few rows finer bins cost more than they find.
ROWS_PER_BIN = 64
FEWEST_BINS = 63
TREE = r"\nTree=.*(?:\n.+)+"


@dataclass(frozen=True)
class Growth:
    rounds: int
    rate: float
    leaves: int
    leaf_rows: int
    column_share: float = 1.0
    #: Boosting stops unless its first `EARLY_ROUNDS` have removed this share of the risk.
    early_gain: float = 0.0


@dataclass(frozen=True, eq=False)
class Boosted:
    """One booster per split. Their outputs are in units of `unit`, and add to the start.

    `raw` (n, C) has each row's prediction by the booster that held it out, if one did.
    """

    boosters: tuple[lightgbm.Booster, ...]
    rounds: int
    unit: float
    raw: np.ndarray

    def predict(self, encoded: np.ndarray) -> np.ndarray:
        if not self.rounds:
            return np.zeros((len(encoded), self.raw.shape[1]))
        outputs = [
            booster.predict(encoded, num_iteration=self.rounds, raw_score=True, num_threads=1)
            for booster in self.boosters
        ]
        return np.asarray(np.mean(outputs, axis=0).reshape(len(encoded), -1) * self.unit)

    def gains(self, width: int) -> np.ndarray:
        """(width,) how much of the loss the splits on each column removed."""
        if not self.rounds:
            return np.zeros(width)
        gains = [booster.feature_importance("gain", self.rounds) for booster in self.boosters]
        return np.asarray(np.mean(gains, axis=0))

    def trees(self) -> list[dict[str, str]]:
        """The first booster's trees, by round and then by output, in LightGBM's text format."""
        text = self.boosters[0].model_to_string(self.rounds) if self.rounds else ""
        return [dict(re.findall(r"(\w+)=(.*)", tree)) for tree in re.findall(TREE, text)]


def rows_per_tree(rows: int, outputs: int) -> int:
    """How many rows a tree's size should suit. With many classes, few rows concern any one."""
    return rows * FEW_CLASSES // max(outputs, FEW_CLASSES)


def bins_for(rows: int) -> int:
    return int(np.clip(rows // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS))


def binned(encoded: np.ndarray, bins: int) -> lightgbm.Dataset | None:
    """None if there is nothing to split."""
    if not np.ptp(encoded, axis=0).any():
        return None
    settings = {
        "max_bin": bins,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "use_missing": False,
        # Bundled sparse columns can overwrite each other's bins, and trees then learn from rows
        # that differ from those they predict.
        "enable_bundle": False,
        "num_threads": 1,
        "verbosity": -1,
    }
    return lightgbm.Dataset(encoded, np.zeros(len(encoded)), params=settings).construct()


def boost(
    data: lightgbm.Dataset | None,
    labeling: Labeling,
    weights: np.ndarray,
    start: np.ndarray,
    held: Sequence[np.ndarray],
    growth: Growth,
    seed: int,
) -> Boosted:
    """Lower the weighted sum from the (n, C) raw predictions `start`.

    One booster grows for each mask in `held`, in step. It sees those rows with no gradient, so
    that the columns are binned once and the held-out predictions come for free.
    """
    link, outputs = labeling.losses[0].link, start.shape[1]
    merged = labeling.merged(weights)
    # LightGBM takes float32 anyway. Other losses cancel digits, or divide by a chance.
    dtype = np.float32 if all(isinstance(own, LogDivergence) for own in merged.losses) else float
    masses = np.ascontiguousarray(merged.mass.T[..., None], dtype)
    labels = np.ascontiguousarray(merged.label.swapaxes(0, 1), dtype)

    def derivatives(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if merged.quadratic:
            curvature = 2 * merged.mass
            return curvature * (raw - merged.label[:, 0]), curvature
        mean = link.mean(raw.astype(dtype, copy=False))
        terms = [
            (mass * loss.gain(mean) * (mean - label), mass * loss.information(mean))
            for loss, mass, label in zip(merged.losses, masses, labels, strict=True)
        ]
        gradients, curvatures = zip(*terms, strict=True)
        return reduce(add, gradients), reduce(add, curvatures)

    # In these units nothing depends on the scale of the labels or of the masses.
    gradient, curvature = derivatives(start)
    size, unit = curvature.mean(), 1.0
    if not link.bounded:
        training = ~held[0]
        unit = float(np.sqrt((gradient[training] ** 2).mean()) / size)
    if not unit * size > 0 or data is None:
        return Boosted((), 0, 1.0, start)

    settings = _settings(growth, outputs, seed, capped=link.bounded)
    boosters = tuple(lightgbm.Booster(settings, data) for _ in held)
    held_once = np.any(held, axis=0)
    validation, validation_rows = labeling.take(held_once), np.flatnonzero(held_once)
    noise = weights @ (labeling.floor * validation.mass.sum(axis=0))
    raw, best = start.copy(), Boosted(boosters, 0, unit, start)

    def objective(
        shown: np.ndarray, keep: np.ndarray, scores: np.ndarray, _: object
    ) -> tuple[np.ndarray, np.ndarray]:
        own = start + unit * scores.reshape(start.shape)
        np.copyto(raw, own, where=shown)
        gradient, curvature = derivatives(own)
        gradient *= keep / unit
        return gradient.reshape(scores.shape), (curvature * keep).reshape(scores.shape)

    objectives = [
        partial(objective, (m | ~held_once)[:, None], (~m[:, None] / size).astype(dtype))
        for m in held
    ]
    losses: list[float] = []
    for done in range(growth.rounds + 1):
        stuck = [
            booster.update(fobj=own) for booster, own in zip(boosters, objectives, strict=True)
        ]
        losses.append(
            float(validation.distances(raw[validation_rows, :, None])[0] @ weights + noise)
        )
        if losses[-1] < min(losses[:-1], default=np.inf):
            best = Boosted(boosters, done, unit, raw.copy())
        earlier = min(losses[:-PATIENCE], default=np.inf)
        behind = done == EARLY_ROUNDS and min(losses) > losses[0] * (1 - growth.early_gain)
        if all(stuck) or behind or min(losses) > earlier * (1 - SMALL_GAIN):
            break
    for booster in boosters:
        booster.free_dataset()
    return best


def _settings(growth: Growth, outputs: int, seed: int, *, capped: bool) -> dict[str, object]:
    return {
        "objective": "none",
        "num_class": outputs,
        "learning_rate": growth.rate,
        "num_leaves": growth.leaves,
        "min_data_in_leaf": growth.leaf_rows,
        "min_sum_hessian_in_leaf": 0.5,
        "feature_fraction_bynode": growth.column_share,
        "lambda_l2": 1.0,
        "max_delta_step": LARGEST_STEP if capped else 0.0,
        "force_row_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
