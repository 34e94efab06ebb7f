"""Any quantity of any candidates: measured with its variance, and estimated by the teachers."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mol_core.deciding.rules import Quantity
from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures import cutoffs, definitions
from mol_core.measures.auc import auc
from mol_core.measures.definitions import ALARM, HIT, NEGATIVE, POSITIVE, Measure, prediction
from mol_core.measures.differences import gap_and_ratio
from mol_core.measures.held_out import HeldOut, Pool, PseudoLabeled, Sample
from mol_core.measures.intervals import Cases, EventSums, Interval, Moments
from mol_core.measures.parts import Part, measure_of, parts_of
from mol_core.measures.subjects import Subject
from mol_core.problem.links import per_output
from mol_core.record.joint_classes.store import ModelStore

KEPT_READINGS = 12
FEW = 10
LABEL_FREE = "selection_rate"
UNCUT_MEASURES = ("auc", "risk")
# The events of `mistakes`, and of `detections` of the first class, from those of the second.
AS_MISTAKES = np.array([POSITIVE - HIT + ALARM, POSITIVE + NEGATIVE])
AS_FIRST_CLASS = np.array([NEGATIVE - ALARM, POSITIVE - HIT, NEGATIVE, POSITIVE])


@dataclass(frozen=True, eq=False)
class Candidates:
    """(N,) models' indices, and their cutoffs; NaN for none."""

    models: np.ndarray
    cutoffs: np.ndarray

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, float | None]]) -> "Candidates":
        return cls(np.array([it[0] for it in pairs]), np.array([it[1] for it in pairs], float))

    @classmethod
    def uncut(cls, models: np.ndarray) -> "Candidates":
        return cls(models, np.full(len(models), np.nan))

    def __len__(self) -> int:
        return len(self.models)

    def take(self, which: np.ndarray) -> "Candidates":
        return Candidates(self.models[which], self.cutoffs[which])

    def pair(self, at: int) -> tuple[int, float | None]:
        return int(self.models[at]), None if np.isnan(self.cutoffs[at]) else float(self.cutoffs[at])

    def predictions(self, sample: Sample) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Raw predictions and their cutoffs, for as many at a time as fit in memory."""
        for chunk in sample.chunks(len(self)):
            models, each = np.unique(self.models[chunk], return_inverse=True)
            yield sample.raw(models)[..., each], self.cutoffs[chunk]

    def pairs(self) -> list[tuple[int, float | None]]:
        return [self.pair(at) for at in range(len(self))]


class Reading:
    """One quantity of some candidates. Arrays are (groups, candidates)."""

    def __init__(self, reader: "Reader", quantity: Quantity, candidates: Candidates) -> None:
        self._reader, self._candidates, self.quantity = reader, candidates, quantity
        self.measure = measure_of(reader.problem, quantity)
        self.parts = parts_of(reader.problem, quantity)
        # The order in which groups that tie count as the worst.
        self._ties = np.arange(len(self.parts))
        self.label_free = quantity.key == LABEL_FREE
        self.sample = reader.pool if self.label_free else reader.labeled

    @cached_property
    def measured(self) -> Moments:
        return self._reader.moments(self.sample, self.measure, self.parts, self._candidates)

    @cached_property
    def estimated(self) -> Moments:
        """What measuring would give if the teachers were right."""
        if self.label_free:
            return self.measured
        reader, (measured, variance, units) = self._reader, self.measured
        value = reader.moments(reader.pseudo, self.measure, self.parts, self._candidates).value
        value = np.where(np.isnan(value).all(axis=1, keepdims=True), measured, value)
        if self.measure.most < np.inf:
            value = np.clip(value, 0, 1)
            variance = value * (1 - value) / units
        return Moments(value, variance, units)

    def shown_as(self, quantity: Quantity, names: list[str], order: np.ndarray) -> "Reading":
        """The same numbers, with these names for the groups and then in this order."""
        shown = copy(self)
        shown._ties = np.argsort(order)[self._ties]
        shown.quantity = quantity
        shown.parts = [replace(self.parts[at], name=names[at]) for at in order]
        for key in vars(self).keys() & {"measured", "estimated"}:
            vars(shown)[key] = Moments(*(it[order] for it in vars(self)[key]))
        return shown

    @property
    def higher(self) -> bool:
        between = self.quantity.between
        return between == "ratio" if between else self.measure.higher

    def values(self, *, estimated: bool = False) -> np.ndarray:
        """(N,) the gap, the ratio, or the worst group; NaN if any group is undefined."""
        values = self.estimated.value if estimated else self.measured.value
        values = self.measure.value(values)
        if self.quantity.between == "gap":
            return np.asarray(np.ptp(values, axis=0))
        if self.quantity.between == "ratio":
            return values.min(axis=0) / np.where(values.max(axis=0) > 0, values.max(axis=0), np.nan)
        return np.take_along_axis(values, self.worst(values)[None], axis=0)[0]

    def badness(self, *, estimated: bool) -> np.ndarray:
        """(N,) lower is better, and infinite where it is undefined."""
        values = self.values(estimated=estimated)
        return np.nan_to_num(-values if self.higher else np.abs(values), nan=np.inf, posinf=np.inf)

    def worst(self, values: np.ndarray, side: int | None = None) -> np.ndarray:
        """(N,) the worst group, for a rule on this `side` or else by the measure's direction."""
        if side is None:
            badness = -values if self.measure.higher else np.abs(values)
        else:
            badness = -side * values
        return np.asarray(self._ties[badness[self._ties].argmax(axis=0)])

    def cases(self) -> np.ndarray:
        """(G,) how many rows the first candidate's values rest on."""
        subjects, measure = map(self.sample.subject, self.parts), self.measure
        if measure.key in UNCUT_MEASURES:
            return np.array([len(it.rows) for it in subjects])
        predicted = self._reader.predicted(self.sample, *self._candidates.pair(0))
        below = (measure.ratio(it, predicted[it.rows]).terms[1] for it in subjects)
        return np.array([np.count_nonzero(it) for it in below])

    def interval(self, side: int | None = None) -> Interval:
        """(N,) at 95%, of the gap, the ratio or the worst group."""
        if self.quantity.between:
            return gap_and_ratio(self.measure, self.measured)[self.quantity.between == "ratio"]
        ends = self.measure.ends(self.measured)
        at = self.worst(ends.value, side), np.arange(ends.value.shape[1])
        return Interval(ends.value[at], ends.low[at], ends.high[at])


class Reader:
    """Reads a study's measured models. It keeps what a search needs again."""

    def __init__(self, store: ModelStore) -> None:
        self.store, self.record, self.problem = store, store.record, store.record.problem
        self.held_out = HeldOut(store)
        self.labeled: Sample = self.held_out
        self.pool: Sample = Pool(store)
        self._readings = {many: lru_cache(KEPT_READINGS)(self._read) for many in (False, True)}
        self.everything = lru_cache(1)(self._everything)

    @cached_property
    def pseudo(self) -> PseudoLabeled:
        return PseudoLabeled(self.store)

    def read(self, quantity: Quantity, candidates: Candidates) -> Reading:
        """Readings of a few candidates are cheap, and must not push out those of all."""
        return self._readings[len(candidates) > FEW](quantity, candidates)

    def _read(self, quantity: Quantity, candidates: Candidates) -> Reading:
        return Reading(self, quantity, candidates)

    def _everything(self, count: int) -> Candidates:
        """The first `count` models, with every cutoff if they have two classes."""
        grid = cutoffs.GRID if len(self.problem.classes) == 2 else np.array([np.nan])
        return Candidates(np.repeat(np.arange(count), len(grid)), np.tile(grid, count))

    def predicted(self, sample: Sample, model: int, cutoff: float | None) -> np.ndarray:
        return prediction(self.record.link, sample.raw([model]), cutoff)

    def moments(
        self, sample: Sample, measure: Measure, parts: list[Part], candidates: Candidates
    ) -> Moments:
        subjects = [sample.subject(part) for part in parts]
        models, each = np.unique(candidates.models, return_inverse=True)
        if measure.key in UNCUT_MEASURES or not self.problem.classes:
            found = self._listed(sample, measure, subjects, Candidates.uncut(models))[..., each]
        else:
            found, at = np.empty((3, len(parts), len(each))), cutoffs.positions(candidates.cutoffs)
            on = (at >= 0) & (len(self.problem.classes) == 2)
            if on.any():
                grid = self._on_grid(sample, measure, subjects, models)
                found[..., on] = grid[..., (each * len(cutoffs.GRID) + at)[on]]
            if not on.all():
                found[..., ~on] = self._listed(sample, measure, subjects, candidates.take(~on))
        if sample is not self.held_out and not measure.signed and measure.most == np.inf:
            noise = np.nan_to_num(self.of_baseline(TEACHER, measure, parts).value)
            # A forecast holds the noise already.
            noise *= [[self._own(measure, it).events is not definitions.misses] for it in subjects]
            found[0] = np.hypot(found[0], noise) if measure.key == "mae" else found[0] + noise
        return self._judged(found, measure, parts) if sample is self.held_out else Moments(*found)

    def _own(self, measure: Measure, subject: Subject) -> Measure:
        """A side's risk is an everyday measure."""
        side = self.problem.objectives[subject.objective].side
        return definitions.BY_SIDE[side] if side and measure.key == "risk" else measure

    def _judged(self, found: np.ndarray, measure: Measure, parts: list[Part]) -> Moments:
        """From (3, G, N), undefined where the held-out rows lack a class that it depends on."""
        found[:, [self.held_out.lacks(part, measure) for part in parts]] = np.nan
        return Moments(*found)

    def of_baseline(self, name: str, measure: Measure, parts: list[Part]) -> Moments:
        """(G, 1) on the held-out rows, each by its own objective's baseline; 0 without one."""
        if name not in self.record.summary.baselines:
            return Moments(*np.zeros((3, len(parts), 1)))
        raw, found = self.record.baseline_predictions(name), []
        for part in parts:
            owner = np.argmax([self.held_out.weights(k) for k in part.objectives], axis=0)
            own = raw[np.arange(len(raw)), np.array(part.objectives)[owner], :, None]
            found.append(self._of(measure, self.held_out.subject(part), own, np.array([np.nan])))
        return self._judged(np.stack(found, axis=1), measure, parts)

    def of_supervised(self, measure: Measure, parts: list[Part]) -> Moments:
        """(G, M) of the front that was trained on the labels alone."""
        raw = self.record.supervised("predictions")
        uncut = np.full(raw.shape[2], np.nan)
        each = [self._of(measure, self.held_out.subject(part), raw, uncut) for part in parts]
        return self._judged(np.stack(each, axis=1), measure, parts)

    def _listed(
        self, sample: Sample, measure: Measure, subjects: list[Subject], candidates: Candidates
    ) -> np.ndarray:
        """(3, G, N)."""
        found = []
        for raw, cut in candidates.predictions(sample):
            found.append(np.stack([self._of(measure, it, raw, cut) for it in subjects], axis=1))
        return np.concatenate(found, axis=-1)

    def _of(
        self, measure: Measure, subject: Subject, raw: np.ndarray, cut: np.ndarray
    ) -> np.ndarray:
        """(3, N) moments, from raw predictions on all of the sample's rows."""
        raw, link, label = raw[subject.rows], self.record.link, subject.label
        if not len(raw):
            return np.full((3, len(cut)), np.nan)
        if (measure := self._own(measure, subject)).key == "auc":
            return np.array(tuple(_area(subject, link.scores(raw)[:, subject.positive_class])))
        if measure.key == "risk":
            classes = np.arange(len(self.problem.classes))[None]
            label = per_output(1.0 * subject.is_class(classes)) if classes.size else label[:, None]
            losses = self.problem.losses[subject.objective].value(label, raw)
            events = [losses, np.ones((len(raw), 1))]
        else:
            events = measure.events(subject, prediction(link, raw, cut))
        return np.array(tuple(measure.moments(EventSums.of(events, subject.cases))))

    def _on_grid(
        self, sample: Sample, measure: Measure, subjects: list[Subject], models: np.ndarray
    ) -> np.ndarray:
        """(3, G, N)."""
        if measure.events is definitions.mistakes or subjects[0].positive_class == 0:
            basis = AS_MISTAKES if measure.events is definitions.mistakes else AS_FIRST_CLASS
            measure = replace(measure, above=measure.above @ basis, below=measure.below @ basis)
        found = []
        for chunk in sample.chunks(len(models), bytes_each=2):
            bins = sample.bins(models[chunk])
            sums = (cutoffs.detection_sums(subject, bins) for subject in subjects)
            found.append(np.stack([tuple(measure.moments(it)) for it in sums], axis=1))
        return np.concatenate(found, axis=-1)


def _area(subject: Subject, score: np.ndarray) -> Moments:
    """Each row counts once as a case and once as none, by its chance to be either."""
    chance = 1.0 * subject.is_class(np.array([[subject.positive_class]]))[:, 0]
    weight = np.r_[chance, 1 - chance] * np.tile(subject.cases.weight, 2)
    kept = np.flatnonzero(weight)
    rows = kept % len(chance)
    return auc(kept < len(chance), score[rows], Cases(weight[kept], subject.cases.unit[rows]))
