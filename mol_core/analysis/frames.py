"""A study's front, its rivals and its advice as DataFrames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import spelled_out
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record

if TYPE_CHECKING:
    from mol_core.analysis.advice.advice import Advice


def by_objective(record: Record, band: Iterable[np.ndarray], **arrays: np.ndarray) -> pd.DataFrame:
    """Columns KIND.NAME of (M, K) arrays, and then of the measured risks with their band."""
    arrays |= zip(("measured", "low", "high"), band, strict=True)
    columns = [f"{kind}.{name}" for kind in arrays for name in record.names]
    return pd.DataFrame(np.hstack(list(arrays.values())), columns=columns)


def front_frame(evaluator: Evaluator) -> pd.DataFrame:
    record, models = evaluator.record, evaluator.record.models
    weights, estimated = models.weights[models.front], models.estimated[models.front]
    front = by_objective(record, evaluator.band(models.front), weight=weights, estimated=estimated)
    front.insert(0, "model", [models.ids[at] for at in models.front])
    return front


def of_the_front(evaluator: Evaluator, measure: str) -> MeasureTable:
    """Of the front, with no cutoff."""
    offered = Candidates.product(evaluator.record.models.front)
    return evaluator.table(Quantity.parse(measure), offered)


def measured_columns(table: MeasureTable) -> dict[str, Any]:
    """Each group is a column, named as it was asked for. `class` is the one that was left open."""
    asked, sought = table.quantity, spelled_out(table.rows.problem, table.quantity).of_class
    named = {"class": sought} if asked.of_class is None and sought is not None else {}
    if asked.between or len(table.groups) == 1:
        return {**named, str(asked): table.values()}
    each = zip(table.groups, table.ends.value, strict=True)
    return {**named, **{f"{asked}.{group.name}": values for group, values in each}}


def teachers_frame(record: Record) -> pd.DataFrame:
    summary = record.summary
    frame = pd.DataFrame({"labeled": summary.labeled, "pool": summary.pooled}, index=record.names)
    if TEACHER in summary.baselines:
        frame["measured"] = record.rival("baselines")[0][summary.baselines.index(TEACHER)]
    shares = pd.DataFrame(summary.teachers, index=record.names).fillna(0.0)
    return frame.join(shares.add_prefix("share."))


def advice_frame(advice: "Advice") -> pd.DataFrame:
    rows, verdict = [], advice.verdict
    for remedy in advice.remedies:
        best = remedy.kind == verdict.kind and set(remedy.names) <= set(verdict.names)
        refit = f"half of the {remedy.kind}" if remedy.rises else "that class"
        rows.append((str(remedy.action), remedy.outlook, best, refit, *remedy.measured))
    columns = ["remedy", "outlook", "recommended", "refit", "change", "low", "high"]
    frame = pd.DataFrame(rows, columns=columns)
    frame.attrs = {
        "verdict": f"{verdict.headline} {verdict.reason}",
        "notes": list(map(str, advice.notes)),
        "curves": advice.curves.to_dict("list"),
    }
    return frame
