"""Fit a study's Balanced model again under changed conditions, and measure what each changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import stats

from mol_core.analysis.advice.subsample import Thinner
from mol_core.front.presets import BALANCED
from mol_core.learning.algorithm import Learner
from mol_core.learning.progress import Clock, Progress
from mol_core.learning.workers import open_workers
from mol_core.problem.recipe import MODELS, Recipe
from mol_core.problem.splits import FOLDS
from mol_core.study.storage.layout import FULL
from mol_core.study.storage.record import Record

LEVEL = 0.9
# Rounds of refits, by the most labeled rows that get so many. Each round takes the next fold and
# new subsamples. Few labels make a round both noisy and cheap.
ROUNDS = ((1500, 10), (25_000, 5), (np.inf, 3))


@dataclass(frozen=True)
class Variant:
    """Shares of the labels (of `task`, or of all) and of the pool, or another class or teacher."""

    labels: float = 1.0
    task: int | None = None
    pool: float = 1.0
    model: str | None = None
    teacher: str | None = None

    @property
    def thinned(self) -> bool:
        return min(self.labels, self.pool) < 1


TODAY = Variant()


@dataclass(frozen=True)
class Change:
    """A risk's change as a share of today's risk, with its paired interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Refit:
    """One round: (n,) positions among the judged rows and their (n, K) losses; (K,) counts."""

    at: np.ndarray
    losses: np.ndarray
    labels: np.ndarray
    pool: np.ndarray


def todays_recipe(record: Record) -> Recipe:
    """The class is the one that the study chose. `auto` stands in for a user's own estimators."""
    asked, model = record.summary.recipe, record.summary.fits[FULL]["model"]
    return Recipe(
        objectives=record.objectives,
        model=model if model in MODELS else "auto",
        seed=record.summary.seed,
        **{key: asked[key] for key in ("degree", "teacher", "method") if key in asked},
    )


def refit(record: Record, variants: Sequence[Variant], report: Progress) -> "Refits":
    """Every variant, and today's, on the same folds."""
    models, folds = record.models, list(record.judges.values())
    weights = models.weights[models.index[record.summary.presets[BALANCED]]]
    rounds = next(count for most, count in ROUNDS if len(record.judged.rows) <= most)
    # Without a subsample, a second round on the same fold would only repeat the first.
    plan = {
        variant: [(variant, n if variant.thinned else n % FOLDS) for n in range(rounds)]
        for variant in (TODAY, *variants)
    }
    work = sorted(dict.fromkeys(chain(*plan.values())), key=lambda item: item[1])

    def run(item: tuple[Variant, int]) -> Refit:
        variant, number = item
        return _refit(record, weights, variant, folds[number % len(folds)], number)

    done = {}
    with open_workers(None) as workers:
        for item, result in zip(work, workers.map(run, work), strict=True):
            done[item] = result
            report("Refitting on parts of the data", len(done) / len(work))
    results = {variant: [done[item] for item in items] for variant, items in plan.items()}
    return Refits(record, weights, results)


def _refit(
    record: Record, weights: np.ndarray, variant: Variant, fold: int | None, number: int
) -> Refit:
    problem, judged, recipe = record.problem, record.judged, todays_recipe(record)
    recipe = replace(recipe, seed=recipe.seed ^ (number % FOLDS))
    training = Learner(problem, recipe, Clock()).training(fold)
    thinner = Thinner(problem, training, record.summary.seed + number)
    if variant.labels < 1:
        problem = thinner.fewer_labels(variant.labels, variant.task)
    elif variant.pool < 1:
        problem = thinner.smaller_pool(variant.pool)
    if variant.model:
        recipe = replace(recipe, model=variant.model, degree=None)
    learner = Learner(problem, replace(recipe, teacher=variant.teacher or recipe.teacher), Clock())
    fit = learner.fit(fold)
    parts = judged.parts(fold, fit.joint, fit.solver.fit(weights[None]), learner.encoder)
    at, raw = map(np.concatenate, zip(*parts, strict=True))
    losses = np.zeros((len(at), len(weights)))
    for k, loss in enumerate(problem.losses):
        own = judged.weights[at, k] > 0
        losses[own, k] = loss.value(judged.labels[at[own], k], raw[own])[:, 0]
    labels = [np.count_nonzero(problem.label_weights(k, training)) for k in range(len(weights))]
    pool = (training & (problem.rows.stands_for > 0)) @ (1.0 * (problem.task_weights > 0))
    return Refit(at, losses, np.array(labels), pool[problem.task_of])


@dataclass(frozen=True, eq=False)
class Refits:
    """`weights` (K,) are Balanced's, raw. Each variant has one refit per round."""

    record: Record
    weights: np.ndarray
    rounds: dict[Variant, list[Refit]]

    @cached_property
    def _mass(self) -> np.ndarray:
        """(n, K) what a judged row counts in one round; all rounds together sum to 1."""
        weights = self.record.judged.weights
        total = sum(weights[each.at].sum(axis=0) for each in self.rounds[TODAY])
        return np.asarray(weights / np.where(total, total, 1))

    def risks(self, variant: Variant) -> np.ndarray:
        """(K,) measured risks."""
        return np.sum([(self._mass[r.at] * r.losses).sum(axis=0) for r in self.rounds[variant]], 0)

    def change(self, variant: Variant, weights: np.ndarray) -> Change:
        """Of the sum with these (K,) weights.

        Both the judged rows and the subsamples are chance. Units show the first and rounds show
        both, but roughly, so the interval is the wider of the two.
        """
        judged, shift = self.record.judged, self.risks(variant) - self.risks(TODAY)
        by_row, by_round = np.zeros(len(judged.rows)), []
        for other, today in zip(self.rounds[variant], self.rounds[TODAY], strict=True):
            deviations = (self._mass[today.at] * (other.losses - today.losses - shift)) @ weights
            by_row[today.at] += deviations
            by_round.append(deviations.sum())
        by_unit = np.bincount(self.record.problem.rows.unit[judged.rows], by_row)
        count, tail = len(by_round), (1 + LEVEL) / 2
        reach = max(
            stats.norm.ppf(tail) * np.linalg.norm(by_unit),
            stats.t.ppf(tail, count - 1) * np.std(by_round, ddof=1) * np.sqrt(count),
        )
        value, size = shift @ weights, self.risks(TODAY) @ weights or 1.0
        return Change(*(float(end / size) for end in (value, value - reach, value + reach)))
