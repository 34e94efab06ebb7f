"""A few choices of one study, and what each of them predicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mol_core.front.presets import BALANCED, POOLED
from mol_core.learning.features.design import chunks
from mol_core.measures.subjects import title_of
from mol_core.problem.links import per_class
from mol_core.study.choice import model_of
from mol_core.study.study import Study, record_of


class Lineup:
    """Arrays have one entry per choice on their last axis. Raw predictions are (n, C, M)."""

    def __init__(self, study: Study, ids: Sequence[str]) -> None:
        self.record = record_of(study)
        self.choices = [study.choice(each) for each in ids]
        self.models = [model_of(choice)[1] for choice in self.choices]
        self.classes = self.record.summary.classes

    @cached_property
    def held_out(self) -> np.ndarray:
        """Raw predictions on the judged rows, each from a fit that did not see it."""
        return self.record.held_out(self.models)

    @cached_property
    def fitted(self) -> np.ndarray:
        """Raw predictions of the models that would be exported, on every row of the study."""
        rows = np.arange(len(self.record.problem.table))
        parts = [self.record.predict_rows(self.models, rows[part]) for part in chunks(len(rows))]
        return np.concatenate(parts)

    def scores(self, raw: np.ndarray) -> np.ndarray:
        """(n, classes, M) scores that sum to 1, or (n, 1, M) predicted numbers."""
        mean = self.record.link.mean(raw)
        return per_class(mean) if self.classes else mean

    def said(self, raw: np.ndarray) -> np.ndarray:
        """(n, M) predicted numbers, or class indices."""
        scores = self.scores(raw)
        if not self.classes:
            return scores[:, 0]
        named = scores.argmax(axis=1)
        for at, choice in enumerate(self.choices):
            if choice.cutoff is not None:
                named[:, at] = scores[:, 1, at] >= choice.cutoff
        return np.asarray(named)

    def decisions(self, raw: np.ndarray) -> np.ndarray:
        """(n, classes, M) 1 for the predicted class, and 0 for the others."""
        return 1.0 * (self.said(raw)[:, None] == np.arange(len(self.classes))[:, None])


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
