"""The served folder's studies as folders: what each holds, its name, and those that were removed.

A removed study waits in `.removed/TIME/NAME`, until someone restores or deletes it.
"""

import re
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from mol_core.dashboard.new_study.naming import check_name, folder_name, free_name
from mol_core.record import folder as folders
from mol_core.record.archive import reading
from mol_core.record.files import writing
from mol_core.record.ledger import DECISIONS
from mol_core.record.record import Record

REMOVED = ".removed"
# The counts of so many studies are remembered, at a few bytes each.
COUNTED = 1000


@dataclass(frozen=True)
class Facts:
    date: datetime
    rows: int
    labels: int
    decisions: tuple[str, ...]


@dataclass(frozen=True)
class Removed:
    path: Path
    title: str
    date: datetime


def facts(folder: Path) -> Facts:
    """No model is read. Raises `InputError` for a study that is damaged."""
    archive = folders.load(folder)
    return Facts(archive.date, *_counts(folder, archive.id), tuple(archive.ledger[DECISIONS]))


@lru_cache(COUNTED)
def _counts(folder: Path, id: str) -> tuple[int, int]:
    with reading(folder):
        problem = Record(folders.load(folder)).problem
        return problem.pool_size + int(problem.rows.test.sum()), int(problem.any_label.sum())


def rename(folder: Path, name: str, claimed: Collection[str] = ()) -> None:
    check_name(folder.parent, name, claimed)
    with writing(Path(name)):
        folder.rename(folder.parent / folder_name(name))


def remove(folder: Path) -> None:
    place = folder.parent / REMOVED / str(time.time_ns())
    with writing(Path(folder.name)):
        place.mkdir(parents=True)
        folder.rename(place / folder.name)


def removed(served: Path) -> list[Removed]:
    """The latest first."""
    return [
        Removed(path, unquote(path.name), datetime.fromtimestamp(int(path.parent.name) / 1e9, UTC))
        for path in sorted(served.glob(f"{REMOVED}/*/[!.]*"), reverse=True)
        if re.fullmatch(r"[0-9]{19}", path.parent.name) and path.parent.resolve() == path.parent
    ]


def restore(study: Removed, claimed: Collection[str] = ()) -> None:
    """Under its name, or with a number if that is another study's by now."""
    served = study.path.parents[2]
    with writing(Path(study.title)):
        study.path.rename(served / folder_name(free_name(served, study.title, claimed)))
    with suppress(OSError):
        study.path.parent.rmdir()


def delete(study: Removed) -> None:
    with writing(Path(study.title)):
        shutil.rmtree(study.path.parent)
