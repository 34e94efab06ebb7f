"""What the Explore page shows, as the query of its address: a decision, and how it is drawn.

`view.js` writes it. A kept decision and the HTML file keep it too.
"""

from urllib.parse import parse_qs, urlencode

from mol_core.deciding.assessment import Assessment
from mol_core.deciding.decision import Decision
from mol_core.deciding.spellings import QUERY_KEYS, as_query, from_query
from mol_core.front.presets import BALANCED
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import spelled_out
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record

#: The keys that say how a decision is drawn.
DRAWN = ("show", "across", "up", "steer", "push")
KEYS = (*QUERY_KEYS, *DRAWN)
#: The sheet of the two free measures.
PAIR = "pair"
#: Accuracy against the share that the model decides.
REVIEW = {"show": [PAIR], "across": ["review_rate"], "up": ["accuracy"]}


class View:
    def __init__(self, query: str = "") -> None:
        self.fields = {key: values for key, values in parse_qs(query).items() if key in KEYS}

    @classmethod
    def of(cls, chosen: Assessment) -> "View":
        view = cls().but(**as_query(chosen.record, chosen.decision))
        return view.but(**REVIEW) if chosen.decision.reviews else view

    def __str__(self) -> str:
        return urlencode(self.fields, doseq=True)

    def but(self, **fields: list[str]) -> "View":
        return View(urlencode(self.fields | fields, doseq=True))

    def only(self, *keys: str) -> "View":
        return View().but(**{key: self.fields.get(key, []) for key in keys})

    def _last(self, key: str) -> str | None:
        return self.fields[key][-1] if key in self.fields else None

    @property
    def model(self) -> str | None:
        return self._last("model")

    def asked(self, record: Record) -> Decision:
        """Without its answer, which a link may have wrong."""
        return from_query(record, self.but(model=[]).fields)

    def axes(self, record: Record) -> tuple[Quantity, ...]:
        axes = self._last("across"), self._last("up")
        return self._spelled_out(record, *axes) if all(axes) else ()

    def _spelled_out(self, record: Record, *texts: str | None) -> tuple[Quantity, ...]:
        quantities, positive = map(Quantity.parse, texts), self._last("positive")
        return tuple(spelled_out(record.problem, quantity, positive) for quantity in quantities)

    @property
    def measures(self) -> set[str]:
        """The one that is shown, and those that locks are on."""
        locked = (lock.partition(",")[0] for lock in self.fields.get("lock", ()))
        return {*self.fields.get("show", ()), *locked}

    def chosen(self, evaluator: Evaluator) -> Assessment:
        """Its model, or else Balanced. What is on the screen is reported too."""
        record, shown = evaluator.record, self._last("show")
        answered = self.but(model=[self.model or record.presets[BALANCED]])
        # An axis of review decides what is searched, even while another sheet is shown.
        watched = tuple(axis for axis in self.axes(record) if shown == PAIR or axis.reviews)
        if shown == "money" and "costs" not in self.fields:
            watched += self._spelled_out(record, "money(1,1)")
        return Assessment(evaluator, from_query(record, answered.fields), watched)
