"""Cutoffs as users give them and read them: probabilities of the class that is sought.

A policy and an id hold the model's own score at that probability, so that an id keeps its classes.
"""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from mol_core.deciding.decision import Decision
from mol_core.errors import InputError, Option
from mol_core.front.presets import POOLED
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate, Cutoff, band_of, checked_cutoff, threshold_of
from mol_core.problem.sought import sought_class
from mol_core.record.joint_classes.calibration import Calibration, score_note
from mol_core.record.record import Record

# A cutoff keeps so many decimals, unless it is next to one with half as many.
DECIMALS = 12


def calibrated_model(record: Record) -> int:
    """The classifier that counts every row the same."""
    if score_note(record):
        raise InputError(
            "No model of this study gives probabilities to cut; learn one target with "
            f"{Option('per_class', True)}."
        )
    return record.models.index[record.summary.presets[POOLED]]


def with_cutoff(evaluator: Evaluator, decision: Decision, cutoff: object) -> Decision:
    """Its model, cut at this probability of its `positive` or the study's, if there is any."""
    record = evaluator.record
    second = _turned(record, checked_cutoff(record, cutoff), decision.positive)
    calibration = evaluator.calibration(record.models.index[str(decision.model)])
    return replace(decision, policy=Cutoff(_moved(calibration, second, back=True)))


def second_cutoff(evaluator: Evaluator, candidate: Candidate) -> float | None:
    """As a probability of the second class."""
    threshold = threshold_of(candidate.policy)
    return threshold and _moved(evaluator.calibration(candidate.model), threshold)


def cutoff_of(evaluator: Evaluator, candidate: Candidate, positive: Any = None) -> float | None:
    """As `with_cutoff` takes it."""
    second = second_cutoff(evaluator, candidate)
    return second and _turned(evaluator.record, second, positive)


def review_of(evaluator: Evaluator, candidate: Candidate) -> tuple[float, float] | None:
    """Probabilities of the second class; among more classes, the likeliest one's own scores."""
    if not (band := band_of(candidate.policy)) or not band[0]:
        return band
    calibration = evaluator.calibration(candidate.model)
    return _moved(calibration, band[0]), _moved(calibration, band[1])


def _moved(calibration: Calibration, score: float, *, back: bool = False) -> float:
    """Rounded so that a short number comes back whole from the inverse."""
    if not calibration:
        return score
    exact, least = (calibration.score if back else calibration.probability)(score), 10.0**-DECIMALS
    short = round(exact, DECIMALS // 2)
    near = abs(short - exact) < 1e3 * least and 0 < short < 1
    return short if near else min(max(round(exact, DECIMALS), least), 1 - least)


def _turned(record: Record, score: float, positive: Any) -> float:
    """Between a chance of the second class and one of this `positive`, or else the study's."""
    named = record.summary.recipe.get("positive") if positive is None else positive
    if named is None or sought_class(record.problem, named) == 1:
        return score
    # In decimals, so that 0.07 gives 0.93 and comes back whole.
    return checked_cutoff(record, float(1 - Decimal(repr(score))))
