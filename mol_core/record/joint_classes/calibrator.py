"""Fit a model's calibration.

The Pooled model holds no trade-off. So first a model's scores are fitted to that one's chances on
the pool, which takes no label: by a slope and intercepts (Platt), and a bend if it is needed, as
where a trade-off favors one group. The held-out labels then correct the slope and the intercepts,
as far as they show them to be off. They do so for the Pooled model too. A test table
corrects nothing, since no model learns from it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from mol_core.front.presets import POOLED
from mol_core.learning.features.design import row_slices
from mol_core.problem.links import Link
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Indices

# A few numbers need no more rows of the pool, and no more labels times classes.
POOL_ROWS, LABEL_CELLS = 4000, 200_000
# A line, and then a bend, must lower the loss on the pool by these shares. A bend is asked more,
# since reasons then no longer add up to the log odds.
LINE_GAIN, BEND_GAIN = 0.004, 0.008
# Prior spreads, of the slope around 1 and of each intercept.
SLOPE_SPREAD, INTERCEPT_SPREAD = 0.4, 1.0
# Against those, the pool counts as so many labels.
POOL_WEIGHT = 1e6
# Scores keep their order, even where they tell nothing.
FLATTEST = 0.02
# Luck alone leads to a correction this often.
BY_LUCK = 0.1
# A bend has a knot between each two of these quantiles, and goes on straight for so many logits.
EDGES, REACH = (0.03, 0.1, 0.25, 0.4, 0.55, 0.68, 0.79, 0.88, 0.94, 0.98), 1000.0
MOST_STEPS = 50
# Predictions that are worked on at once.
CELLS = 8_000_000


@dataclass(frozen=True, eq=False)
class _Labels:
    """(n, C) labels or chances, with (n,) weights. A point is a slope and then the intercepts."""

    link: Link
    label: np.ndarray
    weight: np.ndarray

    def loss(self, raw: np.ndarray) -> float:
        total = np.logaddexp(0, raw[:, 0]) if raw.shape[1] == 1 else special.logsumexp(raw, axis=1)
        return float(self.weight @ (total - (self.label * raw).sum(axis=1)))

    def posterior(self, raw: np.ndarray, point: np.ndarray) -> float:
        prior = ((point[0] - 1) / SLOPE_SPREAD) ** 2 + point[1:] @ point[1:] / INTERCEPT_SPREAD**2
        return self.loss(point[0] * raw + point[1:]) + float(prior) / 2

    def fitted(self, raw: np.ndarray, point: np.ndarray, free: int | None = None) -> np.ndarray:
        """Newton's method from this point, on so many of its entries."""
        value, small = self.posterior(raw, point), 1e-10 * self.weight.sum()
        for _ in range(MOST_STEPS):
            (gradient, hessian), step = self._derivatives(raw, point), np.zeros(len(point))
            step[:free] = np.linalg.solve(hessian[:free, :free], -gradient[:free])
            while -step @ gradient > small:
                moved = np.r_[max(point[0] + step[0], FLATTEST), (point + step)[1:]]
                if (lower := self.posterior(raw, moved)) < value:
                    break
                step /= 2
            else:
                break
            point, value = moved, lower
        return point

    def _derivatives(self, raw: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.link.mean(point[0] * raw + point[1:])
        residual, weighted = (self.weight[:, None] * each for each in (mean - self.label, mean))
        turned = weighted * (raw - (mean * raw).sum(axis=1, keepdims=True))
        hessian = np.empty((len(point), len(point)))
        hessian[0] = hessian[:, 0] = np.r_[np.vdot(turned, raw), turned.sum(axis=0)]
        hessian[1:, 1:] = np.diag(weighted.sum(axis=0)) - weighted.T @ mean
        precision = np.r_[SLOPE_SPREAD, np.full(len(point) - 1, INTERCEPT_SPREAD)] ** -2
        gradient = np.r_[np.vdot(residual, raw), residual.sum(axis=0)]
        return gradient + precision * np.r_[point[0] - 1, point[1:]], hessian + np.diag(precision)


class Calibrator:
    """For models that are measured."""

    def __init__(self, store: ModelStore) -> None:
        record, rng = store.record, np.random.default_rng(0)
        problem, held_out = record.problem, record.held_out
        self.store, self.plain = store, np.r_[1.0, np.zeros(problem.outputs)]
        self.held = np.sort(rng.permutation(len(held_out.rows))[: LABEL_CELLS // problem.outputs])
        rows = held_out.rows[self.held]
        weight = problem.pooled_label_weights(held_out.mask)[rows]
        # They sum to the number of equally weighted labels that tell as much.
        weight *= weight.sum() / (weight @ weight)
        self.labels = _Labels(record.link, problem.labels[problem.targets[0]][rows], weight)
        self.unit = np.unique(problem.rows.unit[rows], return_inverse=True)[1]

        weight = problem.rows.sample_weight * problem.task_weights.max(axis=1)
        self.rows = np.sort(rng.permutation(np.flatnonzero(weight))[:POOL_ROWS])
        pooled = [record.models.index[record.summary.presets[POOLED]]]
        corrected = self._correction(store.held_out(pooled)[..., 0])
        chances = record.link.mean(corrected(store.predict_pool(pooled, self.rows)[..., 0]))
        weight = weight[self.rows] * POOL_WEIGHT / weight[self.rows].sum()
        self.pool, self.known = _Labels(record.link, chances, weight), {pooled[0]: corrected}

    def of(self, models: Indices) -> list[Calibration]:
        new = [model for model in dict.fromkeys(map(int, models)) if model not in self.known]
        cells = self.store.record.held_out.labels[:, 0].size + self.pool.label.size
        for some in (new[at] for at in row_slices(len(new), max(CELLS // cells, 1))):
            pool, held = self.store.predict_pool(some, self.rows), self.store.held_out(some)
            for at, model in enumerate(some):
                first = self._on_pool(np.ascontiguousarray(pool[..., at], dtype=float))
                self.known[model] = first.then(self._correction(first(held[..., at])))
        return [self.known[model] for model in models]

    def _on_pool(self, raw: np.ndarray) -> Calibration:
        """The simplest that serves."""
        start = np.r_[1.0, (self.pool.link.raw(self.pool.label) - raw).mean(axis=0)]
        best, line = _straight(self.plain), _straight(self.pool.fitted(raw, start))
        if self.pool.loss(line(raw)) < (1 - LINE_GAIN) * self.pool.loss(raw):
            best = line
        bent = self._bent(line, raw) if raw.shape[1] == 1 else best
        worth_it = self.pool.loss(bent(raw)) < (1 - BEND_GAIN) * self.pool.loss(best(raw))
        return bent if worth_it else best

    def _bent(self, line: Calibration, raw: np.ndarray) -> Calibration:
        from scipy.optimize import isotonic_regression

        score, pool = special.expit(line(raw)[:, 0]), self.pool
        bins = np.unique(np.searchsorted(np.quantile(score, EDGES), score), return_inverse=True)[1]
        sizes = np.bincount(bins, pool.weight)
        said, true = (np.bincount(bins, pool.weight * p) / sizes for p in (score, pool.label[:, 0]))
        said, true = map(pool.link.raw, (said, isotonic_regression(true, weights=sizes).x))
        knots = np.array([said, true + FLATTEST * (said - true)])
        knots = knots[:, np.diff(said, prepend=-np.inf) > 1e-6]
        return replace(line, bend=np.c_[knots[:, 0] - REACH, knots, knots[:, -1] + REACH])

    def _correction(self, held_out: np.ndarray) -> Calibration:
        raw, labels, point = held_out[self.held], self.labels, self.plain
        if self.store.record.summary.tested:
            return _straight(point)
        # The slope alone first, or the noise of many intercepts would hide it.
        for free, freedom in ((1, 1), (None, max(len(point) - 2, 1))):
            fitted = labels.fitted(raw, point, free)
            evidence = 2 * (labels.posterior(raw, point) - labels.posterior(raw, fitted))
            luck = special.chdtri(freedom, BY_LUCK) * self._design_effect(_straight(fitted)(raw))
            # Harder than James and Stein's, so that a plain fault is corrected in full.
            point = point + (fitted - point) * (1 - (luck / max(evidence, luck)) ** 2)
        return _straight(point)

    def _design_effect(self, raw: np.ndarray) -> float:
        """How many times less the labels tell, since the rows of a unit err alike."""
        labels, by_unit = self.labels, np.zeros((self.unit.max() + 1, raw.shape[1]))
        residuals = labels.weight[:, None] * (labels.link.mean(raw) - labels.label)
        np.add.at(by_unit, self.unit, residuals)
        return max(1.0, float(np.square(by_unit).sum() / (np.square(residuals).sum() or 1)))


def _straight(point: np.ndarray) -> Calibration:
    return Calibration(float(point[0]), point[1:])
