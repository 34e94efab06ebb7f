"""A few choices of one study, and what each of them predicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mol_core.front.presets import BALANCED, POOLED
from mol_core.learning.features.design import row_slices
from mol_core.measures.definitions import Measure, Ratio, prediction
from mol_core.measures.subjects import Subject, title_of
from mol_core.study.choice import model_of
from mol_core.study.study import Study, record_of, store_of


class Comparison:
    """Arrays have one entry per choice on their last axis. Raw predictions are (n, C, M)."""

    def __init__(self, study: Study, ids: Sequence[str]) -> None:
        self.store = store_of(study)
        self.record = self.store.record
        self.choices = [study.choice(each) for each in ids]
        self.models = [model_of(choice)[1] for choice in self.choices]
        self.classes = self.record.summary.classes

    @cached_property
    def held_out(self) -> np.ndarray:
        """Raw predictions on the held-out rows, each from a fit that did not see it."""
        return self.store.held_out(self.models)

    @cached_property
    def fitted(self) -> np.ndarray:
        """Raw predictions of the models that would be exported, on every row of the study."""
        rows = np.arange(len(self.record.problem.table))
        parts = [self.store.predict_rows(self.models, rows[part]) for part in row_slices(len(rows))]
        return np.concatenate(parts)

    def predicted(self, raw: np.ndarray) -> np.ndarray:
        """(n, M) predicted numbers, or class indices."""
        cutoffs = np.array([choice.cutoff for choice in self.choices], dtype=float)
        return prediction(self.record.link, raw, cutoffs)

    def ratio(self, subject: Subject, measure: Measure) -> Ratio:
        raw, k, held_out = self.held_out[subject.rows], subject.objective, self.record.held_out
        if measure.key != "risk":
            return measure.ratio(subject, self.predicted(raw))
        losses = held_out.losses(k, subject.rows, raw)
        return Ratio(measure, [losses, np.ones((len(raw), 1))], subject.cases)

    def decisions(self, raw: np.ndarray) -> np.ndarray:
        """(n, classes, M) 1 for the predicted class, and 0 for the others."""
        return 1.0 * (self.predicted(raw)[:, None] == np.arange(len(self.classes))[:, None])


def landmarks(study: Study) -> dict[str, str]:
    """Name to id of the models that every study has: the presets, then each objective's best."""
    record, presets = record_of(study), study.presets
    offered = record.models.offered
    best = offered[record.models.estimated[offered].argmin(axis=0)]
    corners = {
        f"Best for {title_of(objective)}": record.models.ids[model]
        for objective, model in zip(record.objectives, best, strict=True)
    }
    return {BALANCED: presets[BALANCED], POOLED: presets[POOLED], **presets, **corners}
