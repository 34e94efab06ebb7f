"""A study as the JSON that the Explore page's JavaScript reads.

Every array is by row: the models of the front in its order, then any that a later solve came to
dominate (a link may still name one), then the cutoffs of the calibrated model, and last the other
models with cutoffs that the view needs.
"""

import json
import threading
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from mol_core import Study
from mol_core.analysis import words
from mol_core.analysis.explore import teacher_curves
from mol_core.analysis.explore.cloud import Cloud, cloud_of
from mol_core.analysis.explore.knee import knee
from mol_core.analysis.explore.sampling import pool_sample
from mol_core.dashboard.shell.library import Entry
from mol_core.deciding.calibration import calibrated_model, cutoff_grid, score_note
from mol_core.errors import HEADINGS, InputError
from mol_core.front.presets import BALANCED, presets
from mol_core.learning.labeling import Labeling
from mol_core.measures.definitions import COVERAGE, ERROR_RATE, Measure
from mol_core.measures.intervals import TOO_FEW
from mol_core.measures.measure_table import UNCUT_MEASURES
from mol_core.measures.subjects import objective_subjects
from mol_core.page import rules, wording
from mol_core.page.labels import in_form_words
from mol_core.page.rows import Pair, Rows, numbers, series
from mol_core.page.rules import Json
from mol_core.page.view import PAIR, Question, View
from mol_core.plots import palette
from mol_core.study.study import record_of, solver_of, store_of

# The HTML report leaves out the measure that needs costs, and the one that is slow.
ASKED_FOR = ("money", "auc")
# What the HTML report holds of the front, of its curves and of the view that it opens at.
SHARED = (
    *("version", "lineage", "key", "title", "description", "facts", "explained", "colors"),
    *("ids", "modelOf", "cutoffs", "models", "offered", "calibrated", "opening", "presets"),
    *("objectives", "positive", "ideal", "span", "scale", "levels", "risks", "weights"),
    *("measure", "measures", "sheets", "confusion", "words", "notes", "noteOf", "warnings"),
    *("rules", "confidence", "promise", "refusal", "axes", "choices", "keeps", "paths", "best"),
)
SHARED_CURVES = ("feature", "dates", "output", "at", "labels", "teachers", "models")
SHARED_VIEW = ("model", "show", "costs", "lock", "steer")
KEPT_QUESTIONS = 4
TOP_WORDS = 8


class Payload:
    """A study as it stands at one `version`. Each part is worked out once, for all browsers."""

    def __init__(self, study: Study, earlier: "Payload | None") -> None:
        self.study, self.record = study, record_of(study)
        self.models, self.store = self.record.models, solver_of(study).store
        self._lock: threading.RLock = earlier._lock if earlier else threading.RLock()
        self.count = len(self.models.ids)
        self.version = f"{self.record.archive.id}-{self.count}-{self.models.ids[-1]}"
        retired = np.setdiff1d(np.arange(self.count), self.models.offered)
        self.order = np.concatenate([self.models.offered, retired])
        self._curves: dict[str, Json] = {}
        self._measurement = cache(partial(wording.measurement, study))
        self._rows = lru_cache(KEPT_QUESTIONS)(
            lambda question: Rows(self.study, self.usual, question)
        )

    @cached_property
    def usual(self) -> list[Pair]:
        """The rows that every view has."""
        rows: list[Pair] = [(model, None) for model in self.order.tolist()]
        with suppress(InputError):
            model = calibrated_model(self.record)
            rows += [(model, cutoff) for cutoff in cutoff_grid(self.store).tolist()]
        return rows

    def rows(self, question: Question) -> Rows:
        """The rows for the question without its model serve, if that model is among them."""
        with self._lock:
            rows = self._rows(replace(question, model=None))
            return rows if question.model in (None, *rows.ids) else self._rows(question)

    def sheet(self, view: View, measure: str) -> Json:
        """With the key of its rows, which must be those that the browser holds."""
        with self._lock:
            rows = self.rows(view.question)
            return {"key": rows.body["key"], "sheet": rows.sheet(measure, view.costs)}

    @cached_property
    def _sample(self) -> Labeling:
        return pool_sample(self.record)

    @cached_property
    def _objectives(self) -> list[Json]:
        return [series(it.title, it.objective) for it in objective_subjects(self.record.held_out)]

    def curves(self, feature: str) -> Json:
        with self._lock:
            if feature not in self._curves:
                found = teacher_curves.curves(self.store, self._sample, feature, self.count)
                self._curves[feature] = self._curve_json(found)
            return self._curves[feature]

    def _curve_json(self, found: teacher_curves.Curves) -> Json:
        classes, targets = self.record.summary.classes, {o.target for o in self.record.objectives}
        output = targets.pop() if len(targets) == 1 else "prediction"
        return {
            "feature": found.feature.name,
            "dates": found.feature.kind == "date",
            "output": f"chance of {classes[1]}" if classes else output,
            "at": found.at.tolist(),
            "labels": found.labels,
            "teachers": [
                it | {"means": numbers(found.teachers[k])}
                for k, it in enumerate(self._objectives)
                if not self.record.objectives[k].side
            ],
            "cloud": self._cloud_json(found) if self.record.sided else None,
            "models": [numbers(means) for means in found.models[self.order]],
        }

    @cached_property
    def _cloud(self) -> Cloud:
        return cloud_of(self.store, self.order)

    def _cloud_json(self, found: teacher_curves.Curves) -> Json:
        cloud = self._cloud
        cells = self.record.problem.table[found.feature.name].iloc[cloud.rows]
        places = teacher_curves.positions(found, cells).tolist()
        return {
            "x": [it if abs(it) < np.inf else None for it in places],
            "y": cloud.labels.tolist(),
            "covered": [b64encode(np.packbits(it).tobytes()).decode() for it in cloud.covered],
        }

    def _words(self) -> list[Json]:
        count = TOP_WORDS if self.record.problem.outputs == 1 else TOP_WORDS // 2
        return [
            vars(it) | {"top": it.top.tolist(), "pull": np.ceil(100 * it.pull).astype(int).tolist()}
            for it in words.top_words(self.store, self.order, count)
        ]

    def _presets(self) -> list[Json]:
        """With its scalarizer, a preset can be picked again within rules and locks."""
        record, risks, offered = self.record, self.models.estimated, self.models.offered
        bend = offered[knee(risks[offered], risks[: len(record.names)])]
        named = self.study.presets | {wording.KNEE: self.models.ids[bend]}
        known = presets(record.scales, record.summary.scale, np.array(record.summary.shares))
        known[wording.KNEE] = replace(known["Average"], weights=self.models.weights[bend])
        return [
            {"name": name, "model": model, "hint": wording.PRESET_HINTS[name]}
            | {"weights": it.weights.tolist(), "rule": it.rule, "scale": it.scale}
            for name, model, it in ((name, model, known[name]) for name, model in named.items())
        ]

    @cached_property
    def _facts(self) -> list[str]:
        return wording.facts(self.study)

    @cached_property
    def _body(self) -> Json:
        record, study, classes = self.record, self.study, self.record.summary.classes
        notes = [score_note(record, model) for model in self.order]
        distinct = list(dict.fromkeys(notes))
        curved = teacher_curves.has_curves(record.problem)
        return {
            "version": self.version,
            "lineage": record.archive.id,
            "models": self.count,
            "offered": len(self.models.offered),
            "calibrated": len(self.usual) - self.count,
            "positive": str(classes[1]) if len(classes) == 2 else None,
            "objectives": self._objectives,
            "ideal": record.scales.ideal.tolist(),
            "span": record.scales.span.tolist(),
            "levels": record.levels
            and {"low": record.levels.low.tolist(), "share": record.levels.share.tolist()},
            "scale": record.summary.scale,
            "opening": study.presets[BALANCED],
            "presets": self._presets(),
            "solvable": not self.store.needs_trust,
            "vocabulary": rules.vocabulary(record.problem),
            "features": teacher_curves.curved_features(record.problem),
            "words": self._words(),
            "curves": curved
            and self.curves(teacher_curves.most_disputed(record.problem, self._sample)),
            "notes": distinct,
            "noteOf": [distinct.index(note) for note in notes],
            "colors": palette.ROLES,
        }

    def front(self, entry: Entry, view: View | None = None) -> Json:
        """What the page opens with. It asks for other measures and curves when they are wanted."""
        view = view or View()
        with self._lock:
            rows = self.rows(view.question)
            return self._front(entry, view, rows, rows.scorecard.measures, set())

    def shared(self, entry: Entry, view: View) -> Json:
        """For a file, which has no server to ask. It gets the listed keys and no others."""
        with self._lock:
            rows = Rows(self.study, self.usual, view.question, shared=True)
            left_out = set(ASKED_FOR) - view.measures
            measures = [it for it in rows.scorecard.measures if it.key not in left_out]
            front = self._front(entry, view, rows, measures, {it.key for it in measures})
        curves = front["curves"] and {key: front["curves"][key] for key in SHARED_CURVES}
        return {key: front[key] for key in SHARED} | {
            "view": str(View().but(**{key: view.fields.get(key, []) for key in SHARED_VIEW})),
            "vocabulary": {"classes": front["vocabulary"]["classes"]},
            "features": [],
            "curves": curves and curves | {"cloud": None},
        }

    def _front(
        self, entry: Entry, view: View, rows: Rows, measures: list[Measure], wanted: set[str]
    ) -> Json:
        """With the sheets of the measures that are `wanted`, and of those that it opens with."""
        study, disclosure = self.study, rows.disclosure
        wanted = wanted | {measures[0].key, "risk", ERROR_RATE.key, COVERAGE.key, *view.measures}
        keys = [it.key for it in measures if it.key in wanted] + [PAIR] * bool(rows.axes)
        return {
            **self._body,
            **rows.body,
            "measures": [
                {"key": it.key, "label": it.label, "cut": it.key not in UNCUT_MEASURES}
                for it in measures
            ],
            "measure": measures[0].key,
            "view": str(view),
            "sheets": {key: rows.sheet(key, view.costs) for key in keys},
            "title": entry.title,
            "description": entry.description or wording.description(study),
            "facts": [*self._facts, *filter(None, [entry.credit])],
            "warnings": [
                {
                    "text": in_form_words(it),
                    "severity": it.severity,
                    "heading": HEADINGS[it.severity],
                }
                for it in map(disclosure.warning, self.record.warnings)
            ],
            "explained": {
                "estimate": wording.estimate(study),
                "measurement": self._measurement(disclosure.covers(str(self.record.problem.time))),
                "baselines": wording.BASELINES,
                "vague": TOO_FEW,
                "words": words.EXPLAINED,
            },
        }


_registering = threading.Lock()


def payload_of(study: Study) -> Payload:
    """The same object until the study gains a model."""
    with _registering:
        # The study holds it, so that both are freed together.
        known: Payload | None = vars(study).get("_payload")
        if known is None or known.models is not known.record.models:
            known = vars(study)["_payload"] = Payload(study, known)
    # A model that another browser has just added is measured before anything reads it.
    store_of(study)
    return known


def as_json(data: Json) -> str:
    return json.dumps(data, allow_nan=False, separators=(",", ":"))
