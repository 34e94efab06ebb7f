"""What to say when no model keeps the rules: what is within reach, and what would settle it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from mol_core.deciding.disclosure import EVERYTHING, Disclosure
from mol_core.deciding.learn_then_test import Vouching, slack
from mol_core.deciding.rules import Rule, bound_of, quantity_of, with_bound
from mol_core.errors import Message, Option
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import Reading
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
    within_reach: list[Rule]
    as_measured: bool


def refusal(
    vouching: Vouching, allowed: np.ndarray, disclosure: Disclosure = EVERYTHING
) -> Refusal:
    """`allowed` (N,) are the candidates that may be picked, apart from the rules."""
    confidence = vouching.confidence
    what = "this rule" if len(vouching.rules) == 1 else "these rules together"
    text = [f"No model keeps {what} as measured."]
    measured = vouching.as_measured().kept & allowed
    if confidence is not None:
        text = [
            f"No model can be vouched for to keep {what} with {confidence * 100:g}% confidence."
        ]
    text += (unmeasurable := list(_unmeasurable(vouching, disclosure)))
    if reach := _within_reach(vouching, allowed):
        text.append(f"Within reach: {_quoted(reach, disclosure)}.")
    if confidence is not None and measured.any():
        none = Option("confidence", "none")
        text.append(f"As measured only, with no confidence, some models do keep it ({none}).")
        text += _more_labels(vouching, measured, disclosure)
    elif confidence is not None:
        if (unsure := _within_reach(vouching.as_measured(), allowed)) != reach:
            text.append(f"As measured only: {_quoted(unsure, disclosure)}.")
        if not unmeasurable:
            text.append("None keeps it as measured either, so more labels may not help.")
    return Refusal(Message(" ".join(text)), list(map(disclosure.rule, reach)), bool(measured.any()))


def _quoted(rules: list[Rule], disclosure: Disclosure) -> str:
    return " with ".join(f"'{disclosure.rule(rule)}'" for rule in rules)


def _unmeasurable(vouching: Vouching, disclosure: Disclosure) -> Iterator[str]:
    for reading in map(disclosure.reading, map(vouching.reading, vouching.rules)):
        empty = np.isnan(reading.measured.value).all(axis=1)
        if any(vouching.reader.held_out.lacks(it, reading.measure) for it in reading.parts):
            yield (
                f"Measuring {reading.quantity.key} takes rows of a class that no objective is "
                "about; learn again with an objective for each class."
            )
        elif names := [repr(it.name) for it, no in zip(reading.parts, empty, strict=True) if no]:
            yield f"No labeled case measures {reading.quantity.key} in {_few(names)}; label some."


def _measurable(vouching: Vouching, rule: Rule) -> Rule:
    """The rule without those values of its column in which nothing can be measured."""
    reading, problem = vouching.reading(rule), vouching.reader.problem
    empty = np.isnan(reading.measured.value).all(axis=1)
    if not empty.any() or rule.by is None or rule.by not in problem.columns or (~empty).sum() < 2:
        return rule
    names = [part.name for part, none in zip(reading.parts, empty, strict=True) if not none]
    values = map(str, distinct(problem.table[rule.by], problem.columns[rule.by]))
    rows = {**(rule.rows or {}), rule.by: names}
    return replace(rule, rows=rows) if set(names) <= set(values) else rule


def _few(items: list[str]) -> str:
    more = len(items) - GROUPS_NAMED
    return ", ".join(items[:GROUPS_NAMED]) + (f" and {more} more" if more > 0 else "")


def _within_reach(vouching: Vouching, allowed: np.ndarray) -> list[Rule]:
    """Each rule in turn, as near to what was asked as the earlier ones leave room for."""
    rules: list[Rule] = []
    for rule in vouching.rules:
        if (eased := _eased(vouching, allowed, rules, _measurable(vouching, rule))) is not None:
            rules.append(eased)
    return rules


def _eased(vouching: Vouching, allowed: np.ndarray, kept: list[Rule], rule: Rule) -> Rule | None:
    """Only bounds that are short to type are tried, so the one that is returned works as typed."""

    def works(bound: float) -> bool:
        return bool((vouching.but([*kept, with_bound(rule, bound)]).kept & allowed).any())

    side, failing = bound_of(rule)
    if works(failing):
        return rule
    reading, share = vouching.reading(rule), quantity_of(rule).percent
    if share:
        working = float(side < 0)
    else:
        ends = reading.measure.ends(reading.measured, 0.999)
        values = np.concatenate([ends.low, ends.high])
        reach = 2 * np.abs(values[np.isfinite(values)]).max(initial=0)
        working = _short(-side * reach, share)
    if not works(working):
        return None
    for _ in range(HALVINGS * (1 if share else 2)):
        if (middle := _short((working + failing) / 2, share)) in (working, failing):
            break
        working, failing = (middle, failing) if works(middle) else (working, middle)
    return with_bound(rule, working)


def _short(bound: float, share: bool) -> float:
    """Whole percents, and finer near the ends; or else three digits."""
    if not share:
        return float(f"{bound:.3g}")
    return round(bound, 2 if 0.05 < bound < 0.95 else 3)


def _more_labels(vouching: Vouching, measured: np.ndarray, disclosure: Disclosure) -> Iterator[str]:
    """For the candidate that is most clearly within the rules, if its values stay as they are."""
    candidates, doubt = vouching.everything.take(measured), np.zeros(measured.sum())
    for rule in vouching.rules:
        reading = vouching.reading(rule)
        moments = Moments(*(it[:, measured] for it in reading.measured))
        room, cautious = (slack(reading, rule, moments, it) for it in (None, vouching.level(rule)))
        # Labels are needed in proportion to the square of an interval's reach over its room.
        doubt += np.square(np.clip(1 - cautious / np.maximum(room, 1e-12), 1, 1e6)).sum(axis=0)
    best = candidates.take(np.array([doubt.argmin()]))
    needs: dict[str, float] = {}
    for rule in vouching.rules:
        reading = disclosure.reading(vouching.reading(rule, best))
        level = special.ndtr(special.ndtri(vouching.level(rule)) + special.ndtri(POWER))
        for part, growth in zip(reading.parts, _growth(reading, rule, level), strict=True):
            kind = "rows, labeled or not," if reading.label_free else "labels"
            whose = f" of {part.name!r}" if len(reading.parts) > 1 else ""
            more = (growth - 1) * len(reading.sample.subject(replace(part, by_class=False)).rows)
            needs[f"more {kind}{whose}"] = max(more, needs.get(f"more {kind}{whose}", 0))
    most = sorted((it for it in needs if needs[it]), key=lambda it: -needs[it])
    if any(math.isinf(it) for it in needs.values()):
        yield "They keep it so narrowly that no likely number of labels would settle it."
    elif most:
        counts = [f"{float(f'{math.ceil(needs[it]):.2g}'):,.0f} {it}" for it in most]
        yield f"About {_few(counts)} would settle it."
    else:
        yield "The teachers expect otherwise; about twice the labels would settle it."


def _growth(reading: Reading, rule: Rule, level: float) -> np.ndarray:
    """(G,) the factor by which each group's rows would have to grow."""
    value, variance, units = reading.measured
    grown = units * np.r_[1, GROWTH]
    if reading.quantity.between:
        # A comparison is as vague as its smaller group, so the smallest grow first.
        grown = np.maximum(grown.min(axis=0), units)
    moments = Moments(np.broadcast_to(value, grown.shape), variance * units / grown, grown)
    passes = slack(reading, rule, moments, level) >= 0
    if reading.quantity.between:
        passes[:] = passes.all(axis=0)
    first = grown[np.arange(len(grown)), passes.argmax(axis=1)]
    return np.where(passes.any(axis=1), first / units[:, 0], np.inf)
