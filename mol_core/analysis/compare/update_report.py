"""What an update changed, as the new study stores it."""

from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any

import pandas as pd

from mol_core.analysis.compare.switching import Finding, Line
from mol_core.errors import Message, from_json, parts_of, severity_of

PART = "update.json"
NO_ANSWER, SAME = "no answer", "same model"
UNSHIPPED = "  Against its last answer, which was not exported"
ADVICE = {
    "switch": "Switch from {old} to {new}.",
    "stay": "Stay with {old}, and not {new}.",
    "cannot tell": "The rows cannot tell whether {new} is better than {old}.",
    SAME: "It is still {old}.",
    NO_ANSWER: "It cannot be made again, and stays {old}.",
}


@dataclass(frozen=True)
class Outcome:
    """A kept decision's `old` model against its `new` one, if it has one, on so many `rows`."""

    decision: str
    old: str
    new: str | None
    verdict: str
    reason: Message
    rows: int = 0
    lines: tuple[Line, ...] = ()

    @classmethod
    def of(cls, decision: str, old: str, new: str, found: Finding) -> "Outcome":
        return cls(decision, old, new, found.verdict, Message(found.reason), *found[2:])

    @property
    def advice(self) -> str:
        return ADVICE[self.verdict].format(old=self.old, new=self.new)


@dataclass(frozen=True)
class Update:
    """What `Study.update` changed. Printing it says all of that in words.

    Attributes
    ----------
    new, labeled, corrected, known : int
        The table's rows that the study lacked; that got their label; in which a label or a cell
        changed; and that it had as they are.
    notes : tuple of str
        What to know about the table.

    Examples
    --------
    >>> study.update(progress=False).last_update.new
    0
    """

    new: int
    labeled: int
    corrected: int
    known: int
    notes: tuple[Message, ...]
    outcomes: tuple[Outcome, ...]

    @property
    def decisions(self) -> pd.DataFrame:
        """Per kept decision: its `old` and `new` id, the `verdict` and the `reason`.

        The verdict is "switch", "stay", "cannot tell", "same model" or "no answer". `old` is the
        model that was last kept or exported. A later answer that never was has a second row.
        """
        columns = ["decision", "old", "new", "verdict", "reason", "rows"]
        return pd.DataFrame(
            [[getattr(own, k) for k in columns] for own in self.outcomes], columns=columns
        )

    @property
    def measures(self) -> pd.DataFrame:
        """Both models' values, and the 95% interval of new minus old."""
        lines = [(own.decision, own.old, *line) for own in self.outcomes for line in own.lines]
        return pd.DataFrame(lines, columns=["decision", "against", *Line._fields])

    @property
    def headline(self) -> str:
        known = f" The study had {self.known:,} already." if self.known else ""
        counts = f"{self.new:,} new, {self.labeled:,} labeled, {self.corrected:,} corrected"
        return f"Rows: {counts}.{known}"

    def said(self) -> list[Message]:
        """A line each."""
        lines = [Message(self.headline), *(Message("Note: ", note) for note in self.notes)]
        for name, each in groupby(self.outcomes, attrgetter("decision")):
            for own, start in zip(each, (f"Decision {name!r}", UNSHIPPED), strict=False):
                rows = f" Both were measured on {own.rows:,} labels that they did not see."
                lines.append(Message(f"{start}: {own.advice} ", own.reason, rows * bool(own.rows)))
        return lines

    def __str__(self) -> str:
        return "\n".join(line.strip() for line in self.said())

    def stored(self) -> dict[str, Any]:
        outcomes = [vars(own) | {"reason": parts_of(own.reason)} for own in self.outcomes]
        notes = [(parts_of(note), severity_of(note)) for note in self.notes]
        return vars(self) | {"notes": notes, "outcomes": outcomes}

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Update":
        outcomes = (
            own
            | {
                "reason": from_json(own["reason"]),
                "lines": tuple(Line(*line) for line in own["lines"]),
            }
            for own in stored["outcomes"]
        )
        notes = tuple(from_json(*note) for note in stored["notes"])
        return replace(
            cls(**stored), notes=notes, outcomes=tuple(Outcome(**own) for own in outcomes)
        )
