"""The `auto` teacher: candidates stacked, and so calibrated, on held-out raw predictions."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy import optimize

from mol_core.learning.features.blocks import relevance_from
from mol_core.learning.features.design import row_slices
from mol_core.learning.features.history import History
from mol_core.learning.models.given import Given
from mol_core.learning.teachers import smooth, trees
from mol_core.learning.teachers.data import BaseLearner, Predict, TeacherData
from mol_core.problem.limits import MANY_CLASSES
from mol_core.problem.links import Link

# Held-out losses tell candidates apart from this many units on, or fewer units of this many rows.
UNITS_TO_BLEND = 12
ROWS_TO_BLEND = 100
# Labels per encoded column before trees' gains say more about relevance than about noise.
ROWS_PER_GAIN = 10
# Labels per encoded column from which a task's own slopes gain nothing from the others'.
ROWS_TO_STAND_ALONE = 50
# Prior spreads: of each share around an even split, and of their sum around 1.
SHARE_SPREAD = 0.25
SUM_SPREAD = 0.15
# A candidate with a smaller share is not worth the time of its predictions.
SMALL_SHARE = 0.03
# The blend has been fitted to the held-out rows, and must beat a linear candidate by this many
# units of deviance to count as better.
OPTIMISM = 1.0


@dataclass(frozen=True, eq=False)
class Blend:
    """intercept + sum of share * candidate, on the raw scale and clipped to `reach`.

    The candidates learned what a `history` or a given model leaves, if there is one.
    """

    shares: dict[str, float]
    candidates: tuple[Predict, ...]
    intercept: np.ndarray
    link: Link
    reach: tuple[float, float]
    history: History | Given | None = None

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        raw = self.combine([predict(encoded, task) for predict in self.candidates])
        return raw + self.history(encoded) if self.history else raw

    def combine(self, raws: list[np.ndarray]) -> np.ndarray:
        mixed = np.tensordot(list(self.shares.values()), raws, 1)
        return self.clipped(self.intercept + mixed)

    def clipped(self, raw: np.ndarray) -> np.ndarray:
        return self.link.within(raw, self.reach)

    def means(
        self, task: int, _: pd.DataFrame, encoded: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Given a task, a teacher's `Model`."""
        parts = (rows[part] for part in row_slices(len(rows)))
        raw = np.vstack([self(encoded[at], np.full(len(at), task)) for at in parts])
        return self.link.mean(raw)


@dataclass(frozen=True, eq=False)
class FittedBlend:
    """`held_out` is as for a `BaseLearner`. Where `unseen`, no candidate saw the row's own unit.

    `reference` has the predictions of the best candidate that held every row out.
    """

    blend: Blend
    held_out: np.ndarray
    unseen: np.ndarray
    reference: np.ndarray


def fit_blend(
    data: TeacherData,
    teacher: str,
    rng: np.random.Generator,
    history: History | Given | None = None,
) -> FittedBlend:
    if history:
        # Under a log link, what it leaves is a ratio.
        start, link = history(data.encoded), data.loss.link
        left = data.label / link.mean(start) if link.bounded else data.label - start
        fitted = fit_blend(replace(data, label=left), teacher, rng)
        blend = replace(fitted.blend, history=history)
        return FittedBlend(blend, fitted.held_out + start, fitted.unseen, fitted.reference + start)
    if not data.encoded.shape[1]:
        return _alone(smooth.constant(data), data)
    if teacher == "linear":
        return _alone(smooth.own_linear(data), data)
    simple = [smooth.own_linear(data, rng)]
    scarce = np.bincount(data.task).min() < ROWS_TO_STAND_ALONE * data.encoded.shape[1]
    if data.tasks > 1 and scarce:
        simple.append(smooth.shared_linear(data, rng))
    best_simple = min(simple, key=lambda candidate: data.held_out_risk(candidate.held_out))
    units = len(np.unique(data.unit))
    large = units >= trees.INNER_FOLDS and len(data) >= ROWS_TO_BLEND
    if not (units >= UNITS_TO_BLEND or large) or not data.risk(best_simple.held_out):
        return _alone(best_simple, data)

    constant = data.held_out_risk(smooth.constant(data).held_out)
    linear_gain = 1 - data.held_out_risk(best_simple.held_out) / constant if constant else 0.0
    boosted, unseen, gains = trees.boosted(data, rng, linear_gain)
    trust = min(1.0, len(data) / (ROWS_PER_GAIN * len(gains)))
    relevance = trust * relevance_from(gains) + 1 - trust
    # A kernel's rows are shared out among the classes, and many would get next to none.
    kernel = [smooth.kernel(data, relevance, rng)] if data.label.shape[1] <= MANY_CLASSES else []
    complete = [*simple, *kernel, trees.forest(data, rng)]
    candidates, validation = [*complete, boosted], data.take(unseen)
    shares = _stack(validation, candidates, unseen)[0]
    candidates = list(compress(candidates, shares >= SMALL_SHARE))
    if not candidates:
        return _alone(best_simple, data)
    shares, intercept = _stack(validation, candidates, unseen)
    names, predicts, raws = zip(*candidates, strict=True)
    named = dict(zip(names, shares.tolist(), strict=True))
    blend = Blend(named, predicts, intercept, data.loss.link, _reach(data))
    held_out = blend.combine(list(raws))
    gain = validation.risk(best_simple.held_out[unseen]) - validation.risk(held_out[unseen])
    if gain * len(validation) <= OPTIMISM * _dispersion(validation, held_out[unseen]):
        return _alone(best_simple, data)
    reference = min((candidate.held_out for candidate in complete), key=data.held_out_risk)
    return FittedBlend(blend, held_out, unseen, reference)


def _alone(candidate: BaseLearner, data: TeacherData) -> FittedBlend:
    # A linear model may extrapolate, but not through an exponential.
    reach = _reach(data) if data.loss.link.bounded else (-np.inf, np.inf)
    blend = Blend({candidate.name: 1.0}, (candidate.predict,), np.zeros(1), data.loss.link, reach)
    held_out = blend.combine([candidate.held_out])
    return FittedBlend(blend, held_out, np.ones(len(data), dtype=bool), held_out)


def _reach(data: TeacherData) -> tuple[float, float]:
    return data.loss.link.reach(data.label.min(), data.label.max(), data.mean)


def _dispersion(data: TeacherData, raw: np.ndarray) -> float:
    return data.loss.dispersion or max(data.risk(raw), np.finfo(float).tiny)


def _stack(
    validation: TeacherData, candidates: list[BaseLearner], rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative shares and an intercept per output: the posterior mode under the priors."""
    raws = np.array([candidate.held_out[rows] for candidate in candidates])
    count, outputs, loss = len(candidates), raws.shape[2], validation.loss
    center, weight = raws.mean(axis=(0, 1)), validation.weight
    unit = float(raws.std(axis=1).mean()) or 1.0
    if outputs > MANY_CLASSES:
        # So many intercepts would be fitted to a few rows each, and flatter the blend.
        center, unit = np.zeros(outputs), 0.0
    raws = raws - center
    dispersion = _dispersion(validation, center + raws.mean(axis=0))

    def deviance(point: np.ndarray) -> tuple[float, np.ndarray]:
        shares = point[:count]
        raw = center + unit * point[count:] + np.tensordot(shares, raws, 1)
        residual = weight[:, None] * loss.gradient(validation.label, raw) / dispersion
        uneven, excess = (shares - 1 / count) / SHARE_SPREAD, (shares.sum() - 1) / SUM_SPREAD
        value = (
            weight @ loss.value(validation.label, raw) / dispersion + uneven @ uneven + excess**2
        )
        slopes = np.tensordot(raws, residual) + 2 * (uneven / SHARE_SPREAD + excess / SUM_SPREAD)
        # The intercept's prior only matters where a class has no label at all.
        gradient = np.concatenate([slopes, unit * residual.sum(axis=0) + 2 * point[count:]])
        return (value + point[count:] @ point[count:]) / len(validation), gradient / len(validation)

    start = np.concatenate([np.full(count, 1 / count), np.zeros(outputs)])
    bounds = [(0, None)] * count + [(None, None)] * outputs
    options = {"ftol": 1e-13, "gtol": 1e-8}
    point = optimize.minimize(deviance, start, jac=True, bounds=bounds, options=options).x
    if validation.latest is not None and point[:count].any():
        # One period tells the candidates apart. Its own level and range say nothing of the others.
        return point[:count] / point[:count].sum(), np.zeros(outputs)
    return point[:count], center * (1 - point[:count].sum()) + unit * point[count:]
