"""The arrays that the Explore page holds, each with an entry per model and cutoff."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from zlib import crc32

import numpy as np

from mol_core import Study
from mol_core.analysis.explore.outlook import Outlook
from mol_core.analysis.explore.scorecard import Costs, Score, Scorecard
from mol_core.deciding.decision import Decision
from mol_core.deciding.disclosure import EVERYTHING, ForSharing
from mol_core.deciding.rules import Quantity, bound_of, quantity_of
from mol_core.errors import InputError
from mol_core.measures.intervals import is_vague
from mol_core.measures.measure_table import Candidates
from mol_core.page import rules, wording
from mol_core.page.rules import Json
from mol_core.page.view import PAIR, Question
from mol_core.plots import palette
from mol_core.study.choice import id_of, model_of
from mol_core.study.study import record_of, solver_of

Pair = tuple[int, float | None]

DIGITS = 7


def numbers(values: np.ndarray) -> list[float | None]:
    """Short decimals, with null for what is undefined."""
    return [float(f"{v:.{DIGITS}g}") if abs(v) < np.inf else None for v in values.tolist()]


def series(title: str, objective: int) -> Json:
    return {"title": title, "color": palette.color(objective), "dash": palette.dash(objective)}


class Rows:
    """The `usual` rows and those that one question needs. `shared` ones go into a file."""

    def __init__(
        self, study: Study, usual: list[Pair], question: Question, *, shared: bool = False
    ) -> None:
        self.record = record_of(study)
        self.axes = [Quantity.parse(axis) for axis in question.axes]
        decision = Decision.of(question.rules, None, question.confidence)
        asked = [*map(quantity_of, decision.rules), *self.axes]
        self.disclosure = ForSharing(self.record, asked) if shared else EVERYTHING
        self.outlook = outlook = Outlook(solver_of(study), decision, self.axes, self.disclosure)
        needed = [it.pairs() for it in (outlook.choices[0], *outlook.curves, *outlook.best)]
        with suppress(InputError):
            choice = study.choice(question.model or "")
            needed.append([(model_of(choice)[1], choice.cutoff)])
        pairs = dict.fromkeys(pair for each in (usual, *needed) for pair in each)
        self._row = {pair: row for row, pair in enumerate(pairs)}
        self.ids = [id_of(self.record, *pair) for pair in pairs]
        self.candidates = Candidates.of(list(pairs))
        self.scorecard = Scorecard(outlook.reader, self.candidates)
        self.sheet = lru_cache(len(self.scorecard.measures) + 1)(self._sheet)

    def _rows(self, candidates: Candidates) -> list[int]:
        return [self._row[pair] for pair in candidates.pairs()]

    def _sheet(self, measure: str, costs: Costs) -> list[Json]:
        if measure != PAIR:
            return list(map(self._quantity, self.scorecard.scores(measure, costs)))
        readings = [self.outlook.reader.read(axis, self.candidates) for axis in self.axes]
        bounds = [(str(quantity_of(it)), bound_of(it)[1]) for it in self.outlook.decision.rules]
        return [
            self._quantity(replace(rules.score_of(self.disclosure.reading(it)), objective=at))
            | {"bounds": [bound for text, bound in bounds if text == str(it.quantity)]}
            for at, it in enumerate(readings)
        ]

    def _quantity(self, score: Score) -> Json:
        measured, names = score.measured, self.record.summary.baselines
        rows = {"estimated": score.estimated, "measured": measured.value}
        vague = is_vague(measured.low, measured.high, root=score.power == 2) & bool(score.power)
        rows |= {key: np.where(vague, np.nan, getattr(measured, key)) for key in ("low", "high")}
        along = np.argsort(self.record.supervised("weights")[:, 0])
        baselines = [] if score.baselines is None else numbers(score.baselines)
        return {
            **series(score.title, score.objective),
            **{name: getattr(score, name) for name in ("unit", "style", "higher")},
            **{name: None if it is None else numbers(it) for name, it in rows.items()},
            "power": score.power,
            "total": score.total,
            "supervised": None if score.supervised is None else numbers(score.supervised[along]),
            "baselines": [
                {"name": wording.BASELINE_NAMES.get(name, name), "value": value}
                for name, value in zip(names, baselines, strict=False)
            ],
        }

    def _rules(self) -> list[Json]:
        outlook, found = self.outlook, []
        states = rules.states(outlook, self.candidates)
        for rule, state in zip(outlook.decision.rules, states, strict=True):
            reading = self.disclosure.reading(outlook.vouching.reading(rule, self.candidates))
            quantity = self._quantity(rules.score_of(reading, bound_of(rule)[0]))
            words = {"text": str(self.disclosure.rule(rule))}
            words["sentence"] = rules.sentence(rule, reading)
            found.append(words | state | rules.worst_groups(rule, reading) | {"quantity": quantity})
        return found

    @cached_property
    def body(self) -> Json:
        outlook, models, of_row = self.outlook, self.record.models, self.candidates.models
        classes = [str(name) for name in self.record.summary.classes]
        choices, risks = self._rows(outlook.choices[0]), models.estimated[of_row]
        risks[choices] = outlook.choices[1]
        tables = zip(self.scorecard.confused, self.scorecard.confusion(), strict=True)
        return {
            "key": crc32(" ".join(self.ids).encode()),
            "ids": self.ids,
            "modelOf": self._rows(Candidates.uncut(of_row)),
            "cutoffs": numbers(self.candidates.cutoffs),
            # To all digits, so that the browser picks the model that `Study.pick` does.
            "risks": risks.T.tolist(),
            "weights": models.weights[of_row].T.tolist(),
            "choices": choices,
            "keeps": outlook.allows(self.candidates).astype(int).tolist(),
            "paths": list(map(self._rows, outlook.curves)),
            "best": [self._rows(it)[0] for it in outlook.best],
            "rules": self._rules(),
            **rules.standing(outlook),
            "confusion": [
                {"title": it.title, "classes": classes, "counts": np.moveaxis(n, 2, 0).tolist()}
                for it, n in tables
            ],
        }
