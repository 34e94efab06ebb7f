"""One finding of a check, and its words."""

from typing import NamedTuple

import numpy as np

from mol_core.measures.groups import ALL
from mol_core.measures.quantity import Quantity

VERDICTS = HOLDS, FAILS, UNJUDGED = "holds", "fails", "cannot be judged"
# The states of a risk or a rule, beside `HOLDS`, `BROKEN` and `UNMEASURED`.
WORSE, MAY_FAIL, OPEN, ABSENT = "worse", "may not hold", "not settled", "no rows"
DRIFT = "drift"
DRIFTED, HARMLESS = "drifted", "drifted harmlessly"
# Lines that are no measure are shown as a share, or as a number.
A_SHARE, A_NUMBER = Quantity("error_rate"), Quantity("bias")


class Line(NamedTuple):
    """`promised` is what the study measured, or a rule's bound.

    verdict: what it makes of the whole check, if anything.
    title, side: the everyday name of the measure, and a rule's side.
    root: it is a mean squared error, of which people are shown the root.
    """

    quantity: Quantity
    measure: str
    group: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    cases: int = 0
    promised: float = np.nan
    promised_low: float = np.nan
    promised_high: float = np.nan
    state: str = ""
    verdict: str | None = None
    title: str = ""
    side: int = 0
    root: bool = False

    def shown(self) -> dict[str, str]:
        """For people."""
        numbers = self.value, self.low, self.high, self.promised
        value, low, high, promised = np.sqrt(numbers) if self.root else numbers
        quantity = Quantity("rmse") if self.root else self.quantity
        return {
            "Measure": self.title,
            "Rows": "all" if self.group == ALL else self.group,
            "State": self.state,
            "Now": quantity.shown(value),
            "95% interval": "" if np.isnan(low) else quantity.span(low, high),
            "Promised": ("", "at least ", "at most ")[self.side] + quantity.shown(promised),
            "Cases": f"{self.cases:,}",
        }

    def sentence(self) -> str:
        """Of a risk or a rule that stands in the way."""
        shown = self.shown()
        subject = f"The rule '{self.measure}'" if self.side else self.title
        subject += "" if self.group == ALL else f" on {self.group!r}"
        if np.isnan(self.value):
            return f"{subject} cannot be measured on these rows."
        value = f"{shown['Now']} ({shown['95% interval']})"
        if self.side:
            return f"{subject} {'is ' * (self.verdict == FAILS)}{self.state}: it is {value}."
        chance = "" if self.verdict == FAILS else " That may be chance."
        return f"{subject} is {value}, where the study measured {shown['Promised']}.{chance}"


def title_of(quantity: Quantity, unit: str) -> str:
    """As in "Recall of “yes”", from the `unit` of its measure."""
    title = unit[0].upper() + unit[1:] + (f" {quantity.between}" if quantity.between else "")
    if quantity.of_class is not None:
        title += f"{', seeking' if quantity.costs else ' of'} “{quantity.of_class}”"
    if quantity.rows:
        each = (f"{name} is {' or '.join(map(str, cells))}" for name, cells in quantity.rows)
        title += f", where {' and '.join(each)}"
    return title
