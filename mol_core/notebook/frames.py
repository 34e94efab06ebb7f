"""Compare, its audit and More data as DataFrames, and the front as a figure."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from mol_core.analysis.compare import audit as audits
from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.compare.contrasts import contrasts, measures
from mol_core.errors import InputError
from mol_core.learning.progress import Progress, reporting
from mol_core.problem.values import class_index
from mol_core.study.choice import Choice
from mol_core.study.study import Study, record_of
from mol_core.tables.names import resolve

if TYPE_CHECKING:
    import plotly.graph_objects as go

Model: TypeAlias = Choice | str
Models: TypeAlias = Model | Iterable[Model] | Mapping[str, Model]


def _comparison(study: Study, models: Models) -> tuple[Comparison, list[str]]:
    """Also each model's name: the key that it was given, its preset's, or its id."""
    given = [models] if isinstance(models, Choice | str) else models
    each = list(given.values() if isinstance(given, Mapping) else given)
    if not each:
        raise InputError("There is no model to measure; give choices, ids or presets' names.")
    texts, presets = [it.id if isinstance(it, Choice) else str(it) for it in each], study.presets
    names = list(map(str, given)) if isinstance(given, Mapping) else texts
    return Comparison(study, [presets.get(it, it) for it in texts]), names


def compare(study: Study, models: Models) -> pd.DataFrame:
    comparison, names = _comparison(study, models)
    if len(names) < 2:
        raise InputError("One model cannot be compared; give a list, with the reference first.")
    rows = [
        (measure.key, it.subject.title, name, it.values[at], *it.difference.array[:, at], finding)
        for measure in measures(comparison)
        for it in contrasts(comparison, measure, 0)
        for at, (name, finding) in enumerate(zip(names, it.findings, strict=True))
    ]
    columns = ["measure", "rows", "model", "measured", "difference", "low", "high", "finding"]
    frame = pd.DataFrame(rows, columns=columns)
    frame.loc[:: len(names), columns[-4:]] = np.nan, np.nan, np.nan, "reference"
    return frame


def audit(study: Study, models: Models, by: str, of_class: Any) -> pd.DataFrame:
    (comparison, names), problem = _comparison(study, models), record_of(study).problem
    column = resolve(str(by), audits.audit_columns(problem))
    classes = comparison.classes
    sought: Iterable[int | None] = [1] if len(classes) == 2 else range(len(classes)) or [None]
    if of_class is not None:
        if not classes:
            raise InputError("This study predicts a number, which has no class; drop of_class.")
        sought = [class_index(of_class, classes, problem.columns[problem.targets[0]])]
    each = (audits.audits(comparison, *it, column) for it in product(problem.targets, sought))
    return audits.audit_table([it for own in each for it in own], comparison, names)


def advise(study: Study, progress: Progress | bool) -> pd.DataFrame:
    from mol_core.analysis.advice import advice

    with reporting(progress) as report:
        found = advice.advise(record_of(study), report)
    rows = []
    for it in found.remedies:
        best = it.kind == found.verdict.kind and set(it.names) <= set(found.verdict.names)
        refit = f"half of the {it.kind}" if it.rises else "that class"
        rows.append((str(it.action), it.outlook, best, refit, *it.measured))
    columns = ["remedy", "outlook", "recommended", "refit", "change", "low", "high"]
    frame = pd.DataFrame(rows, columns=columns)
    frame.attrs = {
        "verdict": f"{found.verdict.headline} {found.verdict.reason}",
        "notes": list(map(str, found.notes)),
        "curves": found.curves.to_dict("list"),
    }
    return frame


def plot(study: Study) -> "go.Figure":
    from mol_core.plots.front import front_figure

    losses = record_of(study).problem.losses
    risks = {name: loss.title for name, loss in zip(study.names, losses, strict=True)}
    return front_figure(study.front, study.supervised, risks, study.presets)
