"""What the Explore page shows, as the query of its address. Pins and the HTML file keep it too.

`web/view.js` writes it. The keys that only the browser reads pass through unread.
"""

from dataclasses import astuple, dataclass
from urllib.parse import parse_qs, urlencode

from mol_core.analysis.explore.scorecard import Costs
from mol_core.deciding.decision import CONFIDENCE
from mol_core.deciding.rules import Quantity
from mol_core.errors import InputError

KEYS = ("model", "rule", "confidence", "show", "across", "up", "costs", "lock", "steer")
#: The sheet of the two free measures.
PAIR = "pair"


@dataclass(frozen=True)
class Question:
    """The part of a view that decides which models and cutoffs the page is sent."""

    rules: tuple[str, ...] = ()
    confidence: str | float = CONFIDENCE
    axes: tuple[str, ...] = ()
    model: str | None = None


class View:
    def __init__(self, query: str = "") -> None:
        self.fields = {key: values for key, values in parse_qs(query).items() if key in KEYS}

    def __str__(self) -> str:
        return urlencode(self.fields, doseq=True)

    def but(self, **fields: list[str]) -> "View":
        return View(urlencode(self.fields | fields, doseq=True))

    def _last(self, key: str) -> str | None:
        return self.fields[key][-1] if key in self.fields else None

    @property
    def model(self) -> str | None:
        return self._last("model")

    @property
    def question(self) -> Question:
        axes = (self._last("across"), self._last("up"))
        return Question(
            tuple(self.fields.get("rule", ())),
            self._last("confidence") or CONFIDENCE,
            tuple(map(str, axes)) if all(axes) else (),
            self.model,
        )

    @property
    def measures(self) -> set[str]:
        """The one that is shown, and those that locks are on."""
        locked = (lock.partition(",")[0] for lock in self.fields.get("lock", ()))
        return {*self.fields.get("show", ()), *locked}

    @property
    def watched(self) -> tuple[Quantity, ...]:
        """What is on the screen and not in every model card."""
        axes = self.question.axes if self._last("show") == PAIR else ()
        priced = self._last("show") == "money" or "costs" in self.fields
        money = [Quantity("money", costs=astuple(self.costs))] if priced else []
        return (*money, *map(Quantity.parse, axes))

    @property
    def costs(self) -> Costs:
        text = self._last("costs") or "1,1"
        try:
            missed, alarm = map(float, text.split(","))
        except ValueError:
            raise InputError(f"The costs are {text!r}; give two numbers, such as 5,1.") from None
        return Costs(missed, alarm)
