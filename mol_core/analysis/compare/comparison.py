"""A few choices of one study, and what each of them predicts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mol_core.front.presets import BALANCED, POOLED, UNTOUCHED, subject
from mol_core.learning.features.design import row_slices
from mol_core.learning.measuring.baselines import BUILT_IN
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.per_objective import title_of
from mol_core.measures.policies import Candidate, Candidates, Review
from mol_core.measures.quantity import Quantity
from mol_core.record.joint_classes.calibration import calibrated
from mol_core.record.record import Record

IN_REVIEW = "(review)"


class Comparison:
    """Arrays have one entry per choice on their last axis. Raw predictions are (n, C, M)."""

    def __init__(self, evaluator: Evaluator, ids: Sequence[str]) -> None:
        self.evaluator, self.store, self.record = evaluator, evaluator.store, evaluator.record
        todays = {own.id(self.record): own for own in todays_models(self.record).values()}
        self.candidates = Candidates.of(
            todays.get(id) or _unmistakable(Candidate.named(self.record, id)) for id in ids
        )
        self.models, self.classes = self.candidates.models, self.record.summary.classes

    def table(self, quantity: Quantity) -> MeasureTable:
        return self.evaluator.table(quantity, self.candidates)

    @cached_property
    def fitted(self) -> np.ndarray:
        """Raw predictions of the models that would be exported, on every row of the study."""
        rows = np.arange(len(self.record.problem.table))
        parts = [self.store.predict_rows(self.models, rows[part]) for part in row_slices(len(rows))]
        return np.concatenate(parts)

    def actions(self, raw: np.ndarray) -> np.ndarray:
        """(n, M) predicted numbers, or class indices."""
        return self.candidates.actions(self.record.link, raw)

    def scores(self, raw: np.ndarray) -> np.ndarray:
        """(n, classes or 1, M) probabilities or numbers, as exports give them."""
        return self.record.link.scores(
            calibrated(self.evaluator.solver.calibrations(self.models), raw)
        )

    def decisions(self, raw: np.ndarray) -> np.ndarray:
        """(n, classes, M) 1 for the predicted class, and 0 for the others or under review."""
        return 1.0 * (self.actions(raw)[:, None] == np.arange(len(self.classes))[:, None])


def todays_models(record: Record) -> dict[str, Candidate]:
    """By column, the models that the user gave. Of a baseline, only held-out rows are known."""
    summary, found = record.summary, {}
    for name in summary.recipe.get("baseline", ()):
        stored = f"column {name}" if name in BUILT_IN else name
        found[name] = Candidate(-1 - summary.baselines.index(stored))
    if UNTOUCHED in summary.presets:
        found[summary.recipe["build_on"]] = Candidate.named(record, summary.presets[UNTOUCHED])
    return found


def todays_ids(record: Record) -> dict[str, str]:
    return {name: own.id(record) for name, own in todays_models(record).items()}


def baseline_ids(record: Record) -> dict[str, str]:
    """By column, the ids of those that cannot predict."""
    return {name: id for name, id in todays_ids(record).items() if id not in record.models.index}


def _unmistakable(candidate: Candidate) -> Candidate:
    """Side by side, no decision's own word for review applies."""
    if not isinstance(policy := candidate.policy, Review):
        return candidate
    return Candidate(candidate.model, replace(policy, label=IN_REVIEW))


def landmarks(record: Record) -> dict[str, str]:
    """Name to id of the models that every study has: the presets, then each objective's best."""
    presets, offered = record.presets, record.models.offered
    # It comes first, to be the reference.
    given = {UNTOUCHED: presets[UNTOUCHED]} if UNTOUCHED in presets else {}
    if len(record.names) == 1:
        return given | {subject(1).capitalize(): presets[BALANCED]}
    best = offered[record.models.estimated[offered].argmin(axis=0)]
    corners = {
        f"Best for {title_of(objective)}": record.models.ids[model]
        for objective, model in zip(record.objectives, best, strict=True)
    }
    return {**given, BALANCED: presets[BALANCED], POOLED: presets[POOLED], **presets, **corners}
