"""All that an older study may lack, and what stands in for it. Other code sees today's shape.

A key that came after its format's first release is optional: a study holds it only where its
value is not the implied one.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import CAUTION, Message, from_json, grave
from mol_core.problem.problem import Problem
from mol_core.problem.weighting.estimation import by_groups, weighted
from mol_core.problem.weighting.weighting import Weighting
from mol_core.record import layout
from mol_core.record.archive import Archive
from mol_core.record.summary import Summary
from mol_core.tables.cells.placeholders import as_numbers, declared_missing

Entry = dict[str, Any]

# Its teachers saw no more than the model.
IMPLIED_IN_FORMAT_1: Entry = {"teacher_only": [], "sentence_revision": None}
IMPLIED_IN_SUMMARY: Entry = {"found_units": None}
IMPLIED_IN_PART: Entry = {"shared": None, "further": "", "link": "", "edge": 0.0}
# Without `landmark_rows`, a kernel's landmarks are training rows, and not means of so many.
IMPLIED_IN_FIT: Entry = {"lowest": -np.inf, "highest": np.inf, "landmark_rows": None}


def get_summary(archive: Archive) -> Summary:
    stored = _changed(archive.get("study.json"), ChainMap)
    return Summary(**IMPLIED_IN_FORMAT_1 | stored if archive.format == 1 else stored)


def put_summary(archive: Archive, summary: Summary) -> None:
    archive.put("study.json", _changed(vars(summary), _without_implied))


def _without_implied(entry: Entry, implied: Entry) -> Entry:
    return {key: value for key, value in entry.items() if (key, value) not in implied.items()}


def _changed(summary: Entry, change: Callable[[Entry, Entry], Mapping[str, Any]]) -> Entry:
    """With `change(entry, implied)` for each entry that has optional keys."""
    numbers = as_numbers(declared_missing(summary["recipe"]))

    def column(entry: Entry) -> Mapping[str, Any]:
        implied = {"clock": False, "renamed": False, "free_text": False, "any_case": False}
        placeholders = numbers if entry["kind"] in ("number", "boolean") else ()
        return change(entry, implied | {"placeholders": placeholders})

    def with_parts(owner: Entry) -> Entry:
        parts = [change(part, IMPLIED_IN_PART) for part in owner.get("encoder", ())]
        return owner | {"encoder": parts} if parts else owner

    fits = {name: change(with_parts(fit), IMPLIED_IN_FIT) for name, fit in summary["fits"].items()}
    own = dict(change(with_parts(summary), IMPLIED_IN_SUMMARY))
    return own | {"columns": list(map(column, summary["columns"])), "fits": fits}


def get_warnings(archive: Archive) -> list[Message]:
    """The oldest studies have only the text, which names flags. Severities came later still."""
    stored = archive.get("warnings.json") if "warnings.json" in archive.parts else {}
    parts = stored.get("parts") or [[text] for text in archive.get("study.json")["warnings"]]
    return list(map(from_json, parts, stored.get("severities", [CAUTION] * len(parts))))


def get_raw_probe(archive: Archive) -> pd.DataFrame:
    """No columns in an older study, as in one that has only plain numbers."""
    name = "probe-raw.parquet"
    return archive.get(name) if name in archive.parts else pd.DataFrame()


def get_weighting(archive: Archive, problem: Problem) -> Weighting | None:
    """An older study gets its groups' mix, unless that would change the risks that it stores."""
    if "weights.json" in archive.parts:
        return layout.get_weighting(archive)
    one_set, weights = problem.class_shares is not None and problem.class_shares.ndim == 1, []
    for target in problem.targets:
        member = problem.task_weights[:, [task.target == target for task in problem.tasks]] > 0
        if problem.tested or member.sum(axis=1).max() > 1 or one_set:
            return None
        weights.append(by_groups(problem, target, problem.labeled(target)).weight)
    return Weighting.of(np.array(weights))


def get_label_doubts(archive: Archive, problem: Problem) -> tuple[Message, ...]:
    """An older study took its labels for a random draw, which its rows may refute."""
    if "weights.json" in archive.parts:
        return layout.get_weighting(archive).doubts
    findings = weighted(replace(problem, weighting=None))[1]
    if not any(f.notes or f.doubts or (f.uneven and not problem.weighting) for f in findings):
        return ()
    return (
        grave(
            "The labeled rows are no random draw from the pool, and this study is too old to "
            "allow for that. Learn it again."
        ),
    )
