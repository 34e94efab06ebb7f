"""How many more labels a decision needs, and of which rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from mol_core.deciding.decision import Decision
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.rules import OneSided
from mol_core.deciding.slack import room_of
from mol_core.front.presets import BALANCED
from mol_core.measures.definitions import MEASURES, RISK
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import objective_column
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidate, Candidates
from mol_core.measures.quantity import Quantity

# The labels that are advised pass their test with this chance, if the measured values are true.
POWER = 0.8
GROWTH = 1.1 ** np.arange(1, 73)
# A sheet's rows are handed out to the groups in so many steps.
STEPS = 400


class Need(NamedTuple):
    """So many `more` rows would settle a rule in group `at` of its table. It may be infinite."""

    table: MeasureTable
    at: int
    more: float


def needs_of(test: LearnThenTest, measured: np.ndarray) -> list[Need]:
    """For the one of the (N,) `measured` that is most clearly within the rules, if it stays so."""
    doubt = np.zeros(measured.sum())
    for rule in test.rules:
        table = test.table(rule)
        moments = table.measured.at(slice(None), measured)
        room, cautious = (
            room_of(rule, table.measure, moments, level) for level in (None, test.level(rule))
        )
        # Labels are needed in proportion to the square of an interval's reach over its room.
        doubt += np.square(np.clip(1 - cautious / np.maximum(room, 1e-12), 1, 1e6))
    best, needs = test.everything.take(np.flatnonzero(measured)[[doubt.argmin()]]), []
    for rule in test.rules:
        table = test.table(rule, best)
        level = special.ndtr(special.ndtri(test.level(rule)) + special.ndtri(POWER))
        for at, growth in enumerate(_growth(table, rule, level)):
            needs.append(Need(table, at, (growth - 1) * _rows(table, at)))
    return needs


def _rows(table: MeasureTable, at: int) -> int:
    return len(table.rows.subject(replace(table.groups[at], by_class=False)).rows)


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


def quantities_of(evaluator: Evaluator, decision: Decision) -> list[Quantity]:
    """What it goes by that takes labels. Without a measure, that is the objectives' risks."""
    named = (*(rule.quantity for rule in decision.rules), *filter(None, [decision.best]))
    if found := [each for each in dict.fromkeys(named) if not MEASURES[each.key].label_free]:
        return found
    column, names = objective_column(evaluator.problem), evaluator.record.names
    given = zip(names, decision.weights or [1.0] * len(names), strict=True)
    wanted = [name for k, (name, weight) in enumerate(given) if weight or k in decision.limits]
    return [Quantity.of(RISK.key, column, {column: wanted}, None)]


def allotted(
    evaluator: Evaluator, decision: Decision, cell: np.ndarray, free: np.ndarray, count: int
) -> np.ndarray:
    """How many of `count` labels each of the (n,) `cell`s gets, from its (n,) `free` rows.

    First come those that a refusal asks for. The rest go where they narrow the widest intervals.
    """
    problem, record = evaluator.problem, evaluator.record
    balanced = Candidates.of([Candidate.named(record, record.presets[BALANCED])])
    tables = [evaluator.table(each, balanced) for each in quantities_of(evaluator, decision)]
    groups = [Need(table, at, 0) for table in tables for at in range(len(table.groups))]
    asked = {(need.table.quantity, need.at): need.more for need in _refused(evaluator, decision)}
    owed = np.array([asked.get((table.quantity, at), 0.0) for table, at, _ in groups])
    owed[np.isinf(owed)] = 0
    pool = problem.rows.sample_weight
    mass = np.array([np.bincount(cell, pool * table.groups[at].among) for table, at, _ in groups])
    # Of a group's labels, the share that its measure rests on, as recall does on the positives.
    cases = [(table.cases[at, 0] + 1) / (_rows(table, at) + 2) for table, at, _ in groups]
    spread = np.square(mass / np.maximum(mass.sum(axis=1, keepdims=True), 1)) / np.c_[cases]
    # Half a label, so that a cell with none has a variance.
    had = np.bincount(cell, problem.any_label & ~problem.rows.test) + 0.5
    room, given = np.bincount(cell, free).astype(int), np.zeros(len(had), dtype=int)
    while left := min(count - given.sum(), (room - given).sum()):
        labels, is_open = had + given, given < room
        met = np.where((mass > 0) @ is_open, ((mass > 0) @ given + 0.5) / (owed + 1e-9), np.inf)
        urgency = np.eye(len(met))[met.argmin()] if met.min() < 1 else spread @ (1 / labels)
        gain = urgency @ spread / (labels * (labels + 1))
        if not gain[is_open].any():
            break
        at = np.where(is_open, gain, -1).argmax()
        given[at] += min(-(-count // STEPS), left, room[at] - given[at])
    return given


def _refused(evaluator: Evaluator, decision: Decision) -> list[Need]:
    if not (decision.rules and decision.confidence) or evaluator.record.time:
        return []
    test = LearnThenTest.of(evaluator, decision)
    if test.kept.any() or not (measured := test.as_measured().kept).any():
        return []
    return needs_of(test, measured)
