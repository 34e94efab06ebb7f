"""An objective: some rows, a target and a loss."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np

from mol_core.errors import InputError
from mol_core.problem.losses import Loss, loss_named

Value = str | bool | int | float
SIDES = ("high", "low")


@dataclass(frozen=True)
class Objective:
    """One thing that the model should be good at.

    Parameters
    ----------
    name : str
        What the study calls it.
    target : str
        The column of labels.
    rows : mapping, default=None
        Column to a value or a list of values. Rows must match every column. None means all rows.
    loss : str or Loss, default=None
        "square", "log", "poisson", "gamma", "tweedie:POWER" or a `Loss`, in place of the study's.
    of_class : str, bool or number, default=None
        Judge only the rows whose true class is this one.
    class_costs : mapping, default=None
        Class to how much a row of that class counts; 1 for a class left out.
    row_weights : str, default=None
        A column that says how much each row counts.
    teacher : estimator, default=None
        A scikit-learn estimator, fitted or not, in place of the study's teacher.
    side : {"high", "low"}, default=None
        In place of a loss, the mean excess of a prediction over its label, or its mean shortfall.

    Examples
    --------
    >>> from mol_core import Objective
    >>> missed = Objective("missed in the north", "sick", rows={"site": "north"}, of_class="yes")
    >>> missed.by_class
    True
    """

    name: str
    target: str
    _: KW_ONLY
    rows: Mapping[str, Any] | None = None
    loss: str | Loss | None = None
    of_class: Value | None = None
    class_costs: Mapping[Any, float] | None = None
    row_weights: str | None = None
    teacher: Any = None
    side: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"An objective needs a name in text, not {self.name!r}.")
        for key in ("target", "row_weights"):
            object.__setattr__(self, key, name_of_column(getattr(self, key)))
        if not isinstance(self.target, str) or not isinstance(self.row_weights, str | None):
            self._refuse("give target and row_weights as column names")
        if not isinstance(self.rows, Mapping | None):
            self._refuse("give rows as column and value, such as {'site': 'north'}")
        if self.rows:
            object.__setattr__(self, "rows", {str(name): self.rows[name] for name in self.rows})
        if self.of_class is not None and self.class_costs is not None:
            self._refuse("give of_class or class_costs, not both")
        if self.class_costs is not None and not are_amounts(self.class_costs):
            self._refuse("give class_costs as class and cost, with no cost below 0")
        if self.teacher is not None and not hasattr(self.teacher, "predict"):
            self._refuse("its teacher must be a scikit-learn estimator, which only Python can pass")
        if self.side not in (None, *SIDES):
            self._refuse(f"its side cannot be {self.side!r}; give 'high' or 'low'")
        if self.side and self.by_class:
            self._refuse("a side is about a number, so it has no classes; drop one of the two")
        if self.loss is not None:
            loss_named(self.loss)

    def _refuse(self, advice: str) -> None:
        raise InputError(f"Objective {self.name!r}: {advice}.")

    @property
    def by_class(self) -> bool:
        """Whether a row's true class decides how much it counts."""
        return self.of_class is not None or self.class_costs is not None

    @property
    def asked_loss(self) -> str | Loss | None:
        """Its own loss, if any. A side's is that of its teacher."""
        return "square" if self.side else self.loss


def name_of_column(name: Any) -> Any:
    """A column that is named by a number goes by that number's text."""
    return str(name) if isinstance(name, Real) and not isinstance(name, bool) else name


def flat_shares(shares: Mapping[Any, Any]) -> dict[Any, Any]:
    """Shares by group as GROUP/CLASS, which is how a flag and a form give them."""
    flat: dict[Any, Any] = {}
    for key, given in shares.items():
        if isinstance(given, Mapping):
            flat |= {f"{key}/{name}": share for name, share in given.items()}
        else:
            flat[key] = given
    return flat


def are_amounts(amounts: object) -> bool:
    """Whether this maps keys to finite numbers that are not negative."""
    return isinstance(amounts, Mapping) and all(
        isinstance(amount, Real) and 0 <= float(amount) < np.inf for amount in amounts.values()
    )
