"""Which models' scores are probabilities, and the front of one such model's cutoffs."""

from numbers import Real

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option
from mol_core.front.presets import POOLED
from mol_core.measures.definitions import ERROR_RATE, prediction
from mol_core.measures.subjects import objective_subjects
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record

# Classes whose weights differ by less than this factor count as weighted evenly.
EVEN = 1.02
CUTOFFS = 199


def score_note(record: Record, model: int) -> str | None:
    if not record.summary.classes:
        return None
    objectives = record.objectives
    if len({objective.target for objective in objectives}) > 1:
        return "This model's scores are a compromise between targets, not a probability of any one."
    if not any(objective.by_class for objective in objectives):
        return None
    problem, size = record.problem, record.archive.array("pool-full.npz", "size")
    emphasis = np.zeros((len(problem.tasks), len(problem.classes)))
    for k, weight in enumerate(record.models.weights[model]):
        costs = problem.costs(k)
        emphasis[problem.task_of[k]] += weight / size[k] * (1 if costs is None else costs)
    if (emphasis.max(axis=1) <= EVEN * emphasis.min(axis=1)).all():
        return None
    return (
        "This model's scores are not probabilities: its trade-off gives some classes more weight "
        "than they have in the data. Use its predicted class, or its scores to rank."
    )


def checked_cutoff(record: Record, cutoff: object) -> float:
    if not isinstance(cutoff, Real) or not 0 < float(cutoff) < 1:
        raise InputError(f"The cutoff is {cutoff}; give a probability between 0 and 1.")
    _check_two_classes(record)
    return float(cutoff)


def _check_two_classes(record: Record) -> None:
    if len(record.summary.classes) != 2:
        raise InputError("A cutoff needs a study of two classes; pick by weights instead.")


def calibrated_model(record: Record) -> int:
    """The two-class model whose scores are probabilities."""
    _check_two_classes(record)
    model = record.models.index[record.summary.presets[POOLED]]
    if score_note(record, model):
        raise InputError(
            "No model of this study gives probabilities to cut; learn one target with "
            f"{Option('per_class', True)}."
        )
    return model


def cutoff_grid(store: ModelStore) -> np.ndarray:
    """Even steps, and the scores' own quantiles, which matter when a class is rare."""
    chance = store.record.link.mean(store.held_out([calibrated_model(store.record)]))
    levels = np.linspace(0, 1, CUTOFFS + 2)[1:-1]
    cutoffs = np.unique([float(f"{c:.3g}") for c in (*levels[1::2], *np.quantile(chance, levels))])
    return cutoffs[(cutoffs > 0) & (cutoffs < 1)]


def cutoff_front(store: ModelStore) -> pd.DataFrame:
    record, cutoffs = store.record, cutoff_grid(store)
    predicted = prediction(record.link, store.held_out([calibrated_model(record)]), cutoffs)
    front = {"cutoff": cutoffs}
    for name, subject in zip(record.names, objective_subjects(record.held_out), strict=True):
        rates = ERROR_RATE.ratio(subject, predicted[subject.rows])
        front[f"error_rate.{name}"] = rates.interval().value
    return pd.DataFrame(front)
