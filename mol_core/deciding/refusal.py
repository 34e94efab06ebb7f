"""What to say when no model keeps the rules: what is within reach, and what would settle it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import special

from mol_core.deciding.disclosure import EVERYTHING, Disclosure
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.rules import OneSided
from mol_core.deciding.slack import room_of
from mol_core.errors import Message, Option
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import MeasureTable
from mol_core.problem.recipe import word_for_none
from mol_core.problem.values import distinct

# The labels that are advised pass their test with this chance, if the measured values are true.
POWER = 0.8
GROWTH = 1.1 ** np.arange(1, 73)
HALVINGS = 14
GROUPS_NAMED = 4


@dataclass(frozen=True)
class Refusal:
    """within_reach: rules that some model keeps. as_measured: whether one keeps those asked for."""

    message: Message
    within_reach: list[OneSided]
    as_measured: bool


def refusal(
    test: LearnThenTest, allowed: np.ndarray, disclosure: Disclosure = EVERYTHING
) -> Refusal:
    """`allowed` (N,) are the candidates that may be picked, apart from the rules."""

    def quoted(rules: list[OneSided]) -> str:
        return " with ".join(f"'{disclosure.rule(rule)}'" for rule in rules)

    confidence, measured = test.confidence, test.as_measured().kept & allowed
    what = "this rule" if len(test.rules) == 1 else "these rules together"
    text = [f"No model keeps {what} as measured."]
    if confidence is not None:
        text = [
            f"No model can be vouched for to keep {what} with {confidence * 100:g}% confidence."
        ]
    if confidence is not None and (doubts := test.evaluator.record.doubts):
        said = (part for doubt in doubts for part in (" ", disclosure.warning(doubt)))
        return Refusal(Message(*text, *said), [], bool(measured.any()))
    if only_constants := (test.keeping & allowed).any():
        by = f"by {disclosure.quantity(test.best)}" if test.best else "as measured"
        text = [
            f"The models that keep {what} do no better, {by}, than one fixed answer for all rows."
        ]
    text += (unmeasurable := list(_unmeasurable(test, disclosure)))
    if reach := _within_reach(test, allowed):
        text.append(f"Within reach: {quoted(reach)}.")
    if confidence is not None and measured.any():
        none = Option("confidence", "none")
        text.append(f"As measured only, with no confidence, some models do keep it ({none}).")
        text.append(_more_labels(test, measured, disclosure))
        if (weighting := test.evaluator.problem.weighting) and weighting.by_class:
            text.append(f"The class shares are estimates; {Option('class_shares')} would help too.")
    elif confidence is not None:
        if (unsure := _within_reach(test.as_measured(), allowed)) != reach:
            text.append(f"As measured only: {quoted(unsure)}.")
        if not (unmeasurable or only_constants):
            text.append("None keeps it as measured either, so more labels may not help.")
    return Refusal(Message(" ".join(text)), list(map(disclosure.rule, reach)), bool(measured.any()))


def _unmeasurable(test: LearnThenTest, disclosure: Disclosure) -> Iterator[str]:
    for table in map(test.table, test.rules):
        empty, key = np.isnan(table.measured.value).all(axis=1), table.quantity.key
        if table.lacking.any():
            yield (
                f"Measuring {key} takes rows of a class that no objective is about; learn again "
                "with an objective for each class."
            )
        elif names := list(map(repr, compress(disclosure.names(table), empty))):
            yield f"No labeled case measures {key} in {_few(names)}; label some."


def _measurable(test: LearnThenTest, rule: OneSided) -> OneSided:
    """The rule without those values of its column in which nothing can be measured."""
    table, problem, by = test.table(rule), test.evaluator.problem, rule.quantity.by or ""
    known = ~np.isnan(table.measured.value).all(axis=1)
    if known.all() or by not in problem.columns or known.sum() < 2:
        return rule
    names = tuple(group.name for group in compress(table.groups, known))
    if not set(names) <= set(map(str, distinct(problem.table[by], problem.columns[by]))):
        return rule
    rows = dict(rule.quantity.rows) | {by: names}
    return rule.on(replace(rule.quantity, rows=tuple(rows.items())))


def _few(items: list[str]) -> str:
    more = len(items) - GROUPS_NAMED
    return ", ".join(items[:GROUPS_NAMED]) + (f" and {more} more" if more > 0 else "")


def _within_reach(test: LearnThenTest, allowed: np.ndarray) -> list[OneSided]:
    """Each rule in turn, as near to what was asked as the earlier ones leave room for."""
    rules: list[OneSided] = []
    for rule in test.rules:
        if eased := _eased(test.but(rules), allowed, _measurable(test, rule)):
            rules.append(eased)
    return rules


def _eased(kept: LearnThenTest, allowed: np.ndarray, rule: OneSided) -> OneSided | None:
    """Only bounds that are short to type are tried, so the one that is returned works as typed."""

    def works(bound: float) -> bool:
        return bool((kept.but([*kept.rules, replace(rule, bound=bound)]).kept & allowed).any())

    if works(failing := rule.bound):
        return rule
    table, share = kept.table(rule), rule.quantity.percent
    if share:
        working = float(rule.side < 0)
    else:
        ends = np.array(table.measure.ends(table.measured, 0.999))
        working = _short(-rule.side * 2 * np.abs(ends[np.isfinite(ends)]).max(initial=0), share)
    if not works(working):
        return None
    for _ in range(HALVINGS * (1 if share else 2)):
        if (middle := _short((working + failing) / 2, share)) in (working, failing):
            break
        working, failing = (middle, failing) if works(middle) else (working, middle)
    return replace(rule, bound=working)


def _short(bound: float, share: bool) -> float:
    """Whole percents, and finer near the ends; or else three digits."""
    if not share:
        return float(f"{bound:.3g}")
    return round(bound, 2 if 0.05 < bound < 0.95 else 3)


def _more_labels(test: LearnThenTest, measured: np.ndarray, disclosure: Disclosure) -> str:
    """For the candidate that is most clearly within the rules, if its values stay as they are."""
    if (problem := test.evaluator.problem).time:
        return (
            "It has to hold over the next period, and the measured periods leave that open. A "
            "longer history helps, as do more labels, or lags as columns. If the order of the rows "
            f"does not matter, learn with {Option('time', word_for_none(problem.columns))}."
        )
    doubt = np.zeros(measured.sum())
    for rule in test.rules:
        table = test.table(rule)
        moments = table.measured.at(slice(None), measured)
        room, cautious = (
            room_of(rule, table.measure, moments, level) for level in (None, test.level(rule))
        )
        # Labels are needed in proportion to the square of an interval's reach over its room.
        doubt += np.square(np.clip(1 - cautious / np.maximum(room, 1e-12), 1, 1e6))
    best = test.everything.take(np.flatnonzero(measured)[[doubt.argmin()]])
    needs: dict[str, float] = {}
    for rule in test.rules:
        table = test.table(rule, best)
        level = special.ndtr(special.ndtri(test.level(rule)) + special.ndtri(POWER))
        kind = "more rows, labeled or not," if table.measure.label_free else "more labels"
        each = zip(table.groups, disclosure.names(table), _growth(table, rule, level), strict=True)
        for group, name, growth in each:
            whose = f"{kind} of {name!r}" if len(table.groups) > 1 else kind
            more = (growth - 1) * len(table.rows.subject(replace(group, by_class=False)).rows)
            needs[whose] = max(more, needs.get(whose, 0))
    if math.inf in needs.values():
        return "They keep it so narrowly that no likely number of labels would settle it."
    if most := sorted(filter(needs.get, needs), key=needs.__getitem__, reverse=True):
        counts = [f"{float(f'{math.ceil(needs[whose]):.2g}'):,.0f} {whose}" for whose in most]
        return f"About {_few(counts)} would settle it."
    return "The teachers expect otherwise; about twice the labels would settle it."


def _growth(table: MeasureTable, rule: OneSided, level: float) -> np.ndarray:
    """(G,) the factor by which each group's rows would have to grow."""
    value, variance, units, freedom = table.measured
    grown = units * np.r_[1, GROWTH]
    if rule.quantity.between:
        # A comparison is as vague as its smaller group, so the smallest grow first.
        grown = np.maximum(grown.min(axis=0), units)
    moments = Moments(
        np.broadcast_to(value, grown.shape),
        variance * units / grown,
        grown,
        (freedom + 1) * grown / units - 1,
    )
    together = (moments if rule.quantity.between else moments.at([at]) for at in range(len(grown)))
    passes = np.array([room_of(rule, table.measure, each, level) >= 0 for each in together])
    first = grown[np.arange(len(grown)), passes.argmax(axis=1)]
    return np.where(passes.any(axis=1), first / units[:, 0], np.inf)
