"""What a study's rows and one model's predictions on them were like, in counts and bins."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from mol_core.deciding.checking.histograms import (
    EMPTY,
    FIRST,
    UNKNOWN,
    Histogram,
    bins_of,
    codes_of,
)
from mol_core.errors import InputError
from mol_core.learning.features.encoding import OneHot
from mol_core.learning.features.words import Vocabulary, Words
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate, Policy
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.links import Link
from mol_core.problem.problem import Problem

# The rows are cut into so many stretches, in time or else in the table's order, if each then has
# enough rows.
STRETCHES, ROWS_PER_STRETCH = 24, 30
# More rows of a group than this change no finding, and only take longer.
MOST_ROWS = 5000
# A column that varies almost only between the stretches counts time, as a week's number does.
CLOCK = 0.9
# Of so many numbers, those are held against the others that these explain to this share.
MOST_RELATED, EXPLAINED = 50, 0.4
# Of a weighted count. More would only take room.
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """(m,) `rows` of a table, with their `weight` and `unit`. `member` is (m, tasks)."""

    rows: np.ndarray
    weight: np.ndarray
    unit: np.ndarray
    member: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Sample":
        """Weighted so that labels that were sampled by class do not tilt it."""
        everyone, member = problem.full.training, problem.task_weights > 0
        balance = np.column_stack([problem.balance(t, everyone) for t in range(member.shape[1])])
        weight = (balance * member).max(axis=1) * problem.rows.sample_weight
        # A small group keeps all its rows.
        sizes = np.where(member, member.sum(axis=0), np.inf).min(axis=1)
        chance = np.clip(MOST_ROWS / sizes, 1e-300, 1)
        weight = weight / chance * (np.random.default_rng(0).random(len(weight)) < chance)
        rows = np.flatnonzero(weight)
        # In time a unit is a stretch, and what sets those apart is allowed for on its own.
        unit = rows if problem.time else problem.rows.unit[rows]
        return cls(rows, weight[rows], unit, member[rows])

    def units(self, among: np.ndarray | bool) -> float:
        """How many equal and independent rows some of these are worth."""
        weight = np.bincount(np.unique(self.unit, return_inverse=True)[1], self.weight * among)
        return float(weight.sum() ** 2 / max(weight @ weight, 1e-300))


@dataclass(frozen=True, eq=False)
class Relations:
    """For some of the `names`, what is left of a number that the others do not explain.

    slopes: (names,) for each, with 1 for the number itself. An empty cell leaves nothing.
    """

    names: list[str]
    slopes: dict[str, np.ndarray]
    rests: dict[str, Histogram]


@dataclass(frozen=True, eq=False)
class Profile:
    """It holds no row.

    columns: of each feature but dates and names of periods; of free text, its known words.
    relations: how the numbers go together.
    mass, units: (tasks,) the weight of each task's rows, and how many cases they are worth.
    times: how many different times a stretch has, or 0 without a time column.
    """

    columns: dict[str, Histogram]
    relations: Relations
    mass: np.ndarray
    units: np.ndarray
    times: float


@dataclass(frozen=True, eq=False)
class Response:
    """One model's predictions on the study's rows.

    error: (tasks,) how widely its errors were spread on held-out labels.
    pull: of each column of free text, how far it moves a prediction, squared.
    outputs: of the predicted number, or of each probability. There are none if it is not known.
    """

    error: np.ndarray
    pull: dict[str, float]
    outputs: Sequence[Histogram] = ()
    mean: float = np.nan


def outputs_of(link: Link, policy: Policy, raw: np.ndarray) -> np.ndarray:
    """(n, C) probabilities or the predicted number, from one model's (n, C, 1) raw predictions."""
    return link.mean(raw)[..., 0] if link.classifies else policy.actions(link, raw)


def category_codes(part: OneHot, cells: pd.Series) -> np.ndarray:
    codes = part.codes(cells)
    return np.where(cells.isna(), EMPTY, np.where(codes < 0, UNKNOWN, FIRST + codes))


class Profiler:
    """Sums up a study's rows."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._study = evaluator, evaluator.problem
        self._sample = Sample.of(study := self._study)
        rows = self._sample.rows
        self._order = study.times[rows] if study.time else rows
        self.response = cache(self._response)
        self._table, self._stretch = study.table.iloc[rows], _stretches(self._order)

    @cached_property
    def profile(self) -> Profile:
        study, sample, table, columns = self._study, self._sample, self._table, {}
        for part in self._evaluator.record.encoder.parts:
            cells = table[name := part.column.name]
            if isinstance(part, Words):
                known = _without_rarest(part.vocabulary).known_words(cells.fillna(""))
                columns[name] = self._of_numbers(known)
            elif isinstance(part, OneHot):
                codes = category_codes(part, cells)
                # The rarest were known by luck. In new rows, as many are just too rare.
                codes[(codes >= FIRST) & (np.bincount(codes)[codes] <= FEWEST_CASES)] = UNKNOWN
                found = self._counted(codes, FIRST + part.width)
                # A table may well be sorted by a category, so only time shows that one is a month.
                if not study.time or found.wandering < CLOCK:
                    columns[name] = found
            elif part.column.kind != "date" and name != study.time:
                found = self._of_numbers(cells.to_numpy(dtype=float))
                later = cells.iloc[np.argsort(self._order, kind="stable")].dropna().astype(float)
                rises = later.is_monotonic_increasing and later.nunique() > 1
                clock = (rises or found.wandering >= CLOCK) and not (later % 1).any()
                columns[name] = replace(found, clock=clock)
        numbers = [
            name
            for name, seen in columns.items()
            if not (seen.lows is None or seen.clock or study.columns[name].free_text)
        ]
        return Profile(
            columns,
            _relations(table[numbers[:MOST_RELATED]], self._of_numbers),
            sample.weight @ sample.member,
            np.array(list(map(sample.units, sample.member.T))),
            table[study.time].nunique() / (self._stretch.max() + 1) if study.time else 0.0,
        )

    def _response(self, candidate: Candidate) -> Response:
        store, (model, policy), weight = self._evaluator.store, candidate, self._sample.weight
        link, table, pull = self._study.link, self._table, {}
        outputs = outputs_of(link, policy, store.predict_pool([model], self._sample.rows))
        for name in (part.column.name for part in store.record.encoder.words):
            # Where the model may not run, all that it does is put down to the text.
            blank = np.average(outputs, axis=0, weights=weight)
            with suppress(InputError):
                cells = table[name].mask(table[name].notna(), "")
                blank = outputs_of(
                    link, policy, store.predict([model], table.assign(**{name: cells}))
                )
            pull[name] = float(np.average(np.square(outputs - blank).sum(axis=1), weights=weight))
        return Response(
            _errors(self._evaluator, candidate),
            pull,
            list(map(self._of_numbers, outputs.T)),
            float(np.average(outputs[:, 0], weights=weight)),
        )

    def _counted(
        self,
        codes: np.ndarray,
        size: int,
        lows: np.ndarray | None = None,
        highs: np.ndarray | None = None,
    ) -> Histogram:
        sample, stretch = self._sample, self._stretch
        shape, cell = (stretch.max() + 1, size), stretch * size + codes
        each = [np.bincount(cell, sample.weight * own, np.prod(shape)) for own in sample.member.T]
        counts, rows = np.reshape(each, (-1, *shape)), sample.weight.sum() ** 2
        found = Histogram(
            counts.round(DECIMALS), rows / (sample.weight @ sample.weight), lows, highs
        )
        # Stretches that are alike need no counts of their own.
        whole = counts.sum(axis=1, keepdims=True).round(DECIMALS)
        return found if found.wandering else replace(found, counts=whole)

    def _of_numbers(self, numbers: np.ndarray) -> Histogram:
        lows, highs = bins_of(numbers, self._study.cases[self._sample.rows])
        return self._counted(codes_of(numbers, highs), FIRST + len(highs), lows, highs)


def _stretches(order: np.ndarray) -> np.ndarray:
    count = np.clip(len(order) // ROWS_PER_STRETCH, 1, STRETCHES)
    rank = pd.Series(order).rank(method="min", na_option="top").to_numpy(dtype=int) - 1
    return np.asarray(np.unique(rank * count // len(order), return_inverse=True)[1])


def _relations(numbers: pd.DataFrame, of_numbers: Callable[[np.ndarray], Histogram]) -> Relations:
    numbers = numbers.astype(float)
    numbers = numbers.loc[:, (numbers.std() > 0) & (numbers.isna().mean() < 1 / MOST_RELATED)]
    names, full, slopes = list(numbers), numbers.dropna(), {}
    # With few rows to a column, the others explain it by luck.
    if len(full) >= ROWS_PER_STRETCH * len(names) > 0:
        spread = numbers.std().to_numpy()
        inverse = np.linalg.inv(full.corr().fillna(0) + 1e-3 * np.eye(len(names)))
        for at in np.flatnonzero(1 - 1 / np.diag(inverse) >= EXPLAINED):
            slopes[names[at]] = inverse[at] / inverse[at, at] * spread[at] / spread
    rests = {name: of_numbers(numbers.to_numpy() @ own) for name, own in slopes.items()}
    return Relations(names, slopes, rests)


def _without_rarest(vocabulary: Vocabulary) -> Vocabulary:
    """What it would know of each of the study's texts, had it not seen that one."""
    kept = {name: idf < idf.max(initial=0) for name, idf in vocabulary.idf.items()}
    terms, idf = ({k: own[k][kept[k]] for k in kept} for own in (vocabulary.terms, vocabulary.idf))
    return replace(vocabulary, terms=terms, idf=idf)


def _errors(evaluator: Evaluator, candidate: Candidate) -> np.ndarray:
    """About their mean: a service level is too high on purpose."""
    study, rows, (model, policy) = evaluator.problem, evaluator.held_out, candidate
    outputs, spreads = outputs_of(study.link, policy, rows.raw([model])), []
    for k in np.unique(study.task_of, return_index=True)[1]:
        weight = rows.weights(k)
        errors, weight = (outputs - rows.labels(k))[weight > 0], weight[weight > 0]
        spreads.append(np.trace(np.atleast_2d(np.cov(errors.T, aweights=weight, ddof=0))))
    # Labels of one class alone can leave next to no error to go by.
    return np.asarray(np.sqrt(np.maximum(spreads, max(np.mean(spreads) / 10, 1e-300))))
