"""One model picked from a study."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.problem.links import per_class
from mol_core.study.calibration import score_note
from mol_core.study.export.formats import to_bytes
from mol_core.study.storage.files import replacing
from mol_core.study.storage.record import Record, agree

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

# Joins a model's id and a cutoff into a choice's id.
AT = "-at-"


class Choice:
    """A model, its risks by objective name, and its file. Get one from a `Study`."""

    def __init__(self, record: Record, model: int, cutoff: float | None = None) -> None:
        self._record, self._model = record, model
        #: The probability of the second class from which `predict` names it, if it is not 1/2.
        self.cutoff = cutoff
        self.id = record.models.ids[model] + ("" if cutoff is None else f"{AT}{cutoff!r}")

    def __repr__(self) -> str:
        return f"Choice({self.id!r})"

    def _series(self, name: str, values: np.ndarray) -> pd.Series:
        return pd.Series(values, index=list(self._record.names), name=name, copy=True)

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
        return self._series("measured", self._record.measured([self._model])[0][0])

    @property
    def low(self) -> pd.Series:
        """The low end of the 95% band around `measured`."""
        return self._series("low", self._record.measured([self._model])[1][0])

    @property
    def high(self) -> pd.Series:
        """The high end of the 95% band around `measured`."""
        return self._series("high", self._record.measured([self._model])[2][0])

    @property
    def note(self) -> str | None:
        """Why this classifier's scores are not probabilities, if they are not."""
        return score_note(self._record, self._model)

    @cached_property
    def pipeline(self) -> "Pipeline":
        """Plain scikit-learn. It takes a DataFrame with the table's feature columns."""
        from mol_core.study.export.pipeline import build_pipeline

        record = self._record
        pipeline = build_pipeline(record, self._model, self.cutoff)
        if not record.summary.own_estimator:
            probe = record.archive.get("probe.parquet")
            mean = record.link.mean(record.predict([self._model], probe)[..., 0])
            if record.summary.classes:
                same = agree(pipeline.predict_proba(probe), per_class(mean))
            else:
                same = agree(pipeline.predict(probe), mean[:, 0])
            if not same:
                raise InputError(
                    "This scikit-learn builds a pipeline that predicts differently from the study; "
                    f"install scikit-learn {record.summary.versions['scikit-learn']}."
                )
        return pipeline

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the format that the name ends in: .joblib, .skops or .onnx."""
        data = to_bytes(self, Path(path).suffix.removeprefix(".").lower())
        with replacing(Path(path)) as file:
            file.write(data)


def model_of(choice: Choice) -> tuple[Record, int]:
    """A choice's internals, for this package's own use."""
    return choice._record, choice._model
