"""Ship what the labels alone learn, where pseudo-labels measure clearly worse.

The rivals of every study tell when to look, so an ordinary study costs no more. The second study
then has to win too: the rivals' class was picked on the held-out labels, and its own is not.

The labels that choose also measure what is shipped. That flatters a risk by at most 0.4 standard
errors of the difference between the two, on average, and by under half of that where they are tied.
"""

from dataclasses import replace

import numpy as np

from mol_core.errors import Message, Option, grave
from mol_core.front.presets import BALANCED, subject
from mol_core.learning.execution import Execution, Outcome
from mol_core.learning.teachers.custom import is_fitted
from mol_core.measures.differences import Change, against, risk_change

# The share of a 95% interval's reach that leaves 10% beyond one end. Going by the measured values
# alone follows their noise, and gave worse models than never falling back.
SURE = 0.65
# A smaller share of the risk is not worth a second study.
WORTH_IT = 0.01
# Below this share of a constant's, risks differ by large factors and by nothing that matters.
NOTHING = 1e-4


def better_outcome(execution: Execution) -> tuple[Outcome, list[Message]]:
    """Run it, and under the method "auto" also on the labels alone if need be. Says what it did."""
    outcome, setup, held_out = execution.run(), execution.setup, execution.held_out
    front, weights, recipe = outcome.front, _balanced(outcome), setup.recipe
    at, name = front.cover.presets[BALANCED], subject(len(weights))
    rival = outcome.supervised_predictions[..., list(front.compared).index(at)]
    behind = risk_change(held_out, weights, outcome.balanced_predictions, rival)
    constant = outcome.baselines_measured.sums.risks[0] @ weights
    if not _clear(behind) or outcome.measured.sums.risks[at] @ weights <= NOTHING * constant:
        return outcome, []
    if recipe.method != "auto":
        return outcome, [_held_back(name, behind, Option("method", recipe.method))]
    # To hand over a fitted model is to ask that this very model be taught.
    if any(own.teacher is not None and is_fitted(own.teacher) for own in setup.problem.objectives):
        return outcome, [_held_back(name, behind, Option("teacher"))]

    def report(_: str, done: float) -> None:
        execution.report("Learning from the labels alone", 0.95 + 0.01 * done)

    plain = replace(setup, recipe=replace(recipe, method="supervised"))
    alone = replace(execution, setup=plain, report=report).run()
    # Each has the weights of its own ranges, and neither's may judge both.
    between = (weights + _balanced(alone)) / 2
    change = risk_change(
        held_out, between, outcome.balanced_predictions, alone.balanced_predictions
    )
    if _clear(change):
        note = Message(
            "This study uses the labels alone, and no teacher or unlabeled row. With "
            f"pseudo-labels, {name}'s measured risk is {against(change.value)}."
        )
        return alone, [note]
    simpler_won = behind.low > 0 and recipe.model not in ("auto", "linear")
    return outcome, [_held_back(name, behind, Option("model"))] if simpler_won else []


def _balanced(outcome: Outcome) -> np.ndarray:
    cover = outcome.front.cover
    return np.asarray(cover.solutions.weights[cover.presets[BALANCED]])


def _clear(change: Change) -> bool:
    """Whether the risk is higher by an amount that is worth it, with 90% confidence."""
    return bool((1 + change.value) ** (1 - SURE) * (1 + change.low) ** SURE > 1 + WORTH_IT)


def _held_back(name: str, behind: Change, by: Option) -> Message:
    return grave(
        f"{name.capitalize()} is behind training on the labels alone: its measured risk is "
        f"{against(behind.value)}. Drop {by}, so that the study can choose."
    )
