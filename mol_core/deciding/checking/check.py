"""Whether a shipped model still holds on a new table, without refitting.

Labels settle a promise where they can. What they leave open holds if the rows are like the study's
in all that moves the predictions. It reads none of the study's rows, only its `Terms`.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mol_core.deciding.assessment import Assessment, groups_note
from mol_core.deciding.checking import rescoring
from mol_core.deciding.checking.drift import PREDICTIONS, Drift, Drifts
from mol_core.deciding.checking.labels import NewLabels
from mol_core.deciding.checking.lines import (
    A_NUMBER,
    A_SHARE,
    ABSENT,
    DRIFT,
    DRIFTED,
    FAILS,
    HARMLESS,
    HOLDS,
    MAY_FAIL,
    OPEN,
    UNJUDGED,
    WORSE,
    Line,
    title_of,
)
from mol_core.deciding.checking.new_rows import open_for, read_rows
from mol_core.deciding.checking.profile import Profile, Profiler, Response, Sample, outputs_of
from mol_core.deciding.checking.promises import FEWEST_UNITS, Promises, promises_of, share_left_out
from mol_core.deciding.checking.states import FEWEST_LABELS, risk_states, rule_state
from mol_core.deciding.disclosure import NUMBERED
from mol_core.deciding.learn_then_test import BROKEN, UNMEASURED
from mol_core.deciding.rules import OneSided
from mol_core.errors import InputError, listed
from mol_core.measures.definitions import MEASURES, RISK, UNDER_REVIEW, measure_of, measures_for
from mol_core.measures.groups import ALL, class_cells, class_column, group_columns
from mol_core.measures.held_out import NewRows
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.tables import Source
from mol_core.tables.columns import ReadOptions
from mol_core.tables.repeats import merged

# Fewer rows show no drift.
FEWEST_ROWS = 20
# Nothing is known of rows that are in no group. Up to this share, the others speak for the table.
LEFT_OUT = 0.05
# A column is said to have drifted if this share of its cells had to change.
CHANGED = 0.1
#: The `measure` of a line on whether the table can be judged at all.
EVIDENCE = "evidence"


class Terms(NamedTuple):
    """What a new table is held against."""

    promises: Promises
    profile: Profile
    response: Response

    @classmethod
    def of(cls, shipped: Assessment) -> "Terms":
        profiler = Profiler(shipped.evaluator)
        return cls(promises_of(shipped), profiler.profile, profiler.response(shipped.candidate))


class Check:
    """Of the model that was `shipped`, it takes the decision, the predictions and the outline."""

    def __init__(
        self, shipped: Assessment, terms: Terms, source: Source, options: ReadOptions | None = None
    ) -> None:
        self.shipped, record, solver = shipped, shipped.record, shipped.evaluator.solver
        self.promises, self.profile, self.response = terms
        self.study = old = record.blank
        wanted = [*old.targets, *rescoring.objective_columns(old), *shipped.named_columns]
        wanted += filter(None, [old.time, old.keep_together])
        table = open_for(record, source, options, [name for name in old.columns if name in wanted])
        self.frame, notices = read_rows(record, table)
        self.problem = rescoring.new_problem(record, self.frame)
        for ranges in {
            p.ranges.column: p.ranges for p in terms[0].plans.values() if p.ranges
        }.values():
            # A stray cell in an ignored column stops the check, and does not void its rule.
            ranges.places(self.problem)
        self._raw = shipped.evaluator.store.predict([shipped.candidate.model], self.frame)
        self._labeled = NewLabels(solver, self.problem, self._raw, self.promises.classes)
        self._all = NewRows(solver, self.problem, self._raw, labeled=False)
        self._sample, self._inside = Sample.of(self.problem), self.problem.task_weights.any(axis=1)
        self.labels = int((self.problem.any_label & self._inside).sum())
        notes = [*notices, *self.promises.notes, *[UNDER_REVIEW] * shipped.alone.reviews]
        if outside := (~self._inside).sum():
            notes.append(f"{outside:,} rows belong to no objective and were left out.")
        self._ruled = [self._table(rule.quantity) for rule in shipped.decision.rules]
        notes += filter(None, (groups_note(own) for own in self._ruled if own))
        self.notes = merged(notes, old.columns)

    @cached_property
    def promised(self) -> list[Line]:
        """Each risk and each rule, for every group."""
        rules = enumerate(self.shipped.decision.rules)
        return [*self._risks(), *(line for at, rule in rules for line in self._rule(at, rule))]

    @cached_property
    def lines(self) -> list[Line]:
        gaps = (
            Line(A_SHARE, EVIDENCE, key, state=UNJUDGED, verdict=UNJUDGED) for key in self._gaps
        )
        promised = (line for line in self.promised if self.labels or line.side)
        return [*promised, *self.measures, *self.drifts, *gaps]

    @cached_property
    def verdict(self) -> str:
        found = {line.verdict for line in self.lines}
        return FAILS if FAILS in found else UNJUDGED if UNJUDGED in found else HOLDS

    def table(self) -> pd.DataFrame:
        frame, classes = pd.DataFrame(self.lines).loc[:, "measure":"state"], []
        for at, line in enumerate(self.lines):
            short, of_class = class_column(self.study, whole := line.quantity.grouped(None))
            classes.append(of_class)
            if line.measure == str(whole):
                frame.loc[at, "measure"] = short
        holds = [line.verdict and line.verdict == HOLDS for line in self.lines]
        frame["holds"], frame["class"] = pd.Series(holds, dtype="boolean"), class_cells(classes)
        return frame.assign(verdict=self.verdict)

    def _table(self, quantity: Quantity) -> MeasureTable | None:
        """None if the new table has none of its rows."""
        rows = self._all if MEASURES[quantity.key].label_free else self._labeled
        shipped, plan = self.shipped, self.promises.plans.get(quantity)
        with suppress(InputError):
            return MeasureTable(shipped.evaluator, rows, quantity, shipped.alone, plan)
        return None

    def _line(self, quantity: Quantity, measure: str, group: str) -> Line:
        unit = measure_of(self.study, quantity.key, quantity.costs).unit
        return Line(quantity, measure, group, title=title_of(quantity, unit))

    def _beside(self, quantity: Quantity, new: MeasureTable | None) -> Iterator[tuple[Line, int]]:
        """Each of the study's groups, and its place among the new ones, or -1."""
        places = {group.name: at for at, group in enumerate(new.groups if new else ())}
        for name, (value, low, high) in self.promises.measured[quantity].items():
            line, at = self._line(quantity, str(quantity.grouped(None)), name), places.get(name, -1)
            line = line._replace(promised=value, promised_low=low, promised_high=high)
            yield (_measured(line, new, at) if new and at >= 0 else line), at

    def _risks(self) -> Iterator[Line]:
        known, promised = {own.key for own in measures_for(self.study)}, self.promises.risks
        quantity = min(promised, key=lambda own: own.key not in known)
        risks = promised[quantity]
        table = self._table(quantity) if self.labels else None
        lines = list(self._beside(quantity, table))
        pairs = {
            at: (old, table.measured.at(at, 0))
            for line, at in lines
            if table and line.cases and (old := risks[line.group])
        }
        states = dict(zip(pairs, risk_states(list(pairs.values())), strict=True))
        for (line, at), loss in zip(lines, self.study.losses, strict=True):
            if quantity.key == RISK.key:
                title = "RMSE" if loss.quadratic else title_of(quantity, loss.title)
                line = line._replace(title=title, root=loss.quadratic)
            if table and at in states:
                yield self._judged(line, states[at], table, [at])
            else:
                yield line._replace(state=ABSENT if table and at < 0 else UNMEASURED)

    def _judged(self, line: Line, state: str, table: MeasureTable, groups: list[int]) -> Line:
        """Labels that cannot stand for the line's rows settle nothing."""
        stand = (self._labeled.stand_for(table.groups[at]) for at in groups)
        state = state if table.measure.label_free or all(stand) else OPEN
        verdicts = {HOLDS: HOLDS, WORSE: FAILS, BROKEN: FAILS, MAY_FAIL: UNJUDGED}
        return line._replace(state=state, verdict=verdicts.get(state))

    def _rule(self, at: int, rule: OneSided) -> Iterator[Line]:
        quantity, table = rule.quantity, self._ruled[at]
        blank = self._line(quantity, str(rule), quantity.by or ALL)
        blank = blank._replace(promised=rule.bound, side=rule.side, state=UNMEASURED)
        names = [blank.group] if quantity.between else self.promises.groups[at]
        # A rule that the study did not keep cannot rest on the study.
        unproven = None if self.promises.kept[at] else UNJUDGED
        if table is None:
            wanted = self.labels or MEASURES[quantity.key].label_free
            verdict = UNJUDGED if wanted else unproven
            yield from (
                blank._replace(group=name, verdict=verdict) for name in names or [blank.group]
            )
            return
        if quantity.between:
            line = blank._replace(**table.interval().at(0)._asdict(), cases=table.cases.sum())
            found = [(line, list(range(len(table.groups))))]
        else:
            new = enumerate(group.name for group in table.groups)
            found = [(_measured(blank._replace(group=name), table, g), [g]) for g, name in new]
        for line, groups in found:
            if not np.isnan(line.value):
                line = self._judged(line, rule_state(line), table, groups)
            yield line._replace(verdict=line.verdict or unproven)
        here = {line.group for line, _ in found}
        # A group that has only a number may well be among them.
        absent = (name for name in names if name not in here and not NUMBERED.search(name))
        yield from (blank._replace(group=name, state=ABSENT) for name in absent)

    @cached_property
    def measures(self) -> list[Line]:
        """For information: the risks speak for them."""
        found = [
            line
            for quantity in self.promises.listed
            if self.labels or MEASURES[quantity.key].label_free
            for line, _ in self._beside(quantity, self._table(quantity))
            if line.cases
        ]
        if not self.problem.classes:
            rows, before = self._sample.rows, self.response.mean
            mean = np.average(self._outputs(self._raw[rows])[:, 0], weights=self._sample.weight)
            line = Line(A_NUMBER, "mean_prediction", ALL, mean, promised=before)
            found.append(line._replace(cases=self._inside.sum(), title="Mean prediction"))
        return found

    def _outputs(self, raw: np.ndarray) -> np.ndarray:
        return outputs_of(self.study.link, self.shipped.candidate.policy, raw)

    @cached_property
    def _settled(self) -> bool:
        """Whether the labels leave no promise to rest on the rows' likeness to the study's."""
        return all(line.state in (HOLDS, ABSENT) for line in self.promised)

    @cached_property
    def drifts(self) -> list[Line]:
        """The largest first."""
        store, model, time = (
            self.shipped.evaluator.store,
            self.shipped.candidate.model,
            self.problem.time,
        )
        found = Drifts(
            self.profile,
            self.response,
            self.frame,
            self._sample,
            self.frame[time].nunique() if time else 0,
            lambda frame: self._outputs(store.predict([model], frame)),
        ).of(self.shipped.record.encoder)
        return sorted(map(self._drift, found), key=lambda line: -line.value)

    def _drift(self, drift: Drift) -> Line:
        line = Line(A_SHARE, DRIFT, drift.name, drift.size, cases=self._inside.sum(), title="Drift")
        if not drift.matters:
            state = HARMLESS if drift.changed >= CHANGED else HOLDS
            return line._replace(state=state, verdict=None if self.labels else HOLDS)
        if not self.labels:
            return line._replace(state=DRIFTED, verdict=FAILS if drift.grave else UNJUDGED)
        # Labels tell whether the model suffers from it, if the rows that moved have their part.
        labeled = self.problem.any_label[self._sample.rows]
        own, share = drift.squares[labeled], drift.squares[labeled].sum() / drift.squares.sum()
        enough = share >= labeled.mean() / 2 and own.sum() ** 2 >= FEWEST_LABELS * (own @ own)
        told = self._settled and (enough or share > 1 - LEFT_OUT)
        return line._replace(state=DRIFTED, verdict=None if told else UNJUDGED)

    @cached_property
    def _gaps(self) -> dict[str, str]:
        """What keeps the table from being judged, whatever it shows; each with the way out."""
        found, inside, groups = {}, self._inside, group_columns(self.study)
        if inside.sum() < FEWEST_ROWS or self._sample.units(True) < FEWEST_UNITS:
            found["rows"] = (
                f"Under {FEWEST_ROWS} rows, or rows of only one or two cases, show too little; "
                "check more at once."
            )
        # Objectives that were written out may be meant to leave rows out.
        meant = not self.study.asked.get("per") and self.problem.task_weights.any(axis=0).all()
        if 1 - inside.mean() > LEFT_OUT and not meant:
            found["groups"] = (
                f"Nothing is known of the {1 - inside.mean():.0%} of the rows that belong to no "
                f"objective. Spell {listed(groups)} as the study's table does, or leave them out."
            )
        for table, usual in zip(self._ruled, self.promises.left_out, strict=True):
            if (
                table
                and table.left_out >= FEWEST_LABELS
                and share_left_out(table) > 2 * usual + LEFT_OUT
            ):
                found[str(table.quantity.by)] = (
                    f"{share_left_out(table):.0%} of the rows have no {table.quantity.by!r}, which "
                    "a rule goes by; fill it in."
                )
        if self._labeled.doubts:
            found["labels"] = " ".join([*self._labeled.doubts, "Label rows at random, or none."])
        return found

    @property
    def headline(self) -> str:
        rows = f"these {len(self.frame):,} rows" if len(self.frame) > 1 else "this row"
        said = {HOLDS: "still holds", FAILS: "no longer holds", UNJUDGED: UNJUDGED}[self.verdict]
        if self.labels:
            have = "has" if self.labels == 1 else "have"
            return f"The model {said} on {rows}, of which {self.labels:,} {have} a label."
        return f"The model {said} on {rows}. They have no labels, so this goes by drift alone."

    def findings(self) -> Iterator[str]:
        """A sentence for all that stands in the way, and what to do about it."""
        against = [line for line in self.promised if line.verdict in (FAILS, UNJUDGED)]
        yield from (line.sentence() for line in against)
        if not all(self.promises.kept):
            yield "The study itself did not find that this model keeps its rules."
        drifted = [line for line in self.drifts if line.state == DRIFTED]
        if names := [line.group for line in drifted if line.group != PREDICTIONS]:
            yield f"Drifted, the most first: {listed(names)}."
        elif drifted:
            yield "The predictions have drifted, though no column has on its own."
        yield from self._gaps.values()
        if self.verdict == HOLDS and self.labels and not self._settled:
            yield "The labels do not settle every promise, but no drift speaks against one."
        elif self.verdict == FAILS and self.labels:
            yield "Learn the study again, with these rows among its own."
        elif self.verdict != HOLDS and (against or drifted):
            mend = "Mend what drifted if it is a mistake, or label" if names else "Label"
            yield f"{mend} {'more' if self.labels else 'some'} of these rows, and check again."


def _measured(line: Line, table: MeasureTable, at: int) -> Line:
    return line._replace(**table.ends.at(at, 0)._asdict(), cases=table.cases[at, 0])
