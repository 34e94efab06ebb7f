"""From what a decision asks to the model and the policy that answer it."""

from dataclasses import replace

import numpy as np

from mol_core.deciding import picking
from mol_core.deciding.decision import Decision
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.refusal import Refused, refusal
from mol_core.errors import InputError, Option
from mol_core.front.scalarizers import Scalarizer
from mol_core.learning.solvers.solver import log_ratios
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate, Candidates
from mol_core.measures.quantity import Quantity
from mol_core.record.solving import ExactSolver

# Values this close differ by rounding.
TIED = 1e-12
# An exact solve looks toward this many better models, at these shares of the way to each.
DIRECTIONS = 3
SHARES_OF_THE_WAY = np.array([0.25, 0.5, 0.75])


def decide(evaluator: Evaluator, decision: Decision, *, exact: bool = False) -> Decision:
    """With its answer, and with the weights that it left to their default."""
    if decision.best and (decision.scalarizer != "sum" or decision.scale):
        raise InputError(f"{Option('best')} takes the place of the weights; give one of them.")
    if not all(lock.is_limit for lock in decision.locks):
        raise InputError("Only the Explore page picks by such a lock; give a rule in its place.")
    scalarizer = picking.scalarizer_of(evaluator.record, decision)
    # Among classes, rules move the cutoff anyway, so the pick stays the one that the page makes.
    if exact or not (decision.rules and evaluator.record.summary.classes):
        picking.solve_beyond_corners(evaluator.solver, decision)
    if not (decision.best or decision.weights or callable(decision.scalarizer)):
        decision = replace(decision, weights=tuple(np.sign(scalarizer.weights).tolist()))
    if not (decision.rules or decision.best):
        answer = Candidate(picking.pick(evaluator.solver, scalarizer, exact=exact))
        return decision.answered(evaluator.record, answer)
    if exact:
        with evaluator.solver.lock:
            _solve(evaluator, decision, scalarizer)
    test = LearnThenTest.of(evaluator, decision)
    return decision.answered(evaluator.record, _best(test, decision.best, scalarizer))


def _best(test: LearnThenTest, best: Quantity | None, scalarizer: Scalarizer) -> Candidate:
    record = test.evaluator.record
    within = scalarizer.allows(record.models.estimated)[test.everything.models]
    if not within.any():
        raise picking.out_of_reach(record, scalarizer, record.models.estimated, exact=False)
    if not (allowed := test.kept & within).any():
        found = refusal(test, within)
        error = Refused(found.message)
        error.labels = found.labels
        raise error
    if best:
        return best_in(test, best, allowed)
    choices, risks = least_cut(test.evaluator, test.everything.take(allowed))
    return choices[int(scalarizer.score(risks).argmin())]


def best_in(test: LearnThenTest, quantity: Quantity, allowed: np.ndarray) -> Candidate:
    """Of equally good candidates, the one that is cut nearest to 1/2.

    Many review no case or the same share, so there it is the one that gets the most right.
    """
    badness = _badness(test, quantity)
    if not np.isfinite(badness[allowed]).any():
        raise InputError(f"{quantity} cannot be measured in every group; select rows with 'where'.")
    ties = allowed & (badness <= badness[allowed].min() + TIED)
    if test.everything.reviews:
        ties &= test.merit <= test.merit[ties].min() + TIED
    return test.everything.take(ties)[int(test.everything.departures[ties].argmin())]


def _badness(test: LearnThenTest, quantity: Quantity) -> np.ndarray:
    """The best measured value among so many is the luckiest, so estimates pick where they may."""
    table = test.evaluator.table(quantity, test.everything)
    return table.badness(estimated=test.confidence is not None)


def least_cut(evaluator: Evaluator, allowed: Candidates) -> tuple[Candidates, np.ndarray]:
    """What weights pick among: each model at its cutoff nearest to 1/2, and (M, K) risks.

    A risk does not see a cutoff, so a model that keeps a rule only by flagging every row would
    look as good as ever. Its risks here are those of its scores shifted until the cutoff is 1/2.
    """
    order = np.lexsort((allowed.departures, allowed.models))
    choices = allowed.take(order[np.unique(allowed.models[order], return_index=True)[1]])
    risks, shifts = evaluator.record.models.estimated[choices.models], choices.shifts
    if len(cut := np.flatnonzero(shifts)):
        pseudo = evaluator.pseudo
        for at in (cut[chunk] for chunk in pseudo.chunks(len(cut))):
            raw, distances = pseudo.raw(choices.models[at]), pseudo.labeling.distances
            risks[at] += distances(raw - shifts[at]) - distances(raw)
    return choices, risks


def _solve(evaluator: Evaluator, decision: Decision, scalarizer: Scalarizer) -> None:
    optimum = None if decision.best else picking.pick(evaluator.solver, scalarizer, exact=True)
    test = LearnThenTest.of(evaluator, decision)
    found, models = _best(test, decision.best, scalarizer), test.everything.models
    if optimum is not None and found == Candidate(optimum):
        return
    if decision.best:
        badness = _badness(test, decision.best)
    else:
        badness = scalarizer.score(evaluator.record.models.estimated)[models]
    own = badness[(models == found.model) & test.kept].min()
    solve_toward(evaluator.solver, found.model, np.unique(models[badness < own]))


def solve_toward(solver: ExactSolver, start: int, better: np.ndarray) -> None:
    """Add models between an allowed one and the nearest that are better, but not allowed."""
    weights, better = solver.record.models.weights, better[better != start]
    places = log_ratios(np.maximum(weights, 1e-12))
    nearest = better[np.argsort(np.square(places[better] - places[start]).sum(axis=1))[:DIRECTIONS]]
    steps = (weights[nearest] - weights[start])[:, None] * SHARES_OF_THE_WAY[:, None]
    if len(steps):
        with solver.solving() as full:
            solver.add(full.solve(weights[start] + steps.reshape(-1, weights.shape[1])))
