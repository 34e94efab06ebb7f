"""A decision, and the model and cutoff that it leads to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from mol_core.deciding import picking
from mol_core.deciding.learn_then_test import Vouching
from mol_core.deciding.refusal import refusal
from mol_core.deciding.rules import Quantity, Rule, one_sided, rule_from
from mol_core.errors import InputError, Option
from mol_core.front.scalarizers import Scalarizer
from mol_core.learning.solvers.solver import log_ratios
from mol_core.measures.measure_table import Candidates, Reader
from mol_core.record.solving import ExactSolver

CONFIDENCE = 0.9
# An exact solve looks toward this many better models, at these shares of the way to each.
DIRECTIONS = 3
SHARES_OF_THE_WAY = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class Decision:
    """One-sided rules, and what to optimize under them: `best`, or else the scalarizer.

    The scalarizer's limits count in either case. `watched` steer nothing, and are reported too.
    """

    rules: tuple[Rule, ...] = ()
    best: Quantity | None = None
    confidence: float | None = CONFIDENCE
    scalarizer: Scalarizer | None = None
    watched: tuple[Quantity, ...] = ()

    @classmethod
    def of(
        cls, rules: Any, best: Any, confidence: Any, scalarizer: Scalarizer | None = None
    ) -> "Decision":
        """The confidence may be text, as in a command or an address."""
        confidence = None if str(confidence).lower() == "none" else confidence
        with suppress(ValueError):
            confidence = float(confidence) if isinstance(confidence, str) else confidence
        if confidence is not None and not (
            isinstance(confidence, Real) and 0.5 < float(confidence) < 1
        ):
            raise InputError(
                f"The confidence is {confidence!r}; give a share above 0.5 and below 1, or "
                f"{Option('confidence', 'none')} to go by the measured values."
            )
        level = None if confidence is None else float(confidence)
        many = isinstance(rules, Iterable) and not isinstance(rules, str)
        given = rules if many else [] if rules is None else [rules]
        sides = {str(side): side for rule in given for side in one_sided(rule_from(rule))}
        goal = None if best is None else Quantity.parse(best)
        if goal and goal.between and goal.by is None:
            named = {rule.by for rule in sides.values()} - {None}
            if len(named) != 1:
                raise InputError(f"{goal} compares groups; say which, as in '{goal} by sex'.")
            goal = replace(goal, by=str(named.pop()))
        return cls(tuple(sides.values()), goal, level, scalarizer)

    def vouching(self, solver: ExactSolver) -> Vouching:
        count = len(solver.record.models.ids)
        solver.measure(slice(count))
        return Vouching(solver.reader, count, self.rules, self.confidence)


def decide(solver: ExactSolver, decision: Decision, *, exact: bool) -> tuple[int, float | None]:
    scalarizer = decision.scalarizer
    assert scalarizer
    if not decision.rules and decision.best is None:
        return picking.pick(solver, scalarizer, exact=exact), None
    if exact:
        with solver.lock:
            _solve(solver, decision, scalarizer)
    return _best(decision.vouching(solver), decision, scalarizer)


def _best(vouching: Vouching, decision: Decision, weights: Scalarizer) -> tuple[int, float | None]:
    record, everything = vouching.reader.record, vouching.everything
    within = weights.allows(record.models.estimated)[everything.models]
    if not within.any():
        raise picking.out_of_reach(record, weights, record.models.estimated, exact=False)
    allowed = vouching.kept & within
    if not allowed.any():
        raise InputError(refusal(vouching, within).message)
    if decision.best is not None:
        return everything.pair(best_in(vouching, decision.best, allowed))
    choices, risks = least_cut(vouching.reader, everything.take(allowed))
    return choices.pair(int(weights.score(risks).argmin()))


def best_in(vouching: Vouching, quantity: Quantity, allowed: np.ndarray) -> int:
    """Of equally good candidates, the one that is cut nearest to 1/2."""
    badness = _badness(vouching, quantity)
    if not np.isfinite(badness[allowed]).any():
        raise InputError(f"{quantity} cannot be measured in every group; select rows with 'where'.")
    ties = np.flatnonzero(allowed & (badness <= badness[allowed].min() + 1e-12))
    return int(ties[np.abs(_shifts(vouching.everything.take(ties))).argmin()])


def _badness(vouching: Vouching, quantity: Quantity) -> np.ndarray:
    """The best measured value among so many is the luckiest, so estimates pick where they may."""
    reading = vouching.reader.read(quantity, vouching.everything)
    return reading.badness(estimated=vouching.confidence is not None)


def _shifts(candidates: Candidates) -> np.ndarray:
    return np.asarray(special.logit(np.nan_to_num(candidates.cutoffs, nan=0.5)))


def least_cut(reader: Reader, allowed: Candidates) -> tuple[Candidates, np.ndarray]:
    """What weights pick among: each model at its cutoff nearest to 1/2, and (M, K) risks.

    A risk does not see a cutoff, so a model that keeps a rule only by flagging every row would
    look as good as ever. Its risks here are those of its scores shifted until the cutoff is 1/2.
    """
    order = np.lexsort((np.abs(_shifts(allowed)), allowed.models))
    choices = allowed.take(order[np.unique(allowed.models[order], return_index=True)[1]])
    risks, shifts = reader.record.models.estimated[choices.models], _shifts(choices)
    if len(cut := np.flatnonzero(shifts)):
        pseudo = reader.pseudo
        for at in (cut[chunk] for chunk in pseudo.chunks(len(cut))):
            raw, distances = pseudo.raw(choices.models[at]), pseudo.labeling.distances
            risks[at] += distances(raw - shifts[at]) - distances(raw)
    return choices, risks


def _solve(solver: ExactSolver, decision: Decision, scalarizer: Scalarizer) -> None:
    optimum = picking.pick(solver, scalarizer, exact=True) if decision.best is None else None
    vouching = decision.vouching(solver)
    model, cutoff = _best(vouching, decision, scalarizer)
    if (model, cutoff) == (optimum, None):
        return
    models = vouching.everything.models
    if decision.best is None:
        badness = scalarizer.score(solver.record.models.estimated)[models]
    else:
        badness = _badness(vouching, decision.best)
    own = badness[(models == model) & vouching.kept].min()
    solve_toward(solver, model, np.unique(models[badness < own]))


def solve_toward(solver: ExactSolver, start: int, better: np.ndarray) -> None:
    """Add models between an allowed one and the nearest that are better, but not allowed."""
    weights, better = solver.record.models.weights, better[better != start]
    places = log_ratios(np.maximum(weights, 1e-12))
    nearest = better[np.argsort(np.square(places[better] - places[start]).sum(axis=1))[:DIRECTIONS]]
    steps = (weights[nearest] - weights[start])[:, None] * SHARES_OF_THE_WAY[:, None]
    if len(steps):
        with solver.solving() as full:
            solver.add(full.solve(weights[start] + steps.reshape(-1, weights.shape[1])))
