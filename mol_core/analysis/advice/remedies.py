"""What could be done to improve a study, and the verdict among those remedies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from mol_core.analysis.advice.refits import LEVEL, Change
from mol_core.errors import Message, Option, spelled

Kind = Literal["labels", "pool", "class"]

# A smaller share of the risk is not worth anybody's trouble.
WORTH_IT = 0.01
# Labels are asked for wherever they bring at least this share of the best objective's gain.
RIVAL = 0.5
METHOD = (
    "A gain is the share by which the Balanced model's weighted risk would fall, with a "
    f"{LEVEL:.0%} interval. The gain from doubling is an estimate: half of what the last "
    "doubling was measured to gain on held-out labels. It runs high where labels are very few."
)


@dataclass(frozen=True)
class Remedy:
    """`names` are the objectives that get the labels; with none, all do."""

    kind: Kind
    gain: Change
    names: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()

    @property
    def action(self) -> str:
        if self.kind == "labels":
            return (
                f"Twice the labels for {_joined(self.names)}" if self.names else "Twice the labels"
            )
        options = [part for option in self.options for part in (" ", option)]
        return "Twice the pool" if self.kind == "pool" else Message("Fitting with", *options)

    @property
    def basis(self) -> str:
        return "measured" if self.kind == "class" else "estimated"

    @property
    def interval(self) -> str:
        return f"{self.gain.low:z.1%} to {self.gain.high:z.1%}"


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
        "class": "try a richer class",
    }[best.kind]
    headline = advice[0].upper() + advice[1:] if clear else f"Not certain, but probably {advice}"
    reason = Message(_sentence(best), *(Message(" ", _sentence(it)) for it in others))
    return Verdict(best.kind, names, bool(clear), f"{headline}.", reason)


def remedy_table(remedies: Sequence[Remedy], spelling: Callable[[Option], str]) -> pd.DataFrame:
    rows = [
        (spelled(r.action, spelling), f"{r.gain.value:z.1%}", r.interval, r.basis) for r in remedies
    ]
    return pd.DataFrame(rows, columns=["Remedy", "Gain", "Interval", "Basis"])


def _nothing(whole: Sequence[Remedy]) -> Verdict:
    widest = max(whole, key=lambda remedy: remedy.gain.high)
    reason = f"Nothing that was tried promises to lower the risk by {WORTH_IT:.0%}."
    if widest.gain.high < 2 * WORTH_IT:
        reason += " What remains is noise or the conflict itself; new columns may reduce that."
        return Verdict(None, (), True, "More of the same data would hardly help.", reason)
    reason += (
        f" But a gain of {widest.gain.high:.1%} is not ruled out; more labels would settle it."
    )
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
    measured = remedy.basis == "measured"
    verb = "lowered the measured risk by" if measured else "would lower the risk by an estimated"
    return Message(remedy.action, f" {verb} {remedy.gain.value:.1%} ({remedy.interval}).")


def _joined(names: Sequence[str]) -> str:
    *first, last = map(repr, names)
    return f"{', '.join(first)} and {last}" if first else last
