"""Which models' scores are probabilities."""

import numpy as np

from mol_core.errors import InputError, Option
from mol_core.front.presets import POOLED
from mol_core.record.record import Record

# Classes whose weights differ by less than this factor count as weighted evenly.
EVEN = 1.02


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


def calibrated_model(record: Record) -> int:
    """The classifier whose scores are probabilities."""
    model = record.models.index[record.summary.presets[POOLED]]
    if score_note(record, model):
        raise InputError(
            "No model of this study gives probabilities to cut; learn one target with "
            f"{Option('per_class', True)}."
        )
    return model
