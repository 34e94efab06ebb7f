"""Note in a study's own folder what has left it, so that no `save` has to follow."""

import json
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import Any

from mol_core.record import folder as folders
from mol_core.record.ledger import SECTIONS
from mol_core.record.solving import ExactSolver


def add_to(solver: ExactSolver, folder: Path, sections: Collection[str] = SECTIONS) -> None:
    """With the models that were solved since. Refused if the folder has another study by now."""
    with solver.lock:
        solver.complete()
        folders.add(solver.record.archive, folder, sections)


def note(solver: ExactSolver, section: str, entry: dict[str, Any], *, at_once: bool = True) -> None:
    """Raises `InputError` if the study has a folder, and that cannot take it."""
    archive, text = solver.record.archive, json.dumps(entry, sort_keys=True)
    key, entries = sha256(text.encode()).hexdigest()[:12], archive.ledger[section]
    with solver.lock:
        entries.pop(key, None)
        entries[key] = entry
        if archive.home and at_once and not archive.ledger.is_in(archive.home, section, key):
            add_to(solver, archive.home, [section])
