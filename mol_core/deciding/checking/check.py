"""Whether a shipped model still holds on a new table, without refitting.

It fails if an objective's risk is worse than the study measured or a rule is broken, by more than
chance explains. Without labels, a column that has drifted fails it too.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mol_core.deciding.checking import rescoring
from mol_core.deciding.checking.drift import drift, text_drift
from mol_core.deciding.checking.new_rows import doubts, open_for
from mol_core.deciding.rules import Quantity, Rule, bound_of, quantity_of
from mol_core.deciding.scores import Scores
from mol_core.deciding.wording import shown
from mol_core.errors import InputError, listed
from mol_core.learning.features.words import Words
from mol_core.measures.differences import gap_and_ratio
from mol_core.measures.intervals import Cases, Moments
from mol_core.measures.measure_table import LABEL_FREE, Reading
from mol_core.measures.parts import ALL, measures_of, objective_column
from mol_core.problem.problem import Problem
from mol_core.tables import Source
from mol_core.tables.columns import ReadOptions
from mol_core.tables.repeats import merged

# The chance of a false alarm, for each of three families of tests: risks, rules and drift.
FALSE_ALARMS = 0.03
# No spread can be told from fewer units.
FEWEST_UNITS = 3
DRIFT = "drift"
HOLDS, WORSE, BROKEN, DRIFTED = "holds", "worse", "broken", "drifted"
UNCLEAR, UNMEASURED = "misses within noise", "cannot be measured"


class Line(NamedTuple):
    """`promised` is what the study measured, or a rule's bound. `holds` is None if not judged."""

    measure: str
    group: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    cases: int = 0
    promised: float = np.nan
    promised_low: float = np.nan
    promised_high: float = np.nan
    state: str = ""
    holds: bool | None = None


class Check:
    def __init__(self, scores: Scores, source: Source, options: ReadOptions | None = None) -> None:
        self.scores, record, old = scores, scores.record, scores.problem
        named = [*scores.columns, *(it for rule in scores.decision.rules for it in _columns(rule))]
        named = [name for name in dict.fromkeys(named) if name in old.columns]
        sides = filter(None, [old.time, record.summary.recipe.get("keep_together")])
        wanted = [*old.targets, *rescoring.objective_columns(old), *named, *sides]
        table = open_for(record, source, options, list(dict.fromkeys(wanted)))
        self.frame, store = table.frame(), scores.solver.store
        by = {quantity_of(rule).by for rule in scores.decision.rules} | {*scores.columns}
        selected = {it for rule in scores.decision.rules for it in dict(quantity_of(rule).rows)}
        self.problem = rescoring.new_problem(record, self.frame, (set(named) - selected) & by)
        self._raw = store.predict([scores.model], self.frame)
        self._reader = rescoring.NewReader(store, self.problem, self._raw)
        self.labels = int((self.problem.any_label & self.problem.task_weights.any(axis=1)).sum())
        notes = [*table.notices, *doubts(record, self.frame)]
        if outside := int((~self.problem.task_weights.any(axis=1)).sum()):
            notes.append(f"{outside:,} rows belong to no objective and were left out.")
        self.notes = merged(notes, old.columns)

    @cached_property
    def lines(self) -> list[Line]:
        return [*self._risks(), *self._rules(), *self._measures(), *self._drift()]

    @property
    def holds(self) -> bool:
        return all(line.holds is not False for line in self.lines)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.lines).astype({"holds": "boolean"})

    def _read(self, quantity: Quantity) -> Reading | None:
        """None if the new table has none of its rows."""
        with suppress(InputError):
            return self._reader.read(quantity, self.scores.candidate)
        return None

    def _beside(self, quantity: Quantity) -> dict[str, tuple[Line, Moments, Moments]]:
        """For each group that both tables have: its line, and the old and the new moments."""
        old, new = self.scores.read(quantity), self._read(quantity)
        if new is None:
            return {}
        before = {part.name: at for at, part in enumerate(old.parts)}
        promised, ends = self.scores.ends(old), new.measure.ends(new.measured).array[..., 0]
        name, found = str(replace(quantity, by=None)), {}
        for at, (part, cases) in enumerate(zip(new.parts, new.cases(), strict=True)):
            if cases and (was := before.get(part.name)) is not None:
                numbers: list[Any] = [*ends[:, at], cases, *promised[:, was]]
                moments = (
                    Moments(*(it[i, 0] for it in r.measured)) for r, i in ((old, was), (new, at))
                )
                found[part.name] = Line(name, part.name, *numbers), next(moments), next(moments)
        return found

    def _risks(self) -> Iterator[Line]:
        old = self.scores.problem
        # A loaded study does not hold the code of a user's own loss.
        key = "risk" if "risk" in measures_of(old) else "error_rate" if old.classes else "rmse"
        found = self._beside(Quantity(key, by=objective_column(old))) if self.labels else {}
        errors = self.scores.record.by_model("measured", "errors", [self.scores.model])[0]
        for k, name in enumerate(old.names if self.labels else ()):
            line, *both = found.get(name, (Line(key, name),))
            error = errors[k] if old.sided[k] else 0.0
            if not both or both[1].units < FEWEST_UNITS - 1e-9 or np.isinf(error):
                yield line._replace(state=UNMEASURED)
                continue
            # A side's band allows for more than its rows' spread.
            variance = np.maximum(both[0].variance, (error * both[0].value) ** 2)
            both[0] = replace(both[0], variance=variance)
            holds = bool(_chance_of_rise(*both) >= FALSE_ALARMS / len(found))
            yield line._replace(state=HOLDS if holds else WORSE, holds=holds)

    def _rules(self) -> Iterator[Line]:
        readings = {str(it): (it, self._read(quantity_of(it))) for it in self.scores.decision.rules}
        tests = sum(len(reading.parts) for _, reading in readings.values() if reading)
        for text, (rule, reading) in readings.items():
            side, bound = bound_of(rule)
            if reading is None or np.isnan(reading.measured.value).all():
                yield Line(text, rule.by or ALL, promised=bound, state=UNMEASURED)
                continue
            usual, strict = (_ends(reading, it) for it in (0.975, 1 - FALSE_ALARMS / tests))
            groups = [(it.name, n) for it, n in zip(reading.parts, reading.cases(), strict=True)]
            if reading.quantity.between:
                groups = [(str(rule.by), reading.cases().sum())]
            for at, (group, cases) in enumerate(groups):
                value, low, high = usual[:, at]
                line = Line(text, group, value, low, high, cases, bound, state=UNMEASURED)
                if not np.isnan(value):
                    holds = not bool((side * (strict[1:, at] - bound) < 0).all())
                    state = HOLDS if side * (value - bound) >= 0 else UNCLEAR if holds else BROKEN
                    line = line._replace(state=state, holds=holds)
                yield line

    def _measures(self) -> Iterator[Line]:
        """For information: the tests on the risks speak for them."""
        for by in (None, *self.scores.columns):
            for quantity in self.scores.quantities():
                if quantity.key == LABEL_FREE or (self.labels and quantity.key != "risk"):
                    yield from (it[0] for it in self._beside(replace(quantity, by=by)).values())
        if not self.problem.classes:
            (rows, old), (inside, new) = self._samples
            store, link = self.scores.solver.store, self.problem.link
            before = link.mean(store.predict_pool([self.scores.model], rows)).ravel()
            mean = np.average(link.mean(self._raw[inside]).ravel(), weights=new.weight)
            promised = np.average(before, weights=old.weight)
            yield Line("mean_prediction", ALL, mean, cases=len(inside), promised=promised)

    @cached_property
    def _samples(self) -> tuple[tuple[np.ndarray, Cases], tuple[np.ndarray, Cases]]:
        return _pool(self.scores.problem), _pool(self.problem)

    def _drift(self) -> Iterator[Line]:
        old, ((rows, before), (inside, now)) = self.scores.problem, self._samples
        # Later rows have later dates, which is no news.
        parts = self.scores.record.encoder.parts
        parts = tuple(it for it in parts if it.column.kind != "date" and it.column.name != old.time)
        for part in parts:
            name, cases = part.column.name, (before, now)
            cells = old.table[name].iloc[rows], self.frame[name].iloc[inside]
            found = (
                text_drift(part, *cells, cases) if isinstance(part, Words) else drift(*cells, cases)
            )
            drifted = found.found(FALSE_ALARMS / len(parts))
            # Labels tell whether the model suffers from it.
            holds = None if self.labels else not drifted
            state = DRIFTED if drifted else HOLDS
            yield Line(DRIFT, name, found.moved, cases=len(inside), state=state, holds=holds)

    @property
    def headline(self) -> str:
        rows = f"{len(self.frame):,} rows"
        if self.labels:
            verdict = "still holds" if self.holds else "no longer holds"
            judged = any(line.holds is not None for line in self.lines)
            verdict = verdict if judged else "cannot be judged"
            return f"The model {verdict} on these {rows}, of which {self.labels:,} have a label."
        verdict = "Nothing speaks against the model" if self.holds else "The model may not hold"
        return f"{verdict} on these {rows}. They have no labels, so its risks are not measured."

    def findings(self) -> Iterator[str]:
        """A sentence for all that does not simply hold."""
        rules = {str(rule): quantity_of(rule) for rule in self.scores.decision.rules}
        for line in (it for it in self.lines if it.state not in ("", HOLDS, DRIFTED)):
            quantity = rules.get(line.measure) or Quantity(line.measure)
            subject = f"rule '{line.measure}'" if line.measure in rules else line.measure
            subject = f"The {subject}" + f" on {line.group!r}" * (line.group != ALL)
            value, promised = shown(quantity, line.value), shown(quantity, line.promised)
            yield {
                WORSE: f"{subject} is {value}, where the study measured {promised}.",
                BROKEN: f"{subject} is broken: it is {value}.",
                UNCLEAR: f"{subject} misses at {value}, which may be chance.",
                UNMEASURED: f"{subject} cannot be measured on these rows.",
            }[line.state]
        drifted = sorted((it for it in self.lines if it.state == DRIFTED), key=lambda it: -it.value)
        if drifted:
            yield f"Drifted, the most first: {listed(it.group for it in drifted)}."


def _columns(rule: Rule) -> list[str]:
    quantity = quantity_of(rule)
    return [*filter(None, [quantity.by]), *dict(quantity.rows)]


def _ends(reading: Reading, level: float) -> np.ndarray:
    """(3, G), or (3, 1) of a gap or a ratio."""
    if between := reading.quantity.between:
        return gap_and_ratio(reading.measure, reading.measured, level=level)[
            between == "ratio"
        ].array
    return reading.measure.ends(reading.measured, level).array[..., 0]


def _chance_of_rise(old: Moments, new: Moments) -> float:
    """That two means of losses from one source are in this ratio, or a greater.

    Sums of losses are nearly gamma, so their ratio is nearly F. A sample that has missed the tail
    looks too even, so both take the larger spread.
    """
    if not new.value > old.value:
        return 1.0
    spread = max(it.variance * it.units / it.value**2 for it in (old, new) if it.value > 0)
    freedom = 2 * np.array([new.units, old.units]) / max(float(spread), 1e-9)
    return float(special.fdtrc(*freedom, new.value / max(float(old.value), 1e-300)))


def _pool(problem: Problem) -> tuple[np.ndarray, Cases]:
    """Its rows, weighted so that labels that were sampled by class do not tilt it."""
    everyone, member = problem.full.training, problem.task_weights > 0
    balance = np.column_stack([problem.balance(t, everyone) for t in range(member.shape[1])])
    weight = (balance * member).max(axis=1) * problem.rows.sample_weight
    rows = np.flatnonzero(weight)
    return rows, Cases(weight[rows], problem.rows.unit[rows])
