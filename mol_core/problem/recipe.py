"""What to learn: the keywords of `learn`, checked once."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.directions import SIGNS, entries_of
from mol_core.problem.limits import MAX_MODELS
from mol_core.problem.losses import Loss, loss_named
from mol_core.problem.objectives import Objective, are_amounts, flat_shares, name_of_column
from mol_core.problem.values import one_or_many
from mol_core.tables.columns import ReadOptions, Target
from mol_core.tables.reading.sources import as_source

MODELS = ("auto", "linear", "additive", "polynomial", "smooth", "trees")
TEACHERS = ("auto", "linear")
METHODS = ("auto", "pseudo-label", "supervised")
TABLES = ("table", "unlabeled", "test")
SHEETS = ("sheet", "unlabeled_sheet", "test_sheet")

COLUMN_LISTS = ("target", "per", "ignore", "baseline", "free_text", "teacher_only")
# In any letter case, what says that rows are independent. A column of just that spelling wins.
NONE = "none"
NONE_KEYS = ("keep_together", "time")

_NAME_LISTS = (*COLUMN_LISTS, "missing", "missing_target", "text", "header", *SIGNS)
_CHOICES = {
    "method": METHODS,
    "decimal": (None, "point", "comma"),
    "dates": (None, "day-first", "month-first"),
}
_RANGES = {
    "seed": (Integral, 0, 2**31 - 1),
    "jobs": (Integral, 1, 4096),
    "degree": (Integral, 1, 20),
    "max_models": (Integral, 2, MAX_MODELS),
    "min_weight": (Real, 1e-6, 0.25),
    "tolerance": (Real, 1e-6, 1.0),
}
_TABLE = "a path, a NumPy array, or a table of pandas, polars or Arrow that is not lazy"
_TYPES: list[tuple[tuple[str, ...], Any, str]] = [
    (
        ("keep_together", "time", "build_on", *SHEETS, "encoding", "sentence_model"),
        str | None,
        "one name",
    ),
    (("per_class", "per_side", "use_group"), bool, "true or false"),
    (TABLES, str | os.PathLike | pd.DataFrame | None, _TABLE),
]


@dataclass(frozen=True, eq=False)
class Recipe:
    """See `mol_core.learn` for the meaning of each field. One name may stand for a list of one."""

    table: Any = None
    target: tuple[str, ...] = ()
    per: tuple[str, ...] = ()
    per_class: bool = False
    objectives: tuple[Objective, ...] = ()
    unlabeled: Any = None
    ignore: tuple[str, ...] = ()
    use_group: bool = False
    loss: str | Loss | None = None
    model: Any = "auto"
    degree: int | None = None
    teacher: Any = "auto"
    method: str = "auto"
    seed: int = 0
    jobs: int | None = None
    min_weight: float = 0.01
    max_models: int | None = None
    tolerance: float | None = None
    keep_together: str | None = None
    test: Any = None
    baseline: tuple[str, ...] = ()
    class_shares: Mapping[Any, Any] | None = None
    missing: tuple[str, ...] = ()
    decimal: Any = None
    dates: Any = None
    text: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    missing_target: tuple[str, ...] = ()
    unlabeled_sheet: str | None = None
    test_sheet: str | None = None
    time: str | None = None
    free_text: tuple[str, ...] = ()
    sentence_model: str | None = None
    teacher_only: tuple[str, ...] = ()
    per_side: bool = False
    positive: Any = None
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    build_on: str | None = None

    def __post_init__(self) -> None:
        for key in _NAME_LISTS:
            given = getattr(self, key)
            entries = entries_of if key in SIGNS else one_or_many
            names = () if given is None else tuple(map(str, entries(given)))
            object.__setattr__(self, key, names if key == "header" else tuple(dict.fromkeys(names)))
        for key in (*NONE_KEYS, "build_on"):
            object.__setattr__(self, key, name_of_column(getattr(self, key)))
        object.__setattr__(self, "objectives", tuple(one_or_many(self.objectives or ())))
        if isinstance(self.sentence_model, os.PathLike):
            object.__setattr__(self, "sentence_model", os.fspath(self.sentence_model))
        for key in TABLES:
            object.__setattr__(self, key, as_source(getattr(self, key)))
        if self.jobs == -1:
            object.__setattr__(self, "jobs", None)
        self._check_types()
        self._check_learners()
        self._check_objectives()

    def _check_types(self) -> None:
        for key, allowed in _CHOICES.items():
            if getattr(self, key) not in allowed:
                _refuse(Option(key), getattr(self, key), f"one of {listed(filter(None, allowed))}")
        for key, (kind, low, high) in _RANGES.items():
            value = getattr(self, key)
            if value is None and getattr(Recipe, key) is None:
                continue
            if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
                whole = "whole " if kind is Integral else ""
                # How many there are is known only later.
                room = ", and below 1 over the number of objectives" if key == "min_weight" else ""
                _refuse(Option(key), value, f"a {whole}number from {low} to {high}{room}")
            object.__setattr__(self, key, (int if kind is Integral else float)(value))
        for keys, kinds, wanted in _TYPES:
            for key in keys:
                if not isinstance(getattr(self, key), kinds):
                    _refuse(key, type(getattr(self, key)).__name__, wanted)
        shares = self.class_shares
        valid = isinstance(shares, Mapping) and are_amounts(flat_shares(shares))
        if shares is not None and not valid:
            _refuse(Option("class_shares"), shares, "shares by class, as in yes=0.02")

    def _check_learners(self) -> None:
        for key, names in (("model", MODELS), ("teacher", TEACHERS)):
            given = getattr(self, key)
            if not (given in names if isinstance(given, str) else hasattr(given, "predict")):
                _refuse(Option(key), given, f"one of {listed(names)}, or a scikit-learn estimator")
        if self.degree is not None and self.model != "polynomial":
            raise InputError(
                f"A degree applies to one class only; add {Option('model', 'polynomial')}."
            )
        if self.build_on is not None and not isinstance(self.model, str):
            raise InputError(
                f"Only a built-in model can start from {Option('build_on')}; pass the estimator as "
                f"{Option('teacher')}, or drop it."
            )
        if self.loss is not None:
            loss_named(self.loss)
        if self.sentence_model is not None and not self.sentence_model.strip():
            _refuse(Option("sentence_model"), "", "a Hugging Face name or a folder")
        if self.sentence_model is not None and not self.free_text:
            raise InputError(
                f"A sentence model reads free text; name such a column with {Option('free_text')}."
            )

    def _check_objectives(self) -> None:
        if not all(isinstance(objective, Objective) for objective in self.objectives):
            raise InputError("objectives must be a list of Objective(name, target, ...).")
        if self.objectives and (self.target or self.per or self.per_class or self.per_side):
            raise InputError(
                "Give either objectives, or target with per, per_class and per_side; not both."
            )
        if not self.objectives and not self.target:
            raise InputError(
                f"Nothing to predict; name a column with {Option('target')}, or list objectives."
            )
        if len(self.objectives) == 1 and (only := self.objectives[0]).of_class is not None:
            raise InputError(
                f"{only.name!r} is about one class, which a model serves by always predicting it; "
                "add an objective of another class, or let this one count every class."
            )
        if self.build_on is not None and len(self.targets) > 1:
            raise InputError(f"{Option('build_on')} predicts one target; learn each by itself.")
        if self.sided:
            self._check_sides()

    def _check_sides(self) -> None:
        sides = f"{Option('per_side', True)}" if self.per_side else "A side"
        if self.per_class:
            raise InputError(
                f"{Option('per_class', True)} is for classes, and {sides} for a number; keep one."
            )
        found = {each.side for each in self.objectives}
        if (self.loss and None not in found) or any(o.side and o.loss for o in self.objectives):
            raise InputError(
                f"{sides} has a loss of its own, in the target's units; drop {Option('loss')}."
            )
        if not isinstance(self.model, str):
            raise InputError(
                f"{sides} needs a built-in model, since an estimator minimizes its own loss; pass "
                f"the estimator as {Option('teacher')}, or drop it."
            )
        if len(found) == 1:
            raise InputError(
                f"Every objective is about being too {found.pop()}, which a model avoids by going "
                "far the other way; add an objective of the other side."
            )

    @property
    def target_alone(self) -> bool:
        """Whether it names one target, and nothing to trade off."""
        return len(self.target) == 1 and not (self.per or self.per_class or self.per_side)

    @property
    def sided(self) -> tuple[str, ...]:
        """The targets that have a side."""
        listed_ones = (each.target for each in self.objectives if each.side)
        return self.target if self.per_side else tuple(dict.fromkeys(listed_ones))

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{key.name: getattr(self, key.name) for key in fields(ReadOptions)})

    def target_options(self) -> dict[str, Target]:
        losses = dict.fromkeys(self.target, self.loss)
        losses |= {each.target: each.loss or self.loss for each in self.objectives}
        numeric = {
            name for name, loss in losses.items() if loss and not loss_named(loss).classifies
        }
        numeric.update(self.sided)
        return {name: Target(self.missing_target, name in numeric) for name in losses}

    @property
    def targets(self) -> tuple[str, ...]:
        return self.target or tuple(dict.fromkeys(each.target for each in self.objectives))

    @property
    def group_columns(self) -> tuple[str, ...]:
        named = [name for objective in self.objectives for name in objective.rows or ()]
        return self.per or tuple(dict.fromkeys(named))

    @property
    def weight_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(o.row_weights for o in self.objectives if o.row_weights))

    @property
    def expected(self) -> tuple[str, ...]:
        """The columns that a table must have, and that are never left out."""
        named = (*self.targets, *self.group_columns, *self.weight_columns, *self.side_columns)
        return (*named, *filter(None, [self.time, self.build_on]))

    @property
    def side_columns(self) -> tuple[str, ...]:
        """Columns that serve measuring only, and that unlabeled rows may lack."""
        named = (*self.baseline, self.keep_together)
        return tuple(name for name in named if name and name != self.build_on)


def word_for_none(columns: Collection[str]) -> str:
    """A spelling that names none of these columns."""
    return next((word for word in (NONE, NONE.upper()) if word not in columns), NONE.title())


def _refuse(key: str | Option, given: object, wanted: str) -> None:
    raise InputError(f"{key} cannot be {given!r}; give {wanted}.")
