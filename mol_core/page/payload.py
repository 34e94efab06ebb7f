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
from typing import NamedTuple

import numpy as np

from mol_core.analysis import words
from mol_core.analysis.explore import teacher_curves
from mol_core.analysis.explore.cloud import Cloud, cloud_of
from mol_core.analysis.explore.knee import knee
from mol_core.analysis.explore.sampling import pool_sample
from mol_core.analysis.reasons.effects import effects
from mol_core.deciding.calibration import calibrated_model
from mol_core.errors import HEADINGS, InputError
from mol_core.front.presets import BALANCED, POOLED, UNTOUCHED
from mol_core.learning.labeling import Labeling
from mol_core.measures.cutoffs import CUTOFFS
from mol_core.measures.definitions import UNDER_REVIEW, Measure
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.intervals import TOO_FEW
from mol_core.measures.per_objective import title_of
from mol_core.measures.policies import Candidate
from mol_core.page import wording
from mol_core.page.arrays import Arrays, numbers, series
from mol_core.page.labels import with_directions
from mol_core.page.view import PAIR, View
from mol_core.page.vocabulary import Json, vocabulary
from mol_core.plots import palette
from mol_core.problem.sought import sought_class
from mol_core.record.joint_classes.calibration import score_note

# The HTML report leaves out the measure that needs costs, and those that are slow.
ASKED_FOR = ("money", "auc", "calibration_error")
# What the HTML report holds of the front, of its curves and of the view that it opens at.
SHARED = (
    *("version", "lineage", "key", "title", "description", "facts", "explained", "colors"),
    *("ids", "modelOf", "cutoffs", "models", "offered", "calibrated", "opening", "presets"),
    *("objectives", "positive", "ideal", "span", "scale", "levels", "risks", "weights", "shifts"),
    *("measure", "measures", "sheets", "confusion", "words", "note", "warnings"),
    *("banded", "reviews", "mistaken", "effects", "pooledLine"),
    *("rules", "confidence", "promise", "refusal", "axes", "choices", "keeps", "paths", "best"),
)
SHARED_CURVES = ("feature", "dates", "output", "at", "labels", "taught", "teachers", "models")
SHARED_VIEW = (
    *("model", "show", "costs", "positive", "lock", "review_label"),
    *("steer", "push", "weights", "scalarizer", "scale"),
)
# The keys of a view that decide which candidates the page is sent, besides its model.
QUESTION = ("rule", "confidence", "positive", "across", "up")
# The page needs these sheets whatever it shows.
ALWAYS = ("risk", "error_rate", "coverage")
KEPT_QUESTIONS = 4
TOP_WORDS = 8


class About(NamedTuple):
    """What a page says of a study that the study itself does not know."""

    title: str
    description: str = ""
    credit: str = ""


class Payload:
    """A study as it stands at one `version`. Each part is worked out once, for all browsers."""

    def __init__(self, evaluator: Evaluator, earlier: "Payload | None") -> None:
        self.evaluator, self.record, self.store = evaluator, evaluator.record, evaluator.store
        self._lock: threading.RLock = earlier._lock if earlier else threading.RLock()
        self.models = self.record.models
        self.count = len(self.models.ids)
        self.version = f"{self.record.archive.id}-{self.count}-{self.models.ids[-1]}"
        retired = np.setdiff1d(np.arange(self.count), self.models.offered)
        self.order = np.concatenate([self.models.offered, retired])
        self._curves = cache(self._curve_json)
        self._measurement = cache(partial(wording.measurement, self.record))
        self._arrays = lru_cache(KEPT_QUESTIONS)(
            lambda query: Arrays(evaluator, self.usual, View(query))
        )

    @cached_property
    def usual(self) -> list[Candidate]:
        """The rows that every view has."""
        rows = list(map(Candidate, self.order.tolist()))
        if len(self.record.summary.classes) == 2:
            with suppress(InputError):
                rows += map(partial(Candidate, calibrated_model(self.record)), CUTOFFS)
        return rows

    def arrays(self, view: View) -> Arrays:
        """Those for the view without its model serve, if that model is among them."""
        with self._lock:
            arrays = self._arrays(str(view.only(*QUESTION)))
            if view.model in (None, *arrays.ids):
                return arrays
            return self._arrays(str(view.only(*QUESTION, "model")))

    def sheet(self, view: View, measure: str) -> Json:
        """With the key of its rows, which must be those that the browser holds."""
        with self._lock:
            arrays, costs = self.arrays(view), view.asked(self.record).costs
            return {"key": arrays.body["key"], "sheet": arrays.sheet(measure, costs)}

    @cached_property
    def _sample(self) -> Labeling:
        return pool_sample(self.record)

    @cached_property
    def _objectives(self) -> list[Json]:
        return [
            series(title_of(objective), k) for k, objective in enumerate(self.record.objectives)
        ]

    def curves(self, feature: str) -> Json:
        with self._lock:
            return self._curves(feature)

    def _curve_json(self, feature: str) -> Json:
        found = teacher_curves.curves(self.store, self._sample, feature, self.count)
        classes, targets = self.record.summary.classes, self.record.problem.targets
        output = targets[0] if len(targets) == 1 else "prediction"
        scored = 1
        if len(classes) == 2 and sought_class(self.record.problem) == 0:
            scored, found = 0, replace(found, teachers=1 - found.teachers, models=1 - found.models)
        return {
            "feature": found.feature.name,
            "dates": found.feature.kind == "date",
            "output": f"raw score of {classes[scored]}" if classes else output,
            "at": found.at.tolist(),
            "labels": found.labels,
            "taught": self.record.taught,
            "teachers": [
                objective | {"means": numbers(found.teachers[k])}
                for k, objective in enumerate(self._objectives)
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
            "x": [place if abs(place) < np.inf else None for place in places],
            "y": cloud.labels.tolist(),
            "covered": [b64encode(np.packbits(own).tobytes()).decode() for own in cloud.covered],
        }

    def _words(self) -> list[Json]:
        count, found = TOP_WORDS if self.record.problem.outputs == 1 else TOP_WORDS // 2, []
        for column in words.top_words(self.store, self.order, count):
            percents = np.ceil(100 * column.pull).astype(int)
            found.append(vars(column) | {"top": column.top.tolist(), "pull": percents.tolist()})
        return found

    def _effects(self) -> Json | None:
        """Points are bytes, by model, place and line, as shares of the largest."""
        record, classes = self.record, self.record.summary.classes
        if record.joint_class != "additive" or len(classes) > len(palette.COLORS):
            return None
        if not (found := effects(self.evaluator, self.order)):
            return None
        reach = max(float(np.abs(own.points).max()) for own in found) or 1.0
        lines = [series(str(name), at) for at, name in enumerate(classes)]
        return {
            "columns": [
                {"column": own.column, "categories": own.categories, "labels": own.labels}
                | {"count": own.points.shape[1], "points": _bytes(own.points / reach)}
                for own in found
            ],
            "lines": lines if len(lines) > 2 else [{}],
            "explained": wording.effects(record, reach),
        }

    def _pooled_line(self) -> list[float] | None:
        """From the logit of a cutoff in an id to that of its probability."""
        if len(self.usual) == self.count:
            return None
        line = self.evaluator.calibration(self.usual[-1].model)
        return [line.slope, float(line.intercepts[0])]

    def _presets(self) -> list[Json]:
        """With its scalarizer, a preset can be picked again within rules and locks."""
        record, risks, offered = self.record, self.models.estimated, self.models.offered
        bend = offered[knee(risks[offered], risks[: len(record.names)])]
        ids = record.presets | {wording.KNEE: self.models.ids[bend]}
        known = record.preset_scalarizers
        known[wording.KNEE] = replace(known["Average"], weights=self.models.weights[bend])
        if UNTOUCHED in ids:
            known[UNTOUCHED] = known[POOLED]
        return [
            {"name": name, "model": ids[name], "hint": wording.PRESET_HINTS[name]}
            | {"weights": preset.weights.tolist(), "rule": preset.rule, "scale": preset.scale}
            for name, preset in known.items()
        ]

    @cached_property
    def _body(self) -> Json:
        record = self.record
        curved = teacher_curves.has_curves(record.problem)
        return {
            "version": self.version,
            "lineage": record.archive.id,
            "models": self.count,
            "offered": len(self.models.offered),
            "calibrated": len(self.usual) - self.count,
            "objectives": self._objectives,
            "ideal": record.scales.ideal.tolist(),
            "span": record.scales.span.tolist(),
            "banded": not record.time,
            "levels": record.levels
            and {"low": record.levels.low.tolist(), "share": record.levels.share.tolist()},
            "scale": record.summary.scale,
            "opening": record.presets[BALANCED],
            "presets": self._presets(),
            "solvable": not self.store.needs_trust,
            "vocabulary": vocabulary(record.problem),
            "features": teacher_curves.curved_features(record.problem),
            "words": self._words(),
            "curves": curved
            and self.curves(teacher_curves.most_disputed(record.problem, self._sample)),
            "note": score_note(record),
            "effects": self._effects(),
            "pooledLine": self._pooled_line(),
            "colors": palette.ROLES,
            "facts": wording.facts(self.evaluator),
        }

    def front(self, about: About, view: View) -> Json:
        """What the page opens with. It asks for other measures and curves when they are wanted."""
        with self._lock:
            arrays = self.arrays(view)
            measures = arrays.scorecard.measures
            # One objective has no front to draw, and a table of its measures instead.
            listed = {m.key for m in measures if len(self.record.names) == 1} - set(ASKED_FOR)
            return self._front(about, view, arrays, measures, listed)

    def shared(self, about: About, view: View) -> Json:
        """For a file, which has no server to ask. It gets the listed keys and no others."""
        with self._lock:
            arrays = Arrays(self.evaluator, self.usual, view, shared=True)
            left_out = set(ASKED_FOR) - view.measures
            measures = {m.key: m for m in arrays.scorecard.measures if m.key not in left_out}
            front = self._front(about, view, arrays, list(measures.values()), set(measures))
        curves = front["curves"] and {key: front["curves"][key] for key in SHARED_CURVES}
        return {key: front[key] for key in SHARED} | {
            "view": str(view.only(*SHARED_VIEW)),
            "vocabulary": {"classes": front["vocabulary"]["classes"]},
            "features": [],
            "curves": curves and curves | {"cloud": None},
        }

    def _front(
        self, about: About, view: View, arrays: Arrays, measures: list[Measure], wanted: set[str]
    ) -> Json:
        """With the sheets of the measures that are `wanted`, and of those that it opens with."""
        record, disclosure, costs = self.record, arrays.disclosure, view.asked(self.record).costs
        wanted = wanted | {measures[0].key, *ALWAYS, *view.measures}
        keys = [measure.key for measure in measures if measure.key in wanted]
        return {
            **self._body,
            **arrays.body,
            "measures": [
                {"key": m.key, "label": m.label, "cut": not m.scored, "sought": m.of_a_class}
                for m in measures
            ],
            "measure": measures[0].key,
            "view": str(view),
            "sheets": {key: arrays.sheet(key, costs) for key in keys + [PAIR] * bool(arrays.axes)},
            "title": about.title,
            "description": about.description or wording.description(record),
            "facts": [*self._body["facts"], *filter(None, [about.credit])],
            "warnings": [
                {
                    "text": with_directions(w),
                    "severity": w.severity,
                    "heading": HEADINGS[w.severity],
                }
                for w in map(disclosure.warning, record.warnings)
            ],
            "explained": {
                "estimate": wording.estimate(record, arrays.candidates.reviews),
                "measurement": self._measurement(disclosure.covers(str(record.problem.time))),
                "baselines": wording.BASELINES,
                "vague": TOO_FEW,
                "review": UNDER_REVIEW,
                "words": words.EXPLAINED,
            },
        }


def _bytes(shares: np.ndarray) -> str:
    return b64encode(np.rint(127 * shares).astype(np.int8).tobytes()).decode()


_registering = threading.Lock()


def payload_of(evaluator: Evaluator) -> Payload:
    """The same object until the study gains a model."""
    with _registering:
        # The study holds it, so that both are freed together.
        known: Payload | None = vars(evaluator).get("_payload")
        if known is None or known.models is not known.record.models:
            known = vars(evaluator)["_payload"] = Payload(evaluator, known)
    # A model that another browser has just added is measured before anything reads it.
    evaluator.solver.measure()
    return known


def as_json(data: Json) -> str:
    return json.dumps(data, allow_nan=False, separators=(",", ":"))
