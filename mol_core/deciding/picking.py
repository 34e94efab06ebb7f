"""From a user's weights, scalarizer and limits to a model."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.front.scalarizers import RULES, SCALES, Scalarizer, trim
from mol_core.record.record import Record
from mol_core.record.solving import ExactSolver

# An exact model at weights this close answers the same question.
SAME = 1e-10


def scalarizer_from(record: Record, weights: Any, rule: Any, scale: Any, limits: Any) -> Scalarizer:
    count = len(record.names)
    if not callable(rule) and rule not in RULES:
        raise InputError(
            f"Unknown scalarizer {rule!r}; use 'sum', 'max' or a function of the risks."
        )
    if scale is None:
        scale = "raw" if callable(rule) else record.summary.scale
    if scale not in SCALES:
        raise InputError(f"Unknown scale {scale!r}; use one of {listed(SCALES)}.")
    if callable(rule) and weights is not None:
        raise InputError("A function takes the place of the weights; give one or the other.")
    caps = None if limits is None else _by_name(record, limits, "limit", np.inf)
    if weights is not None:
        amounts = _by_name(record, weights, "weight", 0.0)
    else:
        amounts = (
            np.ones(count) if caps is None or np.isfinite(caps).all() else 1.0 * np.isinf(caps)
        )
    if (amounts < 0).any() or not amounts.any():
        cause = "A weight is negative" if (amounts < 0).any() else "All weights are zero"
        raise InputError(f"{cause}; give weights of 0 or more, and at least one above 0.")
    amounts = amounts / amounts.max()
    rule = _on_series(rule, record) if callable(rule) else rule
    scalarizer = Scalarizer(rule, amounts / amounts.sum(), scale, record.scales, caps)
    if callable(rule):
        _check_function(scalarizer, record)
    return scalarizer


def _by_name(record: Record, given: Any, what: str, omitted: float) -> np.ndarray:
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(f"Give each {what} by name, such as {{{record.names[0]!r}: 0.5}}.")
    values = np.full(len(record.names), omitted)
    for name, value in given.items():
        if str(name) not in record.names:
            raise InputError(
                f"There is a {what} for {str(name)!r}, which is not an objective; use "
                f"{listed(record.names)}."
            )
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise InputError(f"The {what} of {str(name)!r} is {value!r}; give a finite number.")
        values[record.names.index(str(name))] = value
    return values


def _on_series(function: Callable[[pd.Series], float], record: Record) -> Callable[..., float]:
    index = pd.Index(record.names)
    return lambda risks: function(pd.Series(risks, index=index))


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


def best_cached(record: Record, scalarizer: Scalarizer) -> int | None:
    models = record.models
    best = scalarizer.best(models.estimated[models.offered])
    return None if best is None else int(models.offered[best])


def pick(exact_solver: ExactSolver, scalarizer: Scalarizer, *, exact: bool) -> int:
    record = exact_solver.record
    if exact:
        with exact_solver.lock:
            best = _solve(exact_solver, scalarizer)
    else:
        best = best_cached(record, scalarizer)
    if best is None:
        raise out_of_reach(record, scalarizer, record.models.estimated, exact=exact)
    return best


def _solve(exact_solver: ExactSolver, scalarizer: Scalarizer) -> int | None:
    record = exact_solver.record
    models, least = record.models, record.summary.min_weight
    pooled = (
        np.abs(scalarizer.slopes / scalarizer.slopes.sum() - record.summary.shares).max() < SAME
    )
    if scalarizer.rule == "sum" and scalarizer.limits is None:
        weights = trim(scalarizer.slopes, 0.0 if pooled else least)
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

    best = best_cached(record, scalarizer)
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
