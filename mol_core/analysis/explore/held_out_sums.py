"""One pass over a study's held-out predictions, from which the everyday measures follow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mol_core.analysis.explore.sampling import model_chunks, pool_sample
from mol_core.errors import InputError
from mol_core.learning.labeling import Labeling
from mol_core.measures import intervals as metrics
from mol_core.measures.intervals import Interval, Tally
from mol_core.measures.subjects import Subject, objective_subjects, populations, searches
from mol_core.problem.links import per_class
from mol_core.study.calibration import calibrated_model, cutoff_front
from mol_core.study.storage.record import Record

# A confusion table with more classes cannot be read at a glance, and grows with their square.
MOST_CONFUSED = 12

#: For a subject, (its rows, predictors) predicted numbers or class indices.
Says = Callable[[Subject], np.ndarray]


@dataclass(frozen=True, eq=False)
class Tallies:
    """Of some predictors: a tally per objective and per search, and (C, C, M) per population."""

    objectives: list[Tally]
    searches: list[Tally]
    confusion: list[np.ndarray]

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> "Tallies":
        def join(tallies: Sequence[Tally]) -> Tally:
            totals, products = zip(*((it.totals, it.products) for it in tallies), strict=True)
            return Tally(np.concatenate(totals, axis=-1), np.concatenate(products, axis=-1))

        return cls(
            [join(each) for each in zip(*(it.objectives for it in parts), strict=True)],
            [join(each) for each in zip(*(it.searches for it in parts), strict=True)],
            [np.dstack(each) for each in zip(*(it.confusion for it in parts), strict=True)],
        )


class Evidence:
    """Results are for every model in the record's order, and then for every cutoff.

    Models are only ever added, so work on earlier ones is kept. Not safe across threads.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.classes = len(record.summary.classes)
        self.objectives = objective_subjects(record)
        self.searches = searches(record)
        self.confused = populations(record) if 0 < self.classes <= MOST_CONFUSED else []
        self._tallies: dict[str, Tallies] = {}
        self._errors: dict[str, np.ndarray] = {}
        self._areas: dict[str, np.ndarray] = {}

    @cached_property
    def calibrated(self) -> int | None:
        """The model whose cutoff can be moved, if there is one."""
        try:
            return calibrated_model(self.record)
        except InputError:
            return None

    @cached_property
    def cutoffs(self) -> np.ndarray:
        if self.calibrated is None:
            return np.empty(0)
        return cutoff_front(self.record)["cutoff"].to_numpy()

    @cached_property
    def sample(self) -> Labeling:
        return pool_sample(self.record)

    def _chunks(self, count: int, rows: int) -> Iterator[tuple[str, np.ndarray]]:
        """The first `count` models in pieces that never change, each with a key."""
        batch = self.record.models.batch[:count]
        for name in dict.fromkeys(batch):
            cells = rows * self.record.problem.outputs
            for chunk in model_chunks(np.flatnonzero(batch == name), cells):
                yield self.record.models.ids[chunk[0]], chunk

    def _said(self, raw: np.ndarray) -> np.ndarray:
        """(n, C, M) raw predictions to (n, M) numbers or class indices."""
        if not self.classes:
            return self.record.link.mean(raw)[:, 0]
        return (raw[:, 0] > 0 if self.classes == 2 else raw.argmax(axis=1)).astype(np.int16)

    def _cut(self, raw: np.ndarray) -> np.ndarray:
        """One model's (n, 1, 1) raw predictions to (n, cutoffs) class indices."""
        return np.asarray(self.record.link.mean(raw)[:, 0] >= self.cutoffs).astype(np.int16)

    def _tally(self, says: Says) -> Tallies:
        if not self.classes:
            errors = [metrics.residuals(it.label, says(it), it.cases) for it in self.objectives]
            return Tallies(errors, [], [])
        return Tallies(
            [metrics.mistakes(says(it) != it.label[:, None], it.cases) for it in self.objectives],
            [
                metrics.detections(it.label == it.sought, says(it) == it.sought, it.cases)
                for it in self.searches
            ],
            [metrics.confusion(it.label, says(it), self.classes) for it in self.confused],
        )

    def _tally_of(self, said: np.ndarray) -> Tallies:
        return self._tally(lambda subject: said[subject.rows])

    def tallies(self, count: int) -> Tallies:
        """Of the first `count` models, and of the cutoffs."""
        parts = []
        for key, chunk in self._chunks(count, len(self.record.judged.rows)):
            if key not in self._tallies:
                self._tallies[key] = self._tally_of(self._said(self.record.held_out(chunk)))
            parts.append(self._tallies[key])
        return Tallies.joined(parts + self._cutoff_tallies)

    @cached_property
    def _cutoff_tallies(self) -> list[Tallies]:
        if self.calibrated is None:
            return []
        return [self._tally_of(self._cut(self.record.held_out([self.calibrated])))]

    @cached_property
    def supervised(self) -> Tallies:
        return self._tally_of(self._said(self.record.supervised("predictions")))

    @cached_property
    def baselines(self) -> Tallies:
        names = self.record.summary.baselines
        raw = np.stack([self.record.baseline_predictions(name) for name in names], axis=-1)
        return self._tally(lambda subject: self._said(raw[subject.rows, subject.objective]))

    def estimated_errors(self, count: int) -> np.ndarray:
        """(predictors, K) error rates if the teachers' probabilities were the truth."""
        parts, rows = [], self.sample.rows
        for key, chunk in self._chunks(count, len(rows)):
            if key not in self._errors:
                self._errors[key] = self._wrong(self._said(self.record.predict_rows(chunk, rows)))
            parts.append(self._errors[key])
        if self.calibrated is not None:
            parts.append(self._wrong(self._cut(self.record.predict_rows([self.calibrated], rows))))
        return np.vstack(parts)

    def _wrong(self, said: np.ndarray) -> np.ndarray:
        chance = per_class(self.sample.label.transpose(0, 2, 1))
        right = sum((said == c).T @ (self.sample.mass * chance[:, c]) for c in range(self.classes))
        return np.clip(1 - right, 0, 1)

    def areas(self, count: int) -> list[Interval]:
        """Per search, the AUC of the first `count` models."""
        parts = []
        for key, chunk in self._chunks(count, len(self.record.judged.rows)):
            if key not in self._areas:
                raw = self.record.held_out(chunk)
                self._areas[key] = np.array([self._area(it, raw) for it in self.searches])
            parts.append(self._areas[key])
        return [Interval(*ends) for ends in np.concatenate(parts, axis=-1)]

    def _area(self, search: Subject, raw: np.ndarray) -> np.ndarray:
        own = raw[search.rows]
        score = own[:, 0] if self.classes == 2 else self.record.link.mean(own)[:, search.sought]
        area = metrics.auc(search.label == search.sought, score, search.cases)
        return np.array([area.value, area.low, area.high])
