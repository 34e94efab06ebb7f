"""Make each kept decision again, and hold the new model against the old one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mol_core.analysis.compare.switching import Finding, Old, on_breaking, whether_to_switch
from mol_core.analysis.compare.update_report import NO_ANSWER, PART, SAME, Outcome, Update
from mol_core.deciding.again import made_again
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.decision import Decision
from mol_core.deciding.learn_then_test import AS_MEASURED, BROKEN
from mol_core.errors import InputError, Message
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.problem.preparing.matching import fingerprints, paired
from mol_core.record.ledger import DECISIONS, SHIPPED
from mol_core.record.record import Record
from mol_core.study.choice import Choice, entry_of
from mol_core.study.loop import keeping
from mol_core.study.loop.merging import Merged
from mol_core.study.shipped import Shipment

# By id, earlier models' predictions of the held-out rows, each by a fit that did not see its label.
UNSEEN = "unseen.npz"


@dataclass(eq=False)
class Succession:
    """From the `old` study to the `new` one, which was learned from these `rows`."""

    old: Evaluator
    new: Evaluator
    rows: Merged

    def __post_init__(self) -> None:
        self.unseen: dict[str, np.ndarray] = {}
        self._earlier = keeping.Shipments(self.old.record.archive, trust=self.old.store.trust)

    def outcomes(self, name: str) -> Iterator[Outcome]:
        """Make a kept decision again, and hold it against its last answer and the one in use."""
        ledger = self.new.record.archive.ledger
        decision = self._known(entry := ledger[DECISIONS][name])[1]
        ids = [str(decision.id)]
        if ids[0] not in {mark["id"] for mark in ledger[SHIPPED].values()}:
            ids = list(dict.fromkeys([*self._held_against(name)[:1], *ids]))
        olds = {id: self._old(id) for id in ids}
        try:
            answer = Assessment(self.new, made_again(self._home(entry["id"]), decision, self.new))
        except InputError as error:
            for id, old in olds.items():
                broken = ""
                # Its rules may name what the new study lacks.
                with suppress(InputError):
                    broken = on_breaking(self.new, decision, old) if old else ""
                yield Outcome(name, id, None, NO_ANSWER, Message(broken, " " * bool(broken), error))
            return
        ledger[DECISIONS][name] = entry_of(Choice(answer))
        for id, old in olds.items():
            if id == answer.id:
                yield Outcome(name, id, id, SAME, Message())
                continue
            found = Finding("cannot tell", "They do not predict the same thing.")
            if old:
                found = whether_to_switch(answer, old, kept=self._kept(entry | {"id": id}))
            yield Outcome.of(name, id, answer.id, found)

    def _shipment(self, id: str) -> Shipment | None:
        """What holds this model, unless the old study itself does."""
        own = keeping.model_of(id) in self.old.record.models.index
        return None if own else self._earlier.holding(id)

    def _home(self, id: str) -> Evaluator:
        return shipment.evaluator if (shipment := self._shipment(id)) else self.old

    def _old(self, id: str) -> Old | None:
        if (raw := self._unseen(id)) is None:
            return None
        model, policy = Candidate.named((home := self._home(id)).record, id)
        return Old(raw, policy, home.calibration(model))

    def _kept(self, entry: dict[str, Any]) -> bool:
        """False if its own study refused to export it under these rules."""
        decision, shipment = self._known(entry)[1], self._shipment(entry["id"])
        choice = shipment.choice(**entry) if shipment else Choice(Assessment(self.old, decision))
        states = set(choice.rules["state"])
        return not states & ({BROKEN, AS_MEASURED} if decision.confidence else {BROKEN})

    def _held_against(self, name: str) -> list[str]:
        archive = self.old.record.archive
        outcomes = Update.read(archive.get(PART)).outcomes if PART in archive.parts else ()
        return [own.old for own in outcomes if own.decision == name]

    def _known(self, keywords: dict[str, Any]) -> tuple[Record, Decision]:
        return keeping.decision_of(self.old, self._earlier, keywords)

    def _unseen(self, id: str) -> np.ndarray | None:
        """(n, C) of the new study's held-out rows; NaN where the model has seen the label."""
        old, before, now, frame = self.old, self.old.problem, self.new.problem, self.rows.frame
        model, record = keeping.model_of(id), (home := self._home(id)).record
        at = Candidate.named(record, model).model
        targets = list(dict.fromkeys(entry["target"] for entry in record.summary.objectives))
        alike = (record.link, tuple(record.summary.classes), targets) == (
            now.link,
            now.classes,
            now.targets,
        )
        if not alike or not set(record.encoder.names) <= set(frame):
            return None
        seen = np.pad(before.any_label, (0, len(frame) - len(before.table)))
        labeled = frame[before.targets].notna().any(axis=1).to_numpy()
        raw, fresh = np.full((len(frame), now.outputs), np.nan), labeled & ~seen & ~self._kin(seen)
        held, archive = old.record.held_out.rows, old.record.archive
        if record is old.record:
            raw[held] = old.held_out.raw([at])[..., 0]
        elif model in archive.keys(UNSEEN):
            raw[held] = archive.array(UNSEEN, model)
        if fresh.any():
            raw[fresh] = home.store.predict([at], frame[fresh])[..., 0]
        same = [own for own in now.columns.values() if own == before.columns[own.name]]
        wanted = now.table.iloc[self.new.record.held_out.rows]
        at_rows = paired(fingerprints(frame[labeled], same), fingerprints(wanted, same))
        found = np.where(at_rows[:, None] < 0, np.nan, raw[labeled][at_rows])
        self.unseen[model] = found.astype(np.float32)
        return found

    def _kin(self, seen: np.ndarray) -> np.ndarray:
        """(n,) rows that labels which were `seen` give away: of their unit, or from before them."""
        before, frame = self.old.problem, self.rows.frame
        if before.time:
            return np.asarray(frame[before.time] <= frame[before.time][seen].max())
        if before.keep_together:
            cells = frame[before.keep_together]
            return np.asarray(cells.isin(cells[seen].dropna()))
        return np.zeros(len(frame), dtype=bool)
