"""Fit a study's Balanced model again under changed conditions, and measure what each changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import stats

from mol_core.analysis.advice.subsample import Subsampler
from mol_core.front.presets import BALANCED
from mol_core.learning.algorithm import ALGORITHMS
from mol_core.learning.measuring.held_out import HeldOutRows, refit_and_score
from mol_core.learning.models.joint import ParetoSet
from mol_core.learning.progress import Progress
from mol_core.learning.setup import set_up, term_counts
from mol_core.learning.workers import open_workers
from mol_core.measures.differences import Change
from mol_core.problem.holding_out.splits import FOLDS, FULL, Split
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


TODAY = Variant()


@dataclass(frozen=True, eq=False)
class Refit:
    """One round: (n,) positions among the held-out rows and their (n, K) losses; (K,) counts."""

    at: np.ndarray
    losses: np.ndarray
    labels: np.ndarray
    pool: np.ndarray


def todays_recipe(record: Record) -> Recipe:
    """The class is the one that the study chose. `auto` stands in for a user's own estimators."""
    asked, model = record.summary.recipe, record.summary.fits[FULL]["model"]
    kept = {key: asked[key] for key in ("degree", "teacher", "method", "seed") if key in asked}
    objectives = tuple(replace(it, loss=None) if it.side else it for it in record.objectives)
    return Recipe(objectives=objectives, model=model if model in MODELS else "auto", **kept)


def refit(record: Record, variants: Sequence[Variant], report: Progress) -> "Refits":
    """Every variant, and today's, on the same splits."""
    models, held_out, splits = record.models, record.held_out, record.held_out.splits
    weights = models.weights[models.index[record.summary.presets[BALANCED]]]
    rounds = next(count for most, count in ROUNDS if len(held_out.rows) <= most)
    # Without a subsample, a second round on the same fold would only repeat the first.
    plan = {
        variant: [(variant, n if variant.subsampled else n % FOLDS) for n in range(rounds)]
        for variant in (TODAY, *variants)
    }
    # Each round gets a split of its own, by which it is told from the others.
    work = {
        replace(splits[n % len(splits)]): (it, n) for it, n in dict.fromkeys(chain(*plan.values()))
    }
    counts, done, whole = {}, {}, record.with_vectors()
    terms = term_counts(whole)

    def learn(split: Split) -> ParetoSet:
        problem, recipe = _varied(whole, todays_recipe(record), split, *work[split])
        pool = (split.training & (problem.rows.sample_weight > 0)) @ (
            1.0 * (problem.task_weights > 0)
        )
        counts[split] = (
            (problem.label_matrix(split.training) > 0).sum(axis=0),
            pool[problem.task_of],
        )
        algorithm, setup = (
            ALGORITHMS[recipe.method],
            set_up(problem, recipe, split=split, counts=terms),
        )
        return algorithm(setup, split.training, lambda fit: fit.at(weights[None]))

    with open_workers(None) as workers:
        for scored in refit_and_score(held_out, list(work), learn, workers.map):
            at, raw = map(np.concatenate, zip(*scored.predictions, strict=True))
            losses = np.hstack([held_out.losses(k, at, raw) for k in range(len(weights))])
            done[work[scored.split]] = Refit(at, losses, *counts[scored.split])
            report("Refitting on parts of the data", len(done) / len(work))
    return Refits(
        held_out, weights, {it: [done[item] for item in items] for it, items in plan.items()}
    )


def _varied(
    problem: Problem, recipe: Recipe, split: Split, variant: Variant, number: int
) -> tuple[Problem, Recipe]:
    subsampler = Subsampler(problem, split.training, recipe.seed + number)
    if variant.labels < 1:
        problem = subsampler.fewer_labels(variant.labels, variant.task)
    elif variant.pool < 1:
        problem = subsampler.smaller_pool(variant.pool)
    if variant.model:
        recipe = replace(recipe, model=variant.model, degree=None)
    teacher = variant.teacher or recipe.teacher
    return problem, replace(recipe, seed=recipe.seed ^ (number % FOLDS), teacher=teacher)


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
        held_out = self.held_out
        shift = np.sum([by * (self.risks(it) - self.risks(TODAY)) for it, by in mix.items()], 0)
        by_row, by_round = np.zeros(len(held_out.rows)), []
        for n, today in enumerate(self.rounds[TODAY]):
            rise = sum(by * (self.rounds[it][n].losses - today.losses) for it, by in mix.items())
            deviations = (self._mass[today.at] * (rise - shift)) @ weights
            by_row[today.at] += deviations
            by_round.append(deviations.sum())
        by_unit = np.bincount(held_out.problem.rows.unit[held_out.rows], by_row)
        count, tail = len(by_round), (1 + LEVEL) / 2
        reach = max(
            stats.norm.ppf(tail) * np.linalg.norm(by_unit),
            stats.t.ppf(tail, count - 1) * np.std(by_round, ddof=1) * np.sqrt(count),
        )
        value, size = shift @ weights, self.risks(TODAY) @ weights or 1.0
        return Change(*(float(end / size) for end in (value, value - reach, value + reach)))
