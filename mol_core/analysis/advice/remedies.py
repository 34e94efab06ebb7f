"""What could be done to improve a study, and the verdict among those remedies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from mol_core.analysis.advice.refits import LEVEL
from mol_core.errors import Message, Option, spelled
from mol_core.measures.differences import Change

Kind = Literal["labels", "pool", "class"]

# A smaller share of the risk is not worth anybody's trouble.
WORTH_IT = 0.01
# Labels are asked for wherever they bring at least this share of the best objective's gain.
RIVAL = 0.5
METHOD = (
    f"Every figure is a measured change in the risk, with a {LEVEL:.0%} interval. Twice the data "
    "gets no figure: it usually gains less than half the data loses, and far less where labels are "
    "very few."
)


@dataclass(frozen=True)
class Remedy:
    """`names` are the objectives that get the labels; with none, all do.

    A doubling's `gain` is a rough estimate that only ranks it. Its measured `rises` are shown: the
    risk's with half of today's rows, and perhaps with a quarter.
    """

    kind: Kind
    gain: Change
    rises: tuple[Change, ...] = ()
    names: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()

    @property
    def action(self) -> str:
        if self.kind == "labels":
            return "Twice the labels" + (f" for {_joined(self.names)}" if self.names else "")
        if self.kind == "pool":
            return Message(f"Twice the rows, with {Option('unlabeled')}")
        return Message("Learning with", *(f" {option}" for option in self.options))

    @property
    def outlook(self) -> str:
        if self.gain.value >= WORTH_IT:
            return "helps" if self.gain.low > 0 else "may help"
        return "hardly helps" if self.gain.high < 2 * WORTH_IT else "unclear"

    @property
    def measured(self) -> Change:
        """The change in the risk with half of the rows, or with the richer class."""
        value, low, high = self.gain
        return self.rises[0] if self.rises else Change(-value, -high, -low)

    @property
    def evidence(self) -> str:
        if not self.rises:
            return _spelled(self.measured)
        pairs = zip(self.rises, ("half", "a quarter"), strict=False)
        return ", ".join(f"{_spelled(rise)} with {share}" for rise, share in pairs)


def _spelled(change: Change) -> str:
    return f"{change.value:+z.1%} ({change.low:+z.1%} to {change.high:+z.1%})"


@dataclass(frozen=True)
class Verdict:
    """`kind` is None if nothing is recommended. `firm`: the intervals bear the verdict out."""

    kind: Kind | None
    names: tuple[str, ...]
    firm: bool
    headline: str
    reason: str


def verdict(remedies: Sequence[Remedy]) -> Verdict:
    """The largest gain that is both worthwhile and beyond noise, or else the likeliest one."""
    whole = sorted((r for r in remedies if not r.names), key=lambda r: -r.gain.value)
    worthwhile = [remedy for remedy in whole if remedy.gain.value >= WORTH_IT]
    clear = [remedy for remedy in worthwhile if remedy.gain.low > 0]
    if not worthwhile:
        return _nothing(whole)
    best, *others = clear or worthwhile[:1]
    names = _neediest(remedies) if best.kind == "labels" else ()
    advice = {
        "labels": "label more rows" + (f", above all for {_joined(names)}" if names else ""),
        "pool": "gather more unlabeled rows",
        "class": "try a richer kind of model",
    }[best.kind]
    headline = (
        advice[0].upper() + advice[1:] + ("" if clear else ", though the gain is not certain")
    )
    reason = Message(_sentence(best), *(Message(" ", _sentence(other)) for other in others))
    return Verdict(best.kind, names, bool(clear), f"{headline}.", reason)


def remedy_table(remedies: Sequence[Remedy], spelling: Callable[[Option], str]) -> pd.DataFrame:
    rows = [
        (spelled(remedy.action, spelling), remedy.outlook, remedy.evidence) for remedy in remedies
    ]
    return pd.DataFrame(rows, columns=["Remedy", "Outlook", "Measured change in risk"])


def _nothing(whole: Sequence[Remedy]) -> Verdict:
    """A curve that clearly falls is never called flat, however little it promises from here on."""
    falling = [remedy for remedy in whole if remedy.rises and remedy.rises[0].low > 2 * WORTH_IT]
    widest = max(falling or whole, key=lambda remedy: remedy.gain.high)
    reason = f"{_sentence(widest)} " if widest.rises else ""
    reason += "The whole curve does not promise" if falling else "Nothing that was tried promises"
    reason += f" to lower today's risk by {WORTH_IT:.0%}."
    if widest.gain.high < 2 * WORTH_IT and not falling:
        reason += " What remains is noise or a true conflict; new columns may reduce that."
        return Verdict(None, (), True, "More of the same data would hardly help.", reason)
    reason += " But a larger gain is not ruled out; more labels would settle it."
    return Verdict(None, (), False, "No clear gain in sight.", reason)


def _neediest(remedies: Sequence[Remedy]) -> tuple[str, ...]:
    """No names if the labels are about as useful everywhere, or if no objective stands out."""
    own = [remedy for remedy in remedies if remedy.names]
    top = max((remedy.gain.value for remedy in own), default=0.0)
    needy = [remedy for remedy in own if remedy.gain.value >= RIVAL * top]
    if len(needy) == len(own) or not any(remedy.gain.low > 0 for remedy in needy):
        return ()
    return tuple(name for remedy in needy for name in remedy.names)


def _sentence(remedy: Remedy) -> str:
    if not remedy.rises:
        return Message(remedy.action, f" changed the measured risk by {remedy.evidence}.")
    rows = "labels" if remedy.kind == "labels" else "rows"
    half, *quarter = (
        f"{abs(by):.1%} {'lower' if by < 0 else 'higher'}" for by, _, _ in remedy.rises
    )
    rest = "".join(f", and with a quarter {by}" for by in quarter)
    return f"With half of the {rows}, the risk is {half} than today{rest}."


def _joined(names: Sequence[str]) -> str:
    *first, last = map(repr, names)
    return f"{', '.join(first)} and {last}" if first else last
