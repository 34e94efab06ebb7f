"""One model picked from a study."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mol_core.deciding.calibration import score_note
from mol_core.deciding.decision import Decision
from mol_core.deciding.scores import Scores
from mol_core.export.formats import to_bytes
from mol_core.record.files import replacing
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record
from mol_core.record.solving import ExactSolver

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from mol_core.tables import Source

# Joins a model's id and a cutoff into a choice's id.
AT = "-at-"


def id_of(record: Record, model: int, cutoff: float | None) -> str:
    return record.models.ids[model] + ("" if cutoff is None else f"{AT}{cutoff!r}")


class Choice:
    """A model, its risks by objective name, and its file. Get one from a `Study`."""

    def __init__(
        self,
        solver: ExactSolver,
        model: int,
        cutoff: float | None = None,
        decision: Decision | None = None,
    ) -> None:
        self._solver, self._record, self._model = solver, solver.record, model
        self._decision = decision or Decision()
        #: The score of the second class from which `predict` names it, if it is not 1/2.
        self.cutoff = cutoff
        self.id = id_of(self._record, model, cutoff)

    def __repr__(self) -> str:
        return f"Choice({self.id!r})"

    def _repr_html_(self) -> str:
        from mol_core.notebook import summaries

        return summaries.of_choice(self)

    def _series(self, name: str, values: np.ndarray) -> pd.Series:
        return pd.Series(values, index=list(self._record.names), name=name, copy=True)

    @property
    def _band(self) -> np.ndarray:
        self._solver.measure([self._model])
        return np.vstack(self._record.measured([self._model]))

    @property
    def weights(self) -> pd.Series:
        """The weighted sum on raw risks that this model solves."""
        return self._series("weight", self._record.models.weights[self._model])

    @property
    def estimated(self) -> pd.Series:
        """Risks on pseudo-labels, the penalty included. They trust the teachers."""
        return self._series("estimated", self._record.models.estimated[self._model])

    @property
    def measured(self) -> pd.Series:
        """Risks on true labels: cross-validated, or on the test table if there was one."""
        return self._series("measured", self._band[0])

    @property
    def low(self) -> pd.Series:
        """The low end of the 95% band around `measured`."""
        return self._series("low", self._band[1])

    @property
    def high(self) -> pd.Series:
        """The high end of the 95% band around `measured`."""
        return self._series("high", self._band[2])

    @property
    def note(self) -> str | None:
        """Why this classifier's scores are not probabilities, if they are not."""
        return score_note(self._record, self._model)

    def scores(self, by: str | None = None) -> pd.DataFrame:
        """Measured values at this cutoff: measure, group, value, low, high, cases.

        by: a column, or "objective". Default: the columns that the rules name.
        """
        return self._scores.table(by)

    def check(self, table: "Source") -> pd.DataFrame:
        """Whether it still holds on new rows, labeled or not: `choice.check(t)["holds"].all()`.

        A row per risk, rule, measure and feature's drift, with the columns of `scores`, what the
        study `promised`, a `state`, and `holds`, which is empty on rows that are not judged.
        """
        from mol_core.deciding.checking.check import Check

        return Check(self._scores, table).table()

    @property
    def rules(self) -> pd.DataFrame:
        """The rules that it was picked under: rule, state, and the worst group's numbers."""
        return self._scores.rules()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to know before shipping it, such as a limit that the measured risk breaks."""
        return tuple(map(str, self._scores.warnings()))

    @cached_property
    def _scores(self) -> Scores:
        return Scores(self._solver, self._model, self.cutoff, self._decision)

    @cached_property
    def pipeline(self) -> "Pipeline":
        """Plain scikit-learn. It takes a DataFrame with the table's feature columns."""
        return self._solver.store.pipeline(self._model, self.cutoff)

    def export(self, path: str | os.PathLike[str], *, allow_rows: bool = False) -> None:
        """Write what the name ends in: .joblib, .skops, .onnx, .zip (a bundle) or .html (a page).

        An earlier file keeps its permissions, and a symbolic link is followed.

        allow_rows: write a model that holds training rows, as one of a format 1 study can.
        """
        if (suffix := Path(path).suffix.removeprefix(".").lower()) in ("zip", "html"):
            from mol_core.notebook import files

            data = files.to_bytes(self, suffix, allow_rows=allow_rows)
        else:
            data = to_bytes(self, suffix, allow_rows=allow_rows)
        with replacing(Path(os.path.realpath(path) if os.path.islink(path) else path)) as file:
            file.write(data)


def judged(choice: Choice, decision: Decision) -> Choice:
    """The same model under a decision that need not have picked it."""
    return Choice(choice._solver, choice._model, choice.cutoff, decision)


def scores_of(choice: Choice) -> Scores:
    return choice._scores


def model_of(choice: Choice) -> tuple[ModelStore, int]:
    """A choice's internals, for this package's own use."""
    return choice._solver.store, choice._model
