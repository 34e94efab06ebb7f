"""The arrays that the Explore page holds, each with a row per candidate."""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, lru_cache
from itertools import chain, islice
from zlib import crc32

import numpy as np

from mol_core.analysis.explore.outlook import Outlook
from mol_core.analysis.explore.scorecard import Costs, Score, Scorecard
from mol_core.analysis.wording import promise
from mol_core.deciding.assessment import groups_note
from mol_core.deciding.calibration import review_of, second_cutoff
from mol_core.deciding.disclosure import EVERYTHING, ForSharing
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.rules import OneSided
from mol_core.errors import InputError
from mol_core.front.presets import UNTOUCHED
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.intervals import is_vague
from mol_core.measures.per_objective import populations
from mol_core.measures.policies import PLAIN, Candidate, Candidates
from mol_core.measures.quantity import Quantity
from mol_core.measures.reliability import MOST_CONFUSED, commonest_mistakes, confusion
from mol_core.page import wording
from mol_core.page.labels import with_directions
from mol_core.page.view import PAIR, View
from mol_core.page.vocabulary import Json, is_turned, score_of, sentence
from mol_core.plots import palette

DIGITS = 7
# Many classes' mistakes are sent for so many models, and for what the view leads to.
MISTAKEN_ROWS = 250


def numbers(values: np.ndarray) -> list[float | None]:
    """Short decimals, with null for what is undefined."""
    return [float(f"{v:.{DIGITS}g}") if abs(v) < np.inf else None for v in values.tolist()]


def series(title: str, objective: int) -> Json:
    return {"title": title, "color": palette.color(objective), "dash": palette.dash(objective)}


class Arrays:
    """Of the `usual` candidates and those that one view needs. `shared` ones go into a file."""

    def __init__(
        self, evaluator: Evaluator, usual: list[Candidate], view: View, *, shared: bool = False
    ) -> None:
        self.evaluator, self.record = evaluator, evaluator.record
        decision, self.axes = view.asked(self.record), view.axes(self.record)
        asked = [*(rule.quantity for rule in decision.rules), *self.axes]
        self.disclosure = ForSharing(self.record, asked) if shared else EVERYTHING
        named = []
        with suppress(InputError):
            named.append(Candidate.named(self.record, view.model or ""))
            decision = decision.answered(self.record, named[0])
        self.test = LearnThenTest.of(evaluator, replace(decision, best=None), self.axes)
        self.outlook = outlook = Outlook(self.test, self.axes, self.disclosure, self._worded)
        self._sought = list(chain(*outlook.curves, outlook.best, named))
        needed = chain(usual, outlook.choices[0], self._sought)
        self._row = {candidate: row for row, candidate in enumerate(dict.fromkeys(needed))}
        self.ids = [candidate.id(self.record) for candidate in self._row]
        self.candidates = Candidates.of(self._row)
        self.scorecard = Scorecard(evaluator, self.candidates, decision.positive)
        self.sheet = lru_cache(len(self.scorecard.measures) + 1)(self._sheet)

    def _worded(self, rule: OneSided) -> str:
        return sentence(self.disclosure.rule(rule), self.test.table(rule))

    def _rows(self, candidates: Candidates | list[Candidate]) -> list[int]:
        return [self._row[candidate] for candidate in candidates]

    def _sheet(self, measure: str, costs: Costs | None) -> list[Json]:
        if measure != PAIR:
            return list(map(self._axis, self.scorecard.scores(measure, costs)))
        sheet = []
        for at, axis in enumerate(self.axes):
            table = self.evaluator.table(axis, self.candidates)
            bounds = [rule.bound for rule in self.test.rules if rule.quantity == axis]
            bounds = [1 - bound for bound in bounds] if is_turned(axis) else bounds
            score = score_of(table, self.disclosure.quantity(axis), at)
            sheet.append(self._axis(score) | {"bounds": bounds})
        return sheet

    def _axis(self, score: Score) -> Json:
        (value, low, high), names = score.measured, self.record.summary.baselines
        vague = is_vague(low, high, score.power == 2, self.record.time) & bool(score.power)
        along = np.argsort(self.record.supervised("weights")[:, 0])
        arrays = {
            "estimated": score.estimated,
            "measured": value,
            "low": np.where(vague, np.nan, low),
            "high": np.where(vague, np.nan, high),
            "supervised": None if score.supervised is None else score.supervised[along],
        }
        baselines = [] if score.baselines is None else numbers(score.baselines)
        if UNTOUCHED in (presets := self.record.summary.presets):
            row = self._row[Candidate.named(self.record, presets[UNTOUCHED])]
            names, baselines = [UNTOUCHED, *names], [*numbers(value[[row]]), *baselines]
        return {
            **series(score.title, score.objective),
            **{key: getattr(score, key) for key in ("unit", "style", "higher", "power", "total")},
            **{key: None if values is None else numbers(values) for key, values in arrays.items()},
            "leftOut": score.left_out,
            "baselines": [
                {"name": wording.BASELINE_NAMES.get(name, name), "value": value}
                for name, value in zip(names, baselines, strict=False)
            ],
        }

    def _rule(self, rule: OneSided, states: np.ndarray) -> Json:
        table, shown = self.test.table(rule, self.candidates), self.disclosure.rule(rule)
        names, state_of = np.unique(states, return_inverse=True)
        grouped = len(table.groups) > 1 and not rule.quantity.between
        return {
            "text": str(shown),
            "sentence": self._worded(rule),
            "states": names.tolist(),
            "stateOf": state_of.tolist(),
            "groups": self.disclosure.names(table) if grouped else None,
            "worst": grouped and table.worst(table.measured.value, rule.side).tolist(),
            "quantity": self._axis(score_of(table, shown.quantity, 0, rule.side)),
            "leftOut": groups_note(table),
        }

    def _mistaken(self) -> Json:
        """By row, `commonest_mistakes` with the worst class first."""
        some = list(dict.fromkeys([*islice(self._row, MISTAKEN_ROWS), *self._sought]))
        group = self.evaluator.table(Quantity("accuracy"), self.candidates).groups[0]
        cases, found = commonest_mistakes(self.evaluator.held_out, group, Candidates.of(some))
        order = sorted(np.flatnonzero(cases).tolist(), key=lambda at: found[0][at][0] - cases[at])
        rows = {
            row: [own[at] for at in order] for row, own in zip(self._rows(some), found, strict=True)
        }
        return {"order": order, "cases": cases[order].tolist(), "rows": rows}

    @cached_property
    def body(self) -> Json:
        record, test, outlook, of_row = self.record, self.test, self.outlook, self.candidates.models
        choices, risks = self._rows(outlook.choices[0]), record.models.estimated[of_row]
        risks[choices] = outlook.choices[1]
        classes, groups = list(map(str, record.summary.classes)), populations(record.problem)
        sought = self.scorecard.sought
        counted = confusion(self.evaluator.held_out, groups, self.candidates)
        refusal, axes = outlook.refusal, map(self.disclosure.quantity, self.axes)
        cut = {own.model for own in self._row if own.policy != PLAIN}
        # All at once, since they share the rows' features.
        self.evaluator.solver.calibrations(sorted(cut) if len(classes) == 2 else [])
        return {
            "key": crc32(" ".join(self.ids).encode()),
            "ids": self.ids,
            "positive": None if sought is None else classes[sought],
            "modelOf": self._rows(Candidates.product(of_row)),
            "cutoffs": [second_cutoff(self.evaluator, candidate) for candidate in self._row],
            "reviews": [review_of(self.evaluator, candidate) for candidate in self._row],
            "mistaken": self._mistaken() if len(classes) > MOST_CONFUSED else None,
            # To all digits, so that the browser picks the model that `Study.pick` does.
            "risks": risks.T.tolist(),
            "weights": record.models.weights[of_row].T.tolist(),
            "shifts": numbers(record.models.shifts[of_row]),
            "choices": choices,
            "keeps": outlook.in_force.keeps(self.candidates).astype(int).tolist(),
            "paths": list(map(self._rows, outlook.curves)),
            "best": self._rows(outlook.best),
            "rules": list(map(self._rule, test.rules, test.states(self.candidates))),
            "confidence": test.confidence,
            "promise": promise(record, test.confidence),
            "axes": [asdict(axis) | {"text": str(axis)} for axis in axes],
            "refusal": refusal
            and {
                "text": with_directions(refusal.message),
                "reach": list(map(str, refusal.within_reach)),
                "measured": refusal.as_measured,
                "labels": refusal.labels,
            },
            "confusion": [
                {
                    "title": group.label,
                    "classes": classes,
                    "counts": counts.transpose(2, 0, 1).tolist(),
                }
                for group, counts in zip(groups, counted, strict=False)
            ],
        }
