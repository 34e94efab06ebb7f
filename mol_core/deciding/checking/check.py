"""Whether a shipped model still holds on a new table, without refitting.

It fails if an objective's risk is worse than the study measured or a rule is broken, by more than
chance explains. Without labels, a column that has drifted fails it too.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mol_core.deciding.assessment import Assessment, groups_note
from mol_core.deciding.checking import rescoring
from mol_core.deciding.checking.drift import feature_drift
from mol_core.deciding.checking.new_rows import open_for, read_rows
from mol_core.deciding.learn_then_test import BROKEN, UNMEASURED
from mol_core.errors import InputError, listed
from mol_core.measures.bins import like_own
from mol_core.measures.definitions import MEASURES, RISK, measures_for
from mol_core.measures.groups import ALL, class_cells, class_column, objective_column
from mol_core.measures.held_out import NewRows
from mol_core.measures.intervals import END_OF_95, Cases, Moments
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.problem.problem import Problem
from mol_core.tables import Source
from mol_core.tables.columns import ReadOptions
from mol_core.tables.repeats import merged

# The chance of a false alarm, for each of three families of tests: risks, rules and drift.
FALSE_ALARMS = 0.03
# No spread can be told from fewer units.
FEWEST_UNITS = 3
DRIFT = "drift"
HOLDS, WORSE, DRIFTED, UNCLEAR = "holds", "worse", "drifted", "misses within noise"


class Line(NamedTuple):
    """`promised` is what the study measured, or a rule's bound. `holds` is None if not judged."""

    quantity: Quantity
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

    def shown(self) -> dict[str, str]:
        """For people."""
        shown, span = self.quantity.shown, self.quantity.span
        return {
            "Measure": self.measure,
            "Rows": self.group,
            "State": self.state,
            "Now": shown(self.value),
            "95% interval": "" if np.isnan(self.low) else span(self.low, self.high),
            "Promised": shown(self.promised),
            "Cases": f"{self.cases:,}",
        }


# Lines that are no measure are shown as a share, or as a number.
A_SHARE, A_NUMBER = Quantity("error_rate"), Quantity("bias")


class Check:
    def __init__(
        self, shipped: Assessment, source: Source, options: ReadOptions | None = None
    ) -> None:
        self.shipped, record, evaluator = shipped, shipped.record, shipped.evaluator
        self.study = old = record.problem
        wanted = [*old.targets, *rescoring.objective_columns(old), *shipped.named_columns]
        wanted += filter(None, [old.time, old.keep_together])
        table = open_for(record, source, options, [name for name in old.columns if name in wanted])
        self.frame, notices = read_rows(record, table)
        for split in (split for split in shipped.splits if split.bins):
            # A stray cell in an ignored column stops the check, and does not void its rule.
            like_own(old, split.column, self.frame[split.column])
        self.problem = rescoring.new_problem(record, self.frame)
        self._raw = evaluator.store.predict([shipped.candidate.model], self.frame)
        self._labeled = NewRows(evaluator.solver, self.problem, self._raw, labeled=True)
        self._all = NewRows(evaluator.solver, self.problem, self._raw, labeled=False)
        inside = self.problem.task_weights.any(axis=1)
        self.labels = int((self.problem.any_label & inside).sum())
        notes = list[str](notices)
        if not inside.all():
            notes.append(f"{(~inside).sum():,} rows belong to no objective and were left out.")
        self._ruled = {rule: self._table(rule.quantity) for rule in shipped.decision.rules}
        notes += filter(None, (groups_note(own) for own in self._ruled.values() if own))
        self.notes = merged(notes, old.columns)

    @cached_property
    def lines(self) -> list[Line]:
        return [*self._risks(), *self._rules(), *self._measures(), *self._drift()]

    @property
    def holds(self) -> bool:
        return all(line.holds is not False for line in self.lines)

    def table(self) -> pd.DataFrame:
        frame, classes = pd.DataFrame(self.lines).drop(columns="quantity"), []
        for at, line in enumerate(self.lines):
            short, of_class = class_column(self.study, whole := line.quantity.grouped(None))
            classes.append(of_class)
            if line.measure == str(whole):
                frame.loc[at, "measure"] = short
        frame["class"] = class_cells(classes)
        return frame.astype({"holds": "boolean"})

    @cached_property
    def _pools(self) -> list[tuple[np.ndarray, Cases]]:
        """The study's, and the new table's."""
        return [_pool(self.study), _pool(self.problem)]

    def _table(self, quantity: Quantity) -> MeasureTable | None:
        """None if the new table has none of its rows."""
        rows = self._all if MEASURES[quantity.key].label_free else self._labeled
        with suppress(InputError):
            return MeasureTable(self.shipped.evaluator, rows, quantity, self.shipped.alone)
        return None

    def _beside(self, quantity: Quantity) -> dict[str, tuple[Line, Moments, Moments]]:
        """For each group that both tables have: its line, and the old and the new moments."""
        if (new := self._table(quantity)) is None:
            return {}
        old, name, found = self.shipped.table(quantity), str(quantity.grouped(None)), {}
        before = {group.name: at for at, group in enumerate(old.groups)}
        for at, group in enumerate(new.groups):
            if new.cases[at, 0] and (was := before.get(group.name)) is not None:
                numbers: list[Any] = [*new.ends.at(at, 0), new.cases[at, 0], *old.ends.at(was, 0)]
                line = Line(quantity, name, group.name, *numbers)
                found[group.name] = line, old.measured.at(was, 0), new.measured.at(at, 0)
        return found

    def _risks(self) -> Iterator[Line]:
        if not self.labels:
            return
        # A loaded study does not hold the code of a user's own loss.
        keys = [measure.key for measure in measures_for(self.study, brief=True)]
        quantity = Quantity(
            RISK.key if RISK.key in keys else keys[0], by=objective_column(self.study)
        )
        found, model = self._beside(quantity), self.shipped.candidate.model
        # A side's band allows for more than its rows' spread.
        errors = self.shipped.record.by_model("measured", "errors", [model])[0]
        for name, error in zip(
            self.study.names, np.where(self.study.sided, errors, 0), strict=True
        ):
            if name not in found:
                yield Line(quantity, quantity.key, name, state=UNMEASURED)
                continue
            line, old, new = found[name]
            if new.units < FEWEST_UNITS - 1e-9 or np.isinf(error):
                yield line._replace(state=UNMEASURED)
                continue
            old = old._replace(variance=np.maximum(old.variance, (error * old.value) ** 2))
            holds = bool(_chance_of_rise(old, new) >= FALSE_ALARMS / len(found))
            yield line._replace(state=HOLDS if holds else WORSE, holds=holds)

    def _rules(self) -> Iterator[Line]:
        tests = sum(len(table.groups) for table in self._ruled.values() if table)
        for rule, table in self._ruled.items():
            quantity, by = rule.quantity, rule.quantity.by or ALL
            if table is None or np.isnan(table.measured.value).all():
                yield Line(quantity, str(rule), by, promised=rule.bound, state=UNMEASURED)
                continue
            usual, strict = _ends(table, END_OF_95), _ends(table, 1 - FALSE_ALARMS / tests)
            counts = dict(zip(self.shipped.disclosure.names(table), table.cases[:, 0], strict=True))
            if quantity.between:
                counts = {by: table.cases.sum()}
            for at, (group, cases) in enumerate(counts.items()):
                value, low, high = usual[:, at]
                line = Line(quantity, str(rule), group, value, low, high, cases, rule.bound)
                holds = not (rule.side * (strict[1:, at] - rule.bound) < 0).all()
                state = HOLDS if rule.side * (value - rule.bound) >= 0 else UNCLEAR
                if np.isnan(value):
                    yield line._replace(state=UNMEASURED)
                else:
                    yield line._replace(state=state if holds else BROKEN, holds=holds)

    def _measures(self) -> Iterator[Line]:
        """For information: the tests on the risks speak for them."""
        for by, quantity in product((None, *self.shipped.columns), self.shipped.quantities()):
            if MEASURES[quantity.key].label_free or (self.labels and quantity.key != RISK.key):
                yield from (line for line, *_ in self._beside(quantity.grouped(by)).values())
        if not self.problem.classes:
            (rows, old), (inside, new) = self._pools
            link = self.study.link
            before = self.shipped.evaluator.store.predict_pool([self.shipped.candidate.model], rows)
            mean = np.average(link.mean(self._raw[inside]).ravel(), weights=new.weight)
            promised = np.average(link.mean(before).ravel(), weights=old.weight)
            yield Line(A_NUMBER, "mean_prediction", ALL, mean, cases=len(inside), promised=promised)

    def _drift(self) -> Iterator[Line]:
        (rows, before), (inside, now) = self._pools
        # Later rows have later dates, which is no news.
        parts = [part for part in self.shipped.record.encoder.parts if part.column.kind != "date"]
        parts = [part for part in parts if part.column.name != self.study.time]
        for part in parts:
            name = part.column.name
            cells = self.study.table[name].iloc[rows], self.frame[name].iloc[inside]
            found = feature_drift(part, *cells, (before, now))
            drifted = found.found(FALSE_ALARMS / len(parts))
            # Labels tell whether the model suffers from it.
            holds, state = None if self.labels else not drifted, DRIFTED if drifted else HOLDS
            yield Line(
                A_SHARE, DRIFT, name, found.moved, cases=len(inside), state=state, holds=holds
            )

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
        """A sentence for all that does not simply hold, and what to do if it fails."""
        rules = set(map(str, self.shipped.decision.rules))
        for line in (line for line in self.lines if line.state not in ("", HOLDS, DRIFTED)):
            subject = (
                f"The rule '{line.measure}'" if line.measure in rules else f"The {line.measure}"
            )
            subject += "" if line.group == ALL else f" on {line.group!r}"
            value, promised = line.quantity.shown(line.value), line.quantity.shown(line.promised)
            yield {
                WORSE: f"{subject} is {value}, where the study measured {promised}.",
                BROKEN: f"{subject} is broken: it is {value}.",
                UNCLEAR: f"{subject} misses at {value}, which may be chance.",
                UNMEASURED: f"{subject} cannot be measured on these rows.",
            }[line.state]
        if drifted := [line.group for line in self.drifts if line.state == DRIFTED]:
            yield f"Drifted, the most first: {listed(drifted)}."
        if not self.holds and self.labels:
            yield "Learn the study again, with these rows among its own."
        elif not self.holds:
            yield "Label some of these rows, and check again."

    @property
    def drifts(self) -> list[Line]:
        """The most first."""
        lines = (line for line in self.lines if line.measure == DRIFT)
        return sorted(lines, key=lambda line: -line.value)


def _ends(table: MeasureTable, level: float) -> np.ndarray:
    """(3, G), or (3, 1) of a gap or a ratio."""
    if between := table.quantity.between:
        return np.array(table.disparities(table.comparable[0], level)[between])
    return np.array(table.measure.ends(table.measured, level))[..., 0]


def _chance_of_rise(old: Moments, new: Moments) -> float:
    """That two means of losses from one source are in this ratio, or a greater.

    Sums of losses are nearly gamma, so their ratio is nearly F. A sample that has missed the tail
    looks too even, so both take the larger spread.
    """
    if not new.value > old.value:
        return 1.0
    spread = max(own.variance * own.units / own.value**2 for own in (old, new) if own.value > 0)
    freedom = 2 * np.array([new.units, old.units]) / max(float(spread), 1e-9)
    return float(special.fdtrc(*freedom, new.value / max(float(old.value), 1e-300)))


def _pool(problem: Problem) -> tuple[np.ndarray, Cases]:
    """Its rows, weighted so that labels that were sampled by class do not tilt it."""
    everyone, member = problem.full.training, problem.task_weights > 0
    balance = np.column_stack([problem.balance(t, everyone) for t in range(member.shape[1])])
    weight = (balance * member).max(axis=1) * problem.rows.sample_weight
    rows = np.flatnonzero(weight)
    return rows, Cases(weight[rows], problem.rows.unit[rows])
