"""One quantity of some candidates, by group. Every page, command and card shows these numbers."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures import cutoffs
from mol_core.measures.auc import Area
from mol_core.measures.definitions import Ratio, measure_of
from mol_core.measures.differences import correlations, gap_and_ratio, paired_difference
from mol_core.measures.groups import Group, Plan, grouping_of, plan_of
from mol_core.measures.held_out import HeldOut, PseudoLabeled, RowSet, SelfLabeled
from mol_core.measures.intervals import END_OF_95, Interval, Moments
from mol_core.measures.policies import PLAIN, Candidates
from mol_core.measures.quantity import Quantity
from mol_core.measures.subjects import Subject
from mol_core.problem.holding_out.next_period import labeled_share

# Groups count as independent if under this share of each one's units has rows in another too.
FEW_SHARED = 0.02
# Influences take this many bytes per row and candidate while they are worked out.
INFLUENCE_BYTES = 48


class StudyRows(Protocol):
    """The study's own rows, each read when it is first needed."""

    @property
    def held_out(self) -> HeldOut: ...

    @property
    def pseudo(self) -> PseudoLabeled: ...

    @property
    def self_labeled(self) -> SelfLabeled: ...


class MeasureTable:
    """On the rows of `rows`. Arrays are (G groups, N candidates) unless they say otherwise.

    The rows of a new table are grouped by the study's `plan`.
    """

    def __init__(
        self,
        study: StudyRows,
        rows: RowSet,
        quantity: Quantity,
        candidates: Candidates,
        plan: Plan | None = None,
    ) -> None:
        self._study, self.rows, self.quantity, self.candidates = study, rows, quantity, candidates
        self._estimates: dict[bool, Moments] = {}
        self.measure = measure_of(rows.problem, quantity.key, quantity.costs)
        self.plan = plan or plan_of(rows.problem, quantity)
        self._grouping = grouping_of(rows.problem, self.plan, self.measure)
        self.groups, self.lumped = self._grouping.groups, self._grouping.lumped

    @cached_property
    def subjects(self) -> list[Subject]:
        return list(map(self.rows.subject, self.groups))

    @cached_property
    def left_out(self) -> int:
        """How many rows are in no group, since their cell is empty."""
        return len({row for group in self._grouping.empty for row in self.rows.subject(group).rows})

    @cached_property
    def lacking(self) -> np.ndarray:
        """(G,) where it is undefined, since the rows lack a class that it depends on."""
        return np.array([self.rows.lacks(group, self.measure) for group in self.groups])

    @cached_property
    def plain(self) -> bool:
        """Whether each group's value rests on independent rows of equal weight."""
        measure = self.measure
        return all(
            own.cases.among(measure.needs(own.label == own.positive_class)).plain
            for own in self.subjects
        )

    def _measuring(self, moments_of: Callable[[list[Subject]], np.ndarray]) -> Moments:
        if (periods := self.rows.periods) is None:
            moments = moments_of(self.subjects)
        else:
            by_row, by_period = (
                Moments(*moments_of([subject.with_units(unit) for subject in self.subjects]))
                for unit in (np.arange(len(periods)), periods)
            )
            labeled = labeled_share(self.rows.problem, self.rows.rows)
            moments = np.array(by_row.ahead(by_period, labeled))
        moments[:, self.lacking] = np.nan
        return Moments(*moments)

    @cached_property
    def measured(self) -> Moments:
        return self._measuring(partial(self._moments, self.rows))

    @property
    def estimated(self) -> Moments:
        return self.estimate(self.candidates.reviews)

    def estimate(self, reviews: bool) -> Moments:
        """What measuring would give if the teachers were right.

        Without teachers, that is of the training labels. A model may get all of those right, so
        which cases are doubtful goes by its own chances.
        """
        own = reviews and not self.rows.record.taught
        if own not in self._estimates:
            self._estimates[own] = self._on(self._study.self_labeled if own else self._study.pseudo)
        return self._estimates[own]

    def _on(self, pseudo: RowSet) -> Moments:
        measure = self.measure
        if measure.label_free:
            return self.measured
        subjects = list(map(pseudo.subject, self.groups))
        measured, variance, units, freedom = self.measured
        value = self._moments(pseudo, subjects)[0]
        if measure.noise and TEACHER in pseudo.record.summary.baselines:
            noise = np.nan_to_num(self.baseline(TEACHER).value)
            # A side's loss is taken under a forecast, which holds the noise already.
            noise[[bool(measure.scored and subject.loss.side) for subject in subjects]] = 0
            value = measure.noise(value, noise)
        value = np.where(np.isnan(value).all(axis=1, keepdims=True), measured, value)
        if measure.most < np.inf:
            value = np.clip(value, 0, 1)
            variance = value * (1 - value) / units
        return Moments(value, variance, units, freedom)

    def _moments(self, rows: RowSet, subjects: list[Subject]) -> np.ndarray:
        """(4, G, N). Many cutoffs of one model are summed in one pass."""
        measure, candidates = self.measure, self.candidates
        models, each = np.unique(candidates.models, return_inverse=True)
        if measure.scored:
            return self._one_by_one(rows, subjects, Candidates.product(models))[..., each]
        place = cutoffs.places_of(candidates)
        on = (place >= 0) & (len(rows.problem.classes) == 2)
        found = np.empty((4, len(subjects), len(candidates)))
        if on.any():
            grids = [
                np.stack([cutoffs.on_the_grid(measure, subject, bins) for subject in subjects], 1)
                for bins in (rows.bins(models[chunk]) for chunk in rows.chunks(len(models), 2))
            ]
            found[..., on] = np.dstack(grids)[..., (each * len(cutoffs.GRID) + place)[on]]
        bands = cutoffs.bands_of(candidates)
        banded = (bands >= 0).all(axis=1)
        for at in np.unique(each[banded]):
            own, known = banded & (each == at), rows.certainty(int(models[at]))
            found[..., own] = np.stack(
                [cutoffs.in_bands(measure, subject, *known, bands[own]) for subject in subjects], 1
            )
        if not (on := on | banded).all():
            found[..., ~on] = self._one_by_one(rows, subjects, candidates.take(~on))
        return found

    def _one_by_one(self, rows: RowSet, subjects: list[Subject], some: Candidates) -> np.ndarray:
        chunks = rows.predictions(some, self.measure)
        return np.dstack([self._stacked(subjects, [chunk] * len(subjects)) for chunk in chunks])

    def _stacked(self, subjects: list[Subject], predictions: list[np.ndarray]) -> np.ndarray:
        pairs = zip(subjects, predictions, strict=True)
        return np.stack([self.measure.on(own, of[own.rows]).moments for own, of in pairs], axis=1)

    def _rival(self, raw_of: Callable[[Group], np.ndarray]) -> Moments:
        predictions = list(map(raw_of, self.groups))
        if not self.measure.scored:
            predictions = [PLAIN.actions(self.rows.record.link, raw) for raw in predictions]
        return self._measuring(partial(self._stacked, predictions=predictions))

    def baseline(self, name: str) -> Moments:
        """(G, 1) of one of the study's baselines, on held-out rows."""
        return self._rival(lambda group: self._study.held_out.baseline(name, group))

    @cached_property
    def constants(self) -> Moments:
        """(G, constants) of giving every row one class, or one of many numbers."""
        one = self._study.held_out.constants[None]
        one = one if self.measure.scored else PLAIN.actions(self.rows.record.link, one)
        every = np.broadcast_to(one, (len(self.rows.rows), *one.shape[1:]))
        chunks = [[every[..., at]] * len(self.groups) for at in self.rows.chunks(one.shape[-1])]
        return self._measuring(lambda own: np.dstack([self._stacked(own, at) for at in chunks]))

    def supervised(self) -> np.ndarray:
        """(G, M) values of the front that was trained on the labels alone, on held-out rows."""
        raw = self.rows.record.supervised("predictions")
        return self.measure.value(self._rival(lambda group: raw).value)

    def by_row(self) -> Iterator[list[Ratio | Area]]:
        """Each group's events, for as many candidates at a time as fit in memory."""
        for chunk in self.rows.predictions(self.candidates, self.measure, INFLUENCE_BYTES):
            yield [self.measure.on(subject, chunk[subject.rows]) for subject in self.subjects]

    def differences(self, reference: int) -> tuple[Interval, np.ndarray]:
        """From one of a few candidates, and where the two are the same on every case."""
        chunks = self.rows.predictions(self.candidates, self.measure)
        predicted, differences, same = np.concatenate(list(chunks), axis=-1), [], []
        for subject in self.subjects:
            found = self.measure.on(subject, predicted[subject.rows])
            differences.append(paired_difference(self.measure, found, reference))
            parts = np.vstack([found.moments.value, found.influence])
            same.append(np.isclose(parts, parts[:, [reference]], rtol=1e-9, atol=0).all(axis=0))
        return Interval(
            *np.where(self.lacking[:, None], np.nan, np.stack(differences, axis=1))
        ), np.array(same)

    @cached_property
    def cases(self) -> np.ndarray:
        """How many rows each value rests on."""
        return np.hstack([[group.counted for group in chunk] for chunk in self.by_row()])

    @cached_property
    def ends(self) -> Interval:
        """At 95%. An objective's own risk has the study's band, which holds for all models."""
        ends, record = np.array(self.measure.ends(self.measured)), self.rows.record
        for at, group in enumerate(self.groups if (self.candidates.models >= 0).all() else ()):
            if (k := self.rows.objective_with(group, self.measure)) is not None:
                band = np.array(record.measured(self.candidates.models))
                ends[:, at] = self.measure.value(band[..., k])
        return Interval(*ends)

    @cached_property
    def _correlation(self) -> np.ndarray:
        """(N, G, G)."""
        units = [subject.cases.sources for subject in self.subjects]
        every, groups = np.unique(np.concatenate(units), return_counts=True)
        shared, count = every[groups > 1], len(units)
        if all(np.isin(own, shared).sum() <= FEW_SHARED * len(own) for own in units):
            return np.broadcast_to(np.eye(count), (len(self.candidates), count, count))
        return np.concatenate([correlations(chunk, units) for chunk in self.by_row()])

    @property
    def comparable(self) -> list[np.ndarray]:
        """The indices of the groups of each target. Only those have a gap and a ratio."""
        prefixes = np.array([group.prefix for group in self.groups])
        return [np.flatnonzero(prefixes == prefix) for prefix in dict.fromkeys(prefixes)]

    def disparities(self, groups: np.ndarray, level: float = END_OF_95) -> dict[str, Interval]:
        """(N,) the "gap" and the "ratio" of some `comparable` groups."""
        correlation = self._correlation[:, groups[:, None], groups]
        return gap_and_ratio(self.measure, self.measured.at(groups), correlation, level)

    @property
    def higher(self) -> bool:
        between = self.quantity.between
        return between == "ratio" if between else self.measure.higher

    def worst(self, values: np.ndarray, side: int | None = None) -> np.ndarray:
        """(N,) the worst group, for a rule on this `side` or else by the measure's direction."""
        badness = -values if self.measure.higher else np.abs(values)
        badness = badness if side is None else -side * values
        # Rounding must not decide between groups that tie.
        return np.asarray(badness.astype(np.float32).argmax(axis=0))

    def values(self, *, estimated: bool = False) -> np.ndarray:
        """(N,) the gap, the ratio, or the worst group; NaN if any group is undefined."""
        return self._summed_up(self.estimated if estimated else self.measured)

    def _summed_up(self, moments: Moments) -> np.ndarray:
        values = self.measure.value(moments.value)
        if self.quantity.between == "gap":
            return np.asarray(np.ptp(values, axis=0))
        if self.quantity.between == "ratio":
            return values.min(axis=0) / np.where(values.max(axis=0) > 0, values.max(axis=0), np.nan)
        return np.take_along_axis(values, self.worst(values)[None], axis=0)[0]

    def badness(self, *, estimated: bool) -> np.ndarray:
        return self.badness_of(self.estimated if estimated else self.measured)

    def badness_of(self, moments: Moments) -> np.ndarray:
        """(N,) lower is better, and infinite where it is undefined."""
        values = self._summed_up(moments)
        return np.nan_to_num(-values if self.higher else np.abs(values), nan=np.inf, posinf=np.inf)

    def interval(self, side: int | None = None) -> Interval:
        """(N,) at 95%, of the gap, the ratio or the worst group."""
        if self.quantity.between:
            return self.disparities(self.comparable[0])[self.quantity.between]
        return self.ends.at(self.worst(self.ends.value, side), np.arange(len(self.candidates)))

    @property
    def left_out_note(self) -> str:
        """A sentence, if any rows are left out."""
        if not self.left_out:
            return ""
        rows = "row" if self.measure.label_free else "labeled row"
        rows += " is" if self.left_out == 1 else "s are"
        return f"{self.left_out:,} {rows} left out for having no {self.quantity.by!r}."
