"""From weights, a scalarizer and limits to a model, with no rule in the way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.deciding.decision import Decision
from mol_core.errors import InputError, Option
from mol_core.front.scalarizers import Scalarizer, trim
from mol_core.learning.distributions import EDGE
from mol_core.problem.service import percent
from mol_core.record.layout import FIRST_BATCH
from mol_core.record.record import Record
from mol_core.record.solving import ExactSolver

# An exact model at weights this close answers the same question.
SAME = 1e-10
# No raw weight is solved below this, since its objective would be lost in rounding.
TINIEST = 1e-6


def scalarizer_of(record: Record, decision: Decision) -> Scalarizer:
    """Without weights, they are equal on the objectives that have no limit."""
    caps = np.array([decision.limits.get(k, np.inf) for k in range(len(record.names))])
    free = np.isinf(caps)
    weights = np.array(decision.weights or (free if free.any() else ~free), dtype=float)
    weights /= weights.max()
    rule, scale, names = decision.scalarizer, decision.scale, pd.Index(record.names)
    scalarizer = Scalarizer(
        (lambda risks: rule(pd.Series(risks, names))) if callable(rule) else rule,
        weights / weights.sum(),
        scale or ("raw" if callable(rule) else record.summary.scale),
        record.scales,
        None if free.all() else caps,
    )
    if callable(rule):
        _check_function(scalarizer, record)
    return scalarizer


def _check_function(scalarizer: Scalarizer, record: Record) -> None:
    """A spot check around the corners; it cannot prove either property."""
    corners = record.models.estimated[: len(record.names)]
    middle = corners.mean(axis=0, keepdims=True)
    ends, center = scalarizer.score(corners), scalarizer.score(middle)[0]
    raised = scalarizer.score(middle + np.diag(record.scales.span))
    slack = 1e-9 * np.abs(ends).max()
    if not np.isfinite(center) or (raised < center - slack).any() or center > ends.mean() + slack:
        raise InputError(
            "A scalarizer must be finite and convex, and never fall when a risk rises; this one is "
            "not. Try a sum or a maximum of such terms."
        )


def pick(exact_solver: ExactSolver, scalarizer: Scalarizer, *, exact: bool) -> int:
    record = exact_solver.record
    if exact:
        with exact_solver.lock:
            best = _solve(exact_solver, scalarizer)
    else:
        best = record.models.best(scalarizer)
    if best is None:
        raise out_of_reach(record, scalarizer, record.models.estimated, exact=exact)
    return best


def _least(record: Record, scalarizer: Scalarizer) -> float:
    """The raw weight of an objective that was given none. It is below any that was given."""
    smallest = scalarizer.slopes[scalarizer.weights > 0].min() / scalarizer.slopes.sum()
    usual = record.summary.min_weight
    return usual if smallest > usual - SAME else max(float(smallest) / 2, TINIEST)


def _costs(record: Record, decision: Decision) -> Scalarizer | None:
    """The weighted sum that is asked for. Of sides, the least money is one too."""
    if decision.weights and decision.scalarizer == "sum" and not decision.best:
        return replace(scalarizer_of(record, decision), limits=None)
    costs = decision.best and decision.best.costs
    if costs and sum(costs) and record.levels:
        weights = record.levels.weights(np.array(costs[0] / sum(costs)))
        return Scalarizer("sum", weights, "raw", record.scales)
    return None


def solve_beyond_corners(exact_solver: ExactSolver, decision: Decision) -> None:
    """Add the model for weights or costs that are more uneven than the cache reaches."""
    record = exact_solver.record
    if (asked := _costs(record, decision)) is None:
        return
    raw = np.maximum(asked.slopes / asked.slopes.sum(), TINIEST)
    far = np.maximum(asked.weights, raw) < record.summary.min_weight - SAME
    # Pooled and the service levels of several groups are cached beyond the corners.
    cached = record.models.weights[record.models.batch == FIRST_BATCH].min(axis=0)
    if (far & (asked.weights > 0) & (raw < cached - SAME)).any():
        pick(exact_solver, asked, exact=True)


def beyond_the_labels(record: Record, decision: Decision) -> Iterator[str]:
    """Odds of n to 1, between sides or classes, turn on what happens once in n + 1 rows."""
    if (asked := _costs(record, decision)) is None:
        return
    summary, raw = record.summary, asked.slopes / asked.slopes.sum()
    labels, given = np.array(summary.labeled), raw > 0
    # A side's share of its pair is at least its weight, so most decisions read no rows here.
    if record.sided and (given & (raw < np.maximum(1 / labels, EDGE))).any() and record.levels:
        level = record.levels.of(raw + np.finfo(float).tiny)
        shares = np.where(given, np.where(record.levels.low, level, 1 - level), np.inf)
        k = int((shares * np.minimum(labels, 1 / EDGE)).argmin())
        share, known, what = shares[k], labels[k], f"a service level of {percent(level[k])}"
        if share < EDGE - SAME:
            yield (
                f"The costs ask for {what}, and a study can tell levels only from "
                f"{percent(EDGE)} to {percent(1 - EDGE)}. The model may fall short; ease the costs."
            )
            return
    else:
        of_class = np.array(["of_class" in entry for entry in summary.objectives])
        far = given & of_class & (np.maximum(asked.weights, raw) < summary.min_weight - SAME)
        share, known = raw[far].min(initial=1), labels.sum()
        what = f"odds of {1 / share - 1:,.0f} to 1"
    if share * known < 1 - SAME:
        yield (
            f"The costs ask for {what}, which {known:,} labels cannot show, so the model "
            f"extrapolates and may be far off. Label {1 / share:,.0f} rows, or ease the costs."
        )


def _solve(exact_solver: ExactSolver, scalarizer: Scalarizer) -> int | None:
    record = exact_solver.record
    models, least = record.models, _least(record, scalarizer)
    if scalarizer.rule == "sum" and scalarizer.limits is None:
        weights = trim(scalarizer.slopes, least)
        known = _solved_at(record, weights)
        if known is not None:
            return known
        with exact_solver.solving() as solver:
            return exact_solver.add(solver.solve(weights[None]))
    if not exact_solver.store.convex:
        raise InputError(
            f"Your own estimator can solve weighted sums only; drop {Option('exact')}."
        )
    from mol_core.learning.solvers.search import search

    best = record.models.best(scalarizer)
    start = _nearest(record, scalarizer, models.estimated) if best is None else best
    with exact_solver.solving() as solver:
        solved = search(solver, scalarizer, models.weights[start], least, exact=True)
    if not scalarizer.allows(solved.risks)[0]:
        if best is not None:
            return best
        risks = np.vstack([models.estimated, solved.risks])
        raise out_of_reach(record, scalarizer, risks, exact=True)
    known = _solved_at(record, solved.weights[0])
    return exact_solver.add(solved) if known is None else known


def _solved_at(record: Record, weights: np.ndarray) -> int | None:
    models = record.models
    same = np.flatnonzero(models.exact & (np.abs(models.weights - weights).max(axis=1) < SAME))
    return int(same[0]) if len(same) else None


def _nearest(record: Record, scalarizer: Scalarizer, risks: np.ndarray) -> int:
    return int(((risks - scalarizer.limits) / record.scales.span).max(axis=1).argmin())


def out_of_reach(
    record: Record, scalarizer: Scalarizer, risks: np.ndarray, *, exact: bool
) -> InputError:
    limits = np.asarray(scalarizer.limits)
    for name, limit, lowest in zip(record.names, limits, risks.min(axis=0), strict=True):
        if limit < lowest:
            return InputError(
                f"No model has an estimated risk of at most {limit:g} on {name!r}; the lowest "
                f"reachable is {lowest:.6g}, so raise the limit above that."
            )
    nearest = risks[_nearest(record, scalarizer, risks)]
    limited = np.flatnonzero(np.isfinite(limits))
    reachable = ", ".join(f"{record.names[k]!r} {nearest[k]:.6g}" for k in limited)
    advice = "raise a limit" if exact else "raise a limit, or solve exactly"
    return InputError(
        f"No {'' if exact else 'cached '}model meets all the limits at once; the nearest reachable "
        f"is {reachable}, so {advice}."
    )
