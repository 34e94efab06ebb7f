"""One pass over a study's held-out predictions, from which the everyday measures follow."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mol_core.analysis.explore.sampling import model_chunks, pool_sample
from mol_core.errors import InputError
from mol_core.learning.labeling import Labeling
from mol_core.measures import definitions
from mol_core.measures.auc import auc
from mol_core.measures.definitions import Events, confusion, prediction
from mol_core.measures.intervals import EventSums, Interval
from mol_core.measures.subjects import Subject, detection_subjects, objective_subjects, populations
from mol_core.problem.links import per_class
from mol_core.study.calibration import calibrated_model, cutoff_grid
from mol_core.study.joint_classes.store import ModelStore
from mol_core.study.storage.record import Indices

# A confusion table with more classes cannot be read at a glance, and grows with their square.
MOST_CONFUSED = 12


@dataclass(frozen=True, eq=False)
class Sums:
    """Of some predictors: sums per kind of event and subject, and (C, C, M) per population."""

    events: dict[Events, list[EventSums]]
    confusion: list[np.ndarray]

    @classmethod
    def joined(cls, parts: Sequence["Sums"]) -> "Sums":
        def join(*sums: EventSums) -> EventSums:
            totals, products = zip(*((it.totals, it.products) for it in sums), strict=True)
            return EventSums(np.concatenate(totals, axis=-1), np.concatenate(products, axis=-1))

        return cls(
            {kind: list(map(join, *(it.events[kind] for it in parts))) for kind in parts[0].events},
            [np.dstack(each) for each in zip(*(it.confusion for it in parts), strict=True)],
        )


class HeldOutSums:
    """Results are for every model in the record's order, and then for every cutoff.

    Models are only ever added, so work on earlier ones is kept. Not safe across threads.
    """

    def __init__(self, store: ModelStore) -> None:
        self.store, self.record, held_out = store, store.record, store.record.held_out
        self.classes = len(self.record.summary.classes)
        self.objectives, self.detected = objective_subjects(held_out), detection_subjects(held_out)
        errors: Events = definitions.mistakes if self.classes else definitions.residuals
        self.subjects = {errors: self.objectives, definitions.detections: self.detected}
        self.confused = populations(held_out) if 0 < self.classes <= MOST_CONFUSED else []
        self._known: dict[tuple[str, str], Any] = {}

    @cached_property
    def calibrated(self) -> int | None:
        """The model whose cutoff can be moved, if there is one."""
        try:
            return calibrated_model(self.record)
        except InputError:
            return None

    @cached_property
    def cutoffs(self) -> np.ndarray:
        return np.empty(0) if self.calibrated is None else cutoff_grid(self.store)

    @cached_property
    def sample(self) -> Labeling:
        return pool_sample(self.record)

    def _in_chunks(self, count: int, rows: int, work: Callable[[np.ndarray], Any]) -> list[Any]:
        """Of the first `count` models. The chunks never change, so each is worked out once."""
        models, results = self.record.models, []
        for batch in dict.fromkeys(models.batch[:count]):
            for chunk in model_chunks(
                np.flatnonzero(models.batch == batch), rows * self.record.problem.outputs
            ):
                if (key := (work.__name__, models.ids[chunk[0]])) not in self._known:
                    self._known[key] = work(chunk)
                results.append(self._known[key])
        return results

    def _sums(self, predicted: Callable[[Subject], np.ndarray]) -> Sums:
        events = {
            kind: [EventSums.of(kind(it, predicted(it)), it.cases) for it in subjects]
            for kind, subjects in self.subjects.items()
        }
        return Sums(
            events, [confusion(it.label, predicted(it), self.classes) for it in self.confused]
        )

    def _sums_of(self, raw: np.ndarray, cutoffs: np.ndarray | None = None) -> Sums:
        predicted = prediction(self.record.link, raw, cutoffs)
        return self._sums(lambda subject: predicted[subject.rows])

    def models(self, count: int) -> Sums:
        """Of the first `count` models, and of the cutoffs."""

        def sums(chunk: np.ndarray) -> Sums:
            return self._sums_of(self.store.held_out(chunk))

        return Sums.joined(self._in_chunks(count, len(self.record.held_out.rows), sums) + self._cut)

    @cached_property
    def _cut(self) -> list[Sums]:
        if self.calibrated is None:
            return []
        return [self._sums_of(self.store.held_out([self.calibrated]), self.cutoffs)]

    @cached_property
    def supervised(self) -> Sums:
        return self._sums_of(self.record.supervised("predictions"))

    @cached_property
    def baselines(self) -> Sums:
        names, link = self.record.summary.baselines, self.record.link
        raw = np.stack([self.record.baseline_predictions(name) for name in names], axis=-1)
        return self._sums(lambda subject: prediction(link, raw[subject.rows, subject.objective]))

    def estimated_errors(self, count: int) -> np.ndarray:
        """(predictors, K) error rates if the teachers' probabilities were the truth."""
        parts = self._in_chunks(count, len(self.sample), self._wrong)
        if self.calibrated is not None:
            parts.append(self._wrong([self.calibrated], self.cutoffs))
        return np.vstack(parts)

    def _wrong(self, models: Indices, cutoffs: np.ndarray | None = None) -> np.ndarray:
        sample = self.sample
        predicted = prediction(
            self.record.link, self.store.predict_rows(models, sample.rows), cutoffs
        )
        chance = per_class(sample.label.transpose(0, 2, 1))
        right = sum((predicted == c).T @ (sample.mass * chance[:, c]) for c in range(self.classes))
        return np.clip(1 - right, 0, 1)

    def areas(self, count: int) -> list[Interval]:
        """Per detected class, the AUC of the first `count` models."""
        parts = self._in_chunks(count, len(self.record.held_out.rows), self._areas)
        return [Interval(*ends) for ends in np.concatenate(parts, axis=-1)]

    def _areas(self, models: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        raw, areas = self.store.held_out(models), []
        for subject in self.detected:
            own, positive = raw[subject.rows], subject.positive_class
            score = own[:, 0] if self.classes == 2 else self.record.link.mean(own)[:, positive]
            areas.append(astuple(auc(subject.label == positive, score, subject.cases)))
        return areas
