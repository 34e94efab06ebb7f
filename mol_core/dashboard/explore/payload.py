"""A study as the JSON that the Explore page's JavaScript reads.

Every array is by row: the models of the front in its order, then any that a later solve came to
dominate (a link may still name one), then the cutoffs of the calibrated model.
"""

import json
import threading
from copy import copy
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mol_core import Study
from mol_core.analysis.explore import teacher_curves
from mol_core.analysis.explore.held_out_sums import HeldOutSums
from mol_core.analysis.explore.knee import knee
from mol_core.analysis.explore.scorecard import Costs, Score, Scorecard
from mol_core.dashboard.shell import wording
from mol_core.dashboard.shell.labels import in_form_words
from mol_core.dashboard.shell.library import Entry
from mol_core.front.presets import BALANCED
from mol_core.measures.definitions import ERROR_RATE
from mol_core.measures.subjects import Subject
from mol_core.plots import palette
from mol_core.study.calibration import score_note
from mol_core.study.choice import AT
from mol_core.study.study import record_of, store_of

Json = dict[str, Any]

DIGITS = 7
SENT = ("key", "label", "higher", "percent")
# The HTML report leaves out the measure that needs costs, and the one that is slow.
ASKED_FOR = ("money", "auc")


def _numbers(values: np.ndarray) -> list[float | None]:
    """Short decimals, with null for what is undefined."""
    return [float(f"{v:.{DIGITS}g}") if abs(v) < np.inf else None for v in values.tolist()]


def _series(subject: Subject) -> Json:
    k = subject.objective
    return {"title": subject.title, "color": palette.color(k), "dash": palette.dash(k)}


class Payload:
    """A study as it stands at one `version`. Each part is worked out once, for all browsers."""

    def __init__(self, study: Study, earlier: "Payload | None") -> None:
        # A copy, so that this does not keep its own key in `_payloads` alive.
        self.study, self.record = copy(study), record_of(study)
        self.models = self.record.models
        self.sums: HeldOutSums = earlier.sums if earlier else HeldOutSums(store_of(study))
        self._lock: threading.RLock = earlier._lock if earlier else threading.RLock()
        self.count = len(self.models.ids)
        self.version = f"{self.record.archive.id}-{self.count}-{self.models.ids[-1]}"
        retired = np.setdiff1d(np.arange(self.count), self.models.offered)
        self.order = np.concatenate([self.models.offered, retired])
        self.scorecard = Scorecard(self.sums, self.count)
        self._curves: dict[str, Json] = {}

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values[self.order], values[self.count :]])

    @cached_property
    def ids(self) -> list[str]:
        calibrated = self.models.ids[self.sums.calibrated or 0]
        cut = [f"{calibrated}{AT}{cutoff!r}" for cutoff in self.sums.cutoffs.tolist()]
        return [self.models.ids[model] for model in self.order] + cut

    def sheet(self, measure: str, costs: Costs | None = None) -> list[Json]:
        with self._lock:
            return [self._quantity(score) for score in self.scorecard.scores(measure, costs)]

    def _quantity(self, score: Score) -> Json:
        measured, names = score.measured, self.record.summary.baselines
        rows = {"estimated": score.estimated, "measured": measured.value}
        rows |= {"low": measured.low, "high": measured.high}
        along = np.argsort(self.record.supervised("weights")[:, 0])
        baselines = [] if score.baselines is None else _numbers(score.baselines)
        return {
            **_series(score.subject),
            **{name: getattr(score, name) for name in ("unit", "style", "higher", "own")},
            **{
                name: None if it is None else _numbers(self._by_row(it))
                for name, it in rows.items()
            },
            "power": score.power,
            "total": score.total,
            "supervised": None if score.supervised is None else _numbers(score.supervised[along]),
            "baselines": [
                {"name": wording.BASELINE_NAMES.get(name, name), "value": value}
                for name, value in zip(names, baselines, strict=False)
            ],
        }

    def curves(self, feature: str) -> Json:
        with self._lock:
            if feature not in self._curves:
                found = teacher_curves.curves(
                    self.sums.store, self.sums.sample, feature, self.count
                )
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
                _series(subject) | {"means": _numbers(means)}
                for subject, means in zip(self.sums.objectives, found.teachers, strict=True)
            ],
            "models": [_numbers(means) for means in found.models[self.order]],
        }

    def _confusion(self) -> list[Json]:
        if not self.sums.confused:
            return []
        classes = [str(name) for name in self.record.summary.classes]
        tables = zip(self.sums.confused, self.sums.models(self.count).confusion, strict=True)
        return [
            {"title": it.title, "classes": classes, "counts": self._counts(counts)}
            for it, counts in tables
        ]

    def _counts(self, counts: np.ndarray) -> list[Any]:
        return list(self._by_row(np.moveaxis(counts, 2, 0)).tolist())

    def _presets(self) -> list[Json]:
        risks, offered = self.models.estimated, self.models.offered
        bend = offered[knee(risks[offered], risks[: len(self.record.names)])]
        named = self.study.presets | {wording.KNEE: self.models.ids[bend]}
        return [
            {"name": name, "model": model, "hint": wording.PRESET_HINTS[name]}
            for name, model in named.items()
        ]

    @cached_property
    def _body(self) -> Json:
        record, sums, study = self.record, self.sums, self.study
        measures = self.scorecard.measures
        notes = [score_note(record, model) for model in self.order]
        distinct = list(dict.fromkeys(notes))
        curved = teacher_curves.has_curves(record.problem)
        calibrated = sums.calibrated
        opening = {measures[0].key, "risk", *([ERROR_RATE.key] if sums.classes else [])}
        return {
            "version": self.version,
            "lineage": record.archive.id,
            "ids": self.ids,
            "models": self.count,
            "offered": len(self.models.offered),
            "cutoffs": sums.cutoffs.tolist(),
            "calibrated": None if calibrated is None else self.order.tolist().index(calibrated),
            "positive": str(record.summary.classes[1]) if sums.classes == 2 else None,
            "objectives": [_series(subject) for subject in sums.objectives],
            # To all digits, so that the browser picks the model that `Study.pick` does.
            "risks": self.models.estimated[self.order].T.tolist(),
            "weights": self.models.weights[self.order].T.tolist(),
            "ideal": record.scales.ideal.tolist(),
            "span": record.scales.span.tolist(),
            "scale": record.summary.scale,
            "opening": study.presets[BALANCED],
            "presets": self._presets(),
            "solvable": not sums.store.needs_trust,
            "measures": [{key: getattr(it, key) for key in SENT} for it in measures],
            "measure": measures[0].key,
            "sheets": {key: self.sheet(key) for key in opening},
            "confusion": self._confusion(),
            "features": record.summary.features,
            "curves": curved
            and self.curves(teacher_curves.most_disputed(record.problem, sums.sample)),
            "notes": distinct,
            "noteOf": [distinct.index(note) for note in notes],
            "warnings": list(map(in_form_words, record.warnings)),
            "colors": palette.ROLES,
            "explained": {
                "estimate": wording.estimate(study),
                "measurement": wording.measurement(study),
                "baselines": wording.BASELINES,
            },
        }

    def front(self, entry: Entry) -> Json:
        """What the page opens with. It asks for other measures and curves when they are wanted."""
        with self._lock:
            return self._body | {
                "title": entry.title,
                "description": entry.description or wording.description(self.study),
                "facts": wording.facts(self.study, entry.credit),
            }

    def whole_front(self, entry: Entry) -> Json:
        """The same for a page that has no server to ask."""
        front = self.front(entry)
        measures = [it for it in front["measures"] if it["key"] not in ASKED_FOR]
        sheets = {it["key"]: self.sheet(it["key"]) for it in measures}
        return front | {"measures": measures, "sheets": sheets, "features": []}


_payloads: WeakKeyDictionary[Study, Payload] = WeakKeyDictionary()
_registering = threading.Lock()


def payload_of(study: Study) -> Payload:
    """The same object until the study gains a model."""
    with _registering:
        known = _payloads.get(study)
        if known is None or known.models is not known.record.models:
            known = _payloads[study] = Payload(study, known)
    # A model that another browser has just added is measured before anything reads it.
    store_of(study)
    return known


def as_json(data: Json) -> str:
    return json.dumps(data, allow_nan=False, separators=(",", ":"))
