"""What outlives a study: kept decisions, and every model that was kept, exported or solved."""

from collections.abc import Iterator, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from mol_core.deciding.decision import Decision
from mol_core.errors import InputError
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import AT
from mol_core.record import folder as folders
from mol_core.record.archive import FORMAT, Archive, Held
from mol_core.record.ledger import DECISIONS, SHIPPED
from mol_core.record.opening import opened
from mol_core.record.record import Record
from mol_core.study.shipped import Shipment, pack

EARLIER = "earlier-"
# So many of the latest exports keep their card and their rules. The others keep their model.
WRITTEN_UP = 25


def model_of(id: str) -> str:
    return id.partition(AT)[0]


class Shipments:
    """The shipped models of the studies that this one updated or replaced."""

    def __init__(self, archive: Archive, *, trust: bool = False) -> None:
        self._archive, self._trust, self._open = archive, trust, dict[str, Shipment]()

    def __iter__(self) -> Iterator[Shipment]:
        """The latest first."""
        for name in reversed([name for name in self._archive.parts if name.startswith(EARLIER)]):
            if name not in self._open:
                self._open[name] = Shipment(self._archive.held(name).data, trust=self._trust)
            yield self._open[name]

    def holding(self, id: str) -> Shipment | None:
        return next((each for each in self if model_of(id) in each.ids), None)


def hand_down(old: Evaluator, new: Evaluator) -> None:
    """Give the new study every model that the old one has shipped, unless it has that id itself."""
    before, archive, live = old.record.archive, new.record.archive, new.record.models.index
    archive.parts |= {k: before.held(k) for k in before.parts if k.startswith(EARLIER)}
    known, held = old.record.models, {id for each in Shipments(archive) for id in each.ids}
    marks = [*before.ledger[SHIPPED].values(), *before.ledger[DECISIONS].values()]
    # An older study did not note its exports, so any of its models may be in use.
    solved = np.flatnonzero(~known.cached | (before.format < FORMAT))
    ids = [*(model_of(mark["id"]) for mark in marks), *(known.ids[at] for at in solved)]
    # The new study may have such an id too, but no note by which it would hand that down.
    held |= set() if before.format < FORMAT else set(live)
    ids = [id for id in dict.fromkeys(ids) if id in known.index and id not in held]
    own = [mark for mark in marks if model_of(mark["id"]) in ids]
    if ids:
        latest = own[-WRITTEN_UP - len(before.ledger[DECISIONS]) :]
        decisions = [Decision.of(old.record, **mark) for mark in latest]
        data = pack(old, list(dict.fromkeys(decisions)), ids)
        name = f"{EARLIER}{sha256(data).hexdigest()[:12]}.zip"
        archive.parts[name] = Held(name, data)


def decision_of(
    evaluator: Evaluator, earlier: Shipments, keywords: Mapping[str, Any]
) -> tuple[Record, Decision]:
    """Of a ledger's entry, with the study that has its model."""
    record = evaluator.record
    if model_of(keywords["id"]) not in record.models.index:
        record = getattr(earlier.holding(keywords["id"]), "record", record)
    return record, Decision.of(record, **keywords)


def save(evaluator: Evaluator, folder: Path) -> None:
    """Add to this study's folder, or replace another study and take over what it has shipped."""
    with evaluator.solver.lock:
        evaluator.solver.complete()
        folders.save(evaluator.record.archive, folder, partial(_inherit, evaluator))


def _inherit(new: Evaluator, folder: Path) -> None:
    try:
        hand_down(Evaluator(opened(folders.load(folder), folder, check=False)), new)
    except InputError as error:
        if folders.has_shipped(folder):
            raise InputError(
                f"The models that were shipped from {str(folder)!r} cannot be carried over, so it "
                "was left as it is; save into another folder. ",
                error,
            ) from error
