"""What to say when no model keeps the rules: what is within reach, and what would settle it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mol_core.deciding.disclosure import EVERYTHING, Disclosure
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.needs import needs_of
from mol_core.deciding.rules import OneSided
from mol_core.errors import InputError, Message, Option
from mol_core.problem.recipe import word_for_none
from mol_core.problem.values import distinct

HALVINGS = 14
GROUPS_NAMED = 4

Wording = Callable[[OneSided], str]


@dataclass(frozen=True)
class Refusal:
    """within_reach: rules that some model keeps. as_measured: whether one keeps those asked for.

    labels: how many more of the study's own rows would settle it, if they would.
    """

    message: Message
    within_reach: list[OneSided]
    as_measured: bool
    labels: int = 0


class Refused(InputError):
    """No model keeps the rules. So many more `labels` would settle it, if that is not 0."""

    labels = 0

    def saying(self, how: str) -> InputError:
        """With a front end's words on `how` to get those labels."""
        return InputError(self, f" {how}" if self.labels else "")


def refusal(
    test: LearnThenTest,
    allowed: np.ndarray,
    disclosure: Disclosure = EVERYTHING,
    worded: Wording | None = None,
) -> Refusal:
    """`allowed` (N,) are the candidates that may be picked, apart from the rules.

    Rules are `worded` for a reader who cannot type them, and else quoted.
    """

    def quoted(rules: list[OneSided]) -> str:
        return " with ".join(worded(r) if worded else f"'{disclosure.rule(r)}'" for r in rules)

    confidence, measured, labels = test.confidence, test.as_measured().kept & allowed, 0
    what, them = ("this rule", "it") if len(test.rules) == 1 else ("these rules together", "them")
    text = [f"No model keeps {what} as measured."]
    if confidence is not None:
        text = [
            f"No model can be vouched for to keep {what} with {confidence * 100:g}% confidence."
        ]
    if confidence is not None and (doubts := test.evaluator.record.doubts):
        said = (part for doubt in doubts for part in (" ", disclosure.warning(doubt)))
        return Refusal(Message(*text, *said), [], bool(measured.any()))
    if only_constants := (test.keeping & allowed).any():
        best = test.best and test.evaluator.table(test.best, test.everything).measure.unit
        keep = "keep" if confidence is None else "can be vouched for to keep"
        text = [
            f"The models that {keep} {what} do no better, {f'in {best}' if best else 'as measured'}"
            ", than one fixed answer for all rows."
        ]
    text += (unmeasurable := list(_unmeasurable(test, disclosure)))
    unsure = confidence is not None and not measured.any()
    if unsure and not (unmeasurable or only_constants):
        text.append(f"None keeps {them} as measured either, so more labels may not help.")
    if reach := _within_reach(test, allowed):
        text.append(f"Within reach: {quoted(reach)}.")
    if unsure and (nearer := _within_reach(test.as_measured(), allowed)) not in (reach, []):
        text.append(f"As measured only, {quoted(nearer)} is within reach.")
    if confidence is not None and measured.any():
        none, some = Option("confidence", "none"), "Better" if only_constants else "Some"
        text.append(f"{some} models keep {them} as measured, which may be luck ({none}).")
        advice, labels = _more_labels(test, measured, disclosure)
        text.append(advice)
        if (weighting := test.evaluator.problem.weighting) and weighting.by_class:
            text.append(f"The class shares are estimates; {Option('class_shares')} would help too.")
    return Refusal(
        Message(" ".join(text)), list(map(disclosure.rule, reach)), bool(measured.any()), labels
    )


def _unmeasurable(test: LearnThenTest, disclosure: Disclosure) -> Iterator[str]:
    for table in map(test.table, test.rules):
        empty, unit = np.isnan(table.measured.value).all(axis=1), table.measure.unit
        if table.lacking.any():
            yield (
                f"Measuring {unit} takes rows of a class that no objective is about; learn again "
                "with an objective for each class."
            )
        elif names := list(map(repr, compress(disclosure.names(table), empty))):
            yield f"No labeled case measures {unit} in {_few(names)}; label some."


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


def _more_labels(
    test: LearnThenTest, measured: np.ndarray, disclosure: Disclosure
) -> tuple[str, int]:
    """Also how many labels that is in all."""
    if (problem := test.evaluator.problem).time:
        return (
            "It has to hold over the next period, and the measured periods leave that open. A "
            "longer history helps, as do more labels, or lags as columns. If the order of the rows "
            f"does not matter, learn with {Option('time', word_for_none(problem.columns))}."
        ), 0
    needs: dict[str, float] = {}
    labels = "more test labels" if problem.tested else "more labels"
    for table, at, more in needs_of(test, measured):
        kind = "more rows, labeled or not," if table.measure.label_free else labels
        whose = f"{kind} of {disclosure.names(table)[at]!r}" if len(table.groups) > 1 else kind
        needs[whose] = max(more, needs.get(whose, 0))
    if math.inf in needs.values():
        return "Their margin is so narrow that no likely number of labels would settle it.", 0
    if not (most := sorted(filter(needs.get, needs), key=needs.__getitem__, reverse=True)):
        twice = "The teachers expect otherwise; about twice the labels would settle it."
        return twice, 0 if problem.tested else int(problem.any_label.sum())
    counts = {whose: int(float(f"{math.ceil(needs[whose]):.2g}")) for whose in most}
    text = (
        f"About {_few([f'{count:,} {whose}' for whose, count in counts.items()])} would settle it."
    )
    return text, sum(count for whose, count in counts.items() if whose.startswith("more labels"))
