"""Measured risks, and the band around them.

The band is a studentized bootstrap of the log risk. Its critical values are quantiles of the
largest error over the models, so it holds for whichever model is picked after looking.

A bootstrap cannot see the rows that a sample lacks, and a sample without the rare large losses
understates both their mean and their spread. So the band reaches at least as far as Student's
would if any loss could have met any weight, and upward, if the losses' tail went on as it begins.

In time there are too few cases to resample, and the band is Student's for the next period.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from operator import add

import numpy as np
from scipy import special

from mol_core.problem.holding_out.next_period import next_variance

LEVEL = 0.95
DRAWS = 2000
# Neighboring models have nearly the same errors, so this many stand for all.
BAND_MODELS = 100
# With a handful of labels the bootstrap's quantiles explode; the band stops at this factor.
WIDEST = np.log(1e3)
# Toward a corner, few rows miss on the favored side, and a resample may hold none. With fewer than
# this, a model has no say in the critical values.
FEWEST_MISSES = 40
# So many misses double a variance, since fewer say little about their own spread.
UNSURE_MISSES = 6
# A far quantile rests on the few rows beyond it, so it differs between a fold and the full fit.
# That adds this share to the other side's variance, times the odds of a miss there.
REFIT = 0.3
# The tail is this share of the losses, and at least so many.
TAIL_SHARE = 0.1
FEWEST_IN_TAIL = 5
# The most that a tail may imply, as a standard deviation over the mean. A gap among the largest
# losses would imply any. Squared errors have 1.4 under Gaussian noise.
HEAVIEST = 9.0


@dataclass(frozen=True, eq=False)
class LossSums:
    """Per objective: (blocks, M) weighted sums of losses, and (blocks,) sums of weights.

    misses: of each objective that is a side, (2, M) the rows that miss on it, and all its rows.
    periods: in time, per objective, each block's period. `labeled` is as for `next_variance`.
    """

    losses: list[np.ndarray]
    weights: list[np.ndarray]
    misses: Mapping[int, np.ndarray] = field(default_factory=dict)
    periods: Sequence[np.ndarray] = ()
    labeled: float = 1.0

    @classmethod
    def total(cls, parts: Sequence["LossSums"]) -> "LossSums":
        by_objective = zip(*(part.losses for part in parts), strict=True)
        misses = {k: reduce(add, (part.misses[k] for part in parts)) for k in parts[0].misses}
        return replace(parts[0], losses=[reduce(add, own) for own in by_objective], misses=misses)

    def take(self, models: slice) -> "LossSums":
        misses = {k: counts[:, models] for k, counts in self.misses.items()}
        return replace(self, losses=[sums[:, models] for sums in self.losses], misses=misses)

    @cached_property
    def risks(self) -> np.ndarray:
        """(M, K)."""
        pairs = zip(self.losses, self.weights, strict=True)
        return np.column_stack([losses.sum(axis=0) / weights.sum() for losses, weights in pairs])

    def _deviations(self, k: int) -> np.ndarray:
        """(blocks, M) each block's part in the relative error of the risk."""
        total = self.losses[k].sum(axis=0)
        shares = np.divide(self.losses[k], total, np.zeros_like(self.losses[k]), where=total > 0)
        return np.asarray(shares - np.outer(self.weights[k] / self.weights[k].sum(), total > 0))

    @cached_property
    def errors(self) -> np.ndarray:
        """(M, K) standard errors of the log risks."""
        count = len(self.losses)
        errors = [np.linalg.norm(self._deviations(k), axis=0) for k in range(count)]
        for k, (misses, rows) in self.misses.items():
            with np.errstate(divide="ignore"):
                # A few misses vary at least as exponential ones do.
                least = np.sqrt(2 / misses - 1 / rows) * self._few_misses(k)
                factor = (1 + UNSURE_MISSES / misses) * (1 + REFIT * misses / (rows - misses + 1))
            errors[k] = np.maximum(errors[k], least) * np.sqrt(factor)
        for k, period in enumerate(self.periods):
            by_period = np.square(np.eye(period.max() + 1)[period].T @ self._deviations(k)).sum(0)
            variance = next_variance(by_period, errors[k] ** 2, self._cases(k), self.labeled)
            errors[k] = np.sqrt(np.nan_to_num(variance, nan=np.inf, posinf=np.inf))
        return np.column_stack(errors)

    def _cases(self, k: int) -> float:
        """The effective number of periods."""
        weights = np.bincount(self.periods[k], self.weights[k])
        return float(weights.sum() ** 2 / (weights @ weights))

    def _few_misses(self, k: int) -> np.ndarray:
        misses, rows = self.misses[k]
        return np.asarray(misses < np.minimum(FEWEST_MISSES, rows / 2))

    def _telling(self, k: int, models: np.ndarray) -> np.ndarray:
        if k not in self.misses:
            return models
        enough = models[~self._few_misses(k)[models]]
        return enough if len(enough) else models[[self.risks[models, k].argmax()]]

    def _understated(self, k: int, models: np.ndarray, light: bool) -> float:
        """By how much the rows that the sample lacks would multiply these models' errors."""
        # Blocks of no weight hold the error of estimated weights, and no rows.
        of_rows = self.weights[k] > 1e-12 * self.weights[k].sum()
        weights, errors = self.weights[k][of_rows], self.errors[models, k]
        spreads = _spreads(self.losses[k][of_rows][:, models].T / weights, light)
        implied = spreads * np.linalg.norm(weights) / weights.sum()
        # The largest of so many rough estimates would widen the band for light tails too.
        return float(np.quantile(implied / np.where(errors > 1e-9, errors, np.inf), 0.75))

    def critical_values(self, models: np.ndarray, seed: int, *, light: bool = False) -> np.ndarray:
        """(2, K) how many standard errors the band reaches down and up, for these models.

        `light` says that the losses have no long tail, as those of classes.
        """
        count = len(self.losses)
        tail = (1 - LEVEL ** (1 / count)) / 2
        if self.periods:
            freedom = np.maximum([self._cases(k) - 1 for k in range(count)], 1)
            return np.tile(-special.stdtrit(freedom, tail), (2, 1))
        critical = np.empty((2, count))
        for k, weights in enumerate(self.weights):
            size, own = len(weights), self._telling(k, models)
            deviations = self._deviations(k)[:, own].astype(np.float32)
            share = (weights / weights.sum()).astype(np.float32)[:, None]
            times = _resamples(size, seed)
            total = times @ share
            shift = times @ deviations / total
            squares = times @ deviations**2 - 2 * shift * (times @ (deviations * share))
            squares += shift**2 * (times @ share**2)
            ratio = np.maximum(1 + shift, 1e-6)
            error = np.sqrt(np.maximum(squares, 1e-18)) / (total * ratio)
            studentized = np.log(ratio) / error
            extremes = np.array([studentized.max(axis=1), -studentized.min(axis=1)])
            student = -special.stdtrit(max(size - 1, 1), tail) * np.sqrt(size / max(size - 1, 1))
            critical[:, k] = np.maximum(np.quantile(extremes, 1 - tail, axis=1), student)
            # An unseen tail can only raise a risk.
            factors = [self._understated(k, own, light=each) for each in (True, light)]
            critical[:, k] = np.maximum(critical[:, k], np.multiply(student, factors))
        return critical


def _spreads(losses: np.ndarray, light: bool) -> np.ndarray:
    """Of (M, n): deviation over mean, or that of a lognormal with their tail if that is larger."""
    counts = (losses > 0).sum(axis=1)
    spreads = np.divide(
        losses.std(axis=1), losses.mean(axis=1), np.zeros(len(losses)), where=counts > 0
    )
    for count in () if light else np.unique(counts[counts >= 2 * FEWEST_IN_TAIL]):
        own, size = counts == count, max(int(TAIL_SHARE * count), FEWEST_IN_TAIL)
        tail = np.sort(losses[own])[:, ::-1][:, : size + 1]
        # Hill's mean excess of the logarithms, over that of a normal sample (Blom's scores).
        scores = -special.ndtri((np.arange(size + 1) + 0.625) / (count + 0.25))
        sigma = np.log(tail[:, :-1] / tail[:, -1:]).mean(axis=1) / (scores[:-1] - scores[-1]).mean()
        mean_square = np.exp(np.minimum(sigma**2, np.log1p(HEAVIEST**2))) * losses.shape[1] / count
        spreads[own] = np.maximum(spreads[own], np.sqrt(mean_square - 1))
    return np.asarray(spreads)


def band(
    risks: np.ndarray, errors: np.ndarray, critical: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    down, up = np.minimum(critical[:, None] * errors, WIDEST)
    # Where no row has missed, nothing says how far a miss would go.
    return risks * np.exp(-down), np.where(np.isinf(errors), np.inf, risks * np.exp(up))


@lru_cache(maxsize=2)
def _resamples(size: int, seed: int) -> np.ndarray:
    """(DRAWS, size) how often each block is drawn. Bands with as many blocks share them."""
    drawn = np.random.default_rng(seed).integers(size, size=(DRAWS, size))
    drawn += size * np.arange(DRAWS)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float32)
