"""Fit a study's Balanced model again under changed conditions, and measure what each changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import stats

from mol_core.analysis.advice.subsample import Subsampler
from mol_core.front.presets import BALANCED
from mol_core.learning.algorithm import ALGORITHMS
from mol_core.learning.measuring.held_out import HeldOutRows, refit_and_score
from mol_core.learning.progress import Progress
from mol_core.learning.setup import set_up, term_counts
from mol_core.learning.workers import open_workers
from mol_core.measures.differences import Change
from mol_core.problem.holding_out.splits import FOLDS, FULL
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import MODELS, Recipe
from mol_core.record.record import Record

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
    def subsampled(self) -> bool:
        return min(self.labels, self.pool) < 1

    def applied(
        self, problem: Problem, recipe: Recipe, training: np.ndarray, number: int
    ) -> tuple[Problem, Recipe]:
        """In the round of this `number`."""
        subsampler = Subsampler(problem, training, recipe.seed + number)
        if self.labels < 1:
            problem = subsampler.fewer_labels(self.labels, self.task)
        elif self.pool < 1:
            problem = subsampler.smaller_pool(self.pool)
        if self.model:
            recipe = replace(recipe, model=self.model, degree=None)
        teacher = self.teacher or recipe.teacher
        return problem, replace(recipe, seed=recipe.seed ^ (number % FOLDS), teacher=teacher)


TODAY = Variant()


@dataclass(frozen=True, eq=False)
class Refit:
    """One round: (n,) positions among the held-out rows and their (n, K) losses; (K,) counts."""

    at: np.ndarray
    losses: np.ndarray
    labels: np.ndarray
    pool: np.ndarray


def todays_recipe(record: Record) -> Recipe:
    """With the class and the method that the study chose. `auto` stands in for own estimators."""
    asked, model = record.summary.recipe, record.summary.fits[FULL]["model"]
    kept: dict[str, Any] = {
        key: asked[key] for key in ("degree", "teacher", "seed") if key in asked
    }
    kept["method"] = "pseudo-label" if record.taught else "supervised"
    objectives = tuple(replace(own, loss=None) if own.side else own for own in record.objectives)
    return Recipe(objectives=objectives, model=model if model in MODELS else "auto", **kept)


def refit(record: Record, variants: Sequence[Variant], report: Progress) -> "Refits":
    """Every variant, and today's, on the same splits."""
    models, held_out = record.models, record.held_out
    weights = models.weights[models.index[record.summary.presets[BALANCED]]]
    rounds = next(count for most, count in ROUNDS if len(held_out.rows) <= most)
    # Without a subsample, a second round on the same fold would only repeat the first.
    plan = {
        variant: [(variant, n if variant.subsampled else n % FOLDS) for n in range(rounds)]
        for variant in (TODAY, *variants)
    }
    work, done = list(dict.fromkeys(chain(*plan.values()))), {}
    whole, today = record.with_vectors(), todays_recipe(record)
    terms = term_counts(whole)

    def one_round(task: tuple[Variant, int]) -> Refit:
        variant, number = task
        split = held_out.splits[number % len(held_out.splits)]
        problem, recipe = variant.applied(whole, today, split.training, number)
        setup = set_up(problem, recipe, split=split, counts=terms)
        model = ALGORITHMS[recipe.method](setup, split.training, lambda fit: fit.at(weights[None]))
        (scored,) = refit_and_score(held_out, [split], lambda _: model)
        at, raw = map(np.concatenate, zip(*scored.predictions, strict=True))
        losses = np.hstack([held_out.losses(k, at, raw) for k in range(len(weights))])
        labels = (problem.label_matrix(split.training) > 0).sum(axis=0)
        pool = (problem.task_weights[split.training & (problem.rows.sample_weight > 0)] > 0).sum(0)
        return Refit(at, losses, labels, pool[problem.task_of])

    with open_workers(None) as workers:
        for task, result in zip(work, workers.map(one_round, work), strict=True):
            done[task] = result
            report("Refitting on parts of the data", len(done) / len(work))
    results = {variant: [done[task] for task in tasks] for variant, tasks in plan.items()}
    return Refits(held_out, weights, results)


@dataclass(frozen=True, eq=False)
class Refits:
    """`weights` (K,) are Balanced's, raw. Each variant has one refit per round."""

    held_out: HeldOutRows
    weights: np.ndarray
    rounds: dict[Variant, list[Refit]]

    @cached_property
    def _mass(self) -> np.ndarray:
        """(n, K) what a held-out row counts in one round; all rounds together sum to 1."""
        weights = self.held_out.weights
        total = sum(weights[each.at].sum(axis=0) for each in self.rounds[TODAY])
        return np.asarray(weights / np.where(total, total, 1))

    def risks(self, variant: Variant) -> np.ndarray:
        """(K,) measured risks."""
        return np.sum([(self._mass[r.at] * r.losses).sum(axis=0) for r in self.rounds[variant]], 0)

    def change(self, mix: Mapping[Variant, float], weights: np.ndarray) -> Change:
        """Of the sum with these (K,) weights: each variant's change from today, times its factor.

        Both the held-out rows and the subsamples are chance. Units show the first and rounds show
        both, but roughly, so the interval is the wider of the two.
        """
        held_out, risks = self.held_out, self.risks(TODAY)
        shift = sum(by * (self.risks(variant) - risks) for variant, by in mix.items())
        by_row, by_round = np.zeros(len(held_out.rows)), []
        for n, today in enumerate(self.rounds[TODAY]):
            rise = sum(by * (self.rounds[own][n].losses - today.losses) for own, by in mix.items())
            deviations = (self._mass[today.at] * (rise - shift)) @ weights
            by_row[today.at] += deviations
            by_round.append(deviations.sum())
        by_unit = np.bincount(held_out.problem.rows.unit[held_out.rows], by_row)
        count, tail = len(by_round), (1 + LEVEL) / 2
        reach = max(
            stats.norm.ppf(tail) * np.linalg.norm(by_unit),
            stats.t.ppf(tail, count - 1) * np.std(by_round, ddof=1) * np.sqrt(count),
        )
        value, size = shift @ weights, risks @ weights or 1.0
        return Change(*(float(end / size) for end in (value, value - reach, value + reach)))
