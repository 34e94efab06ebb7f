"""The interface through which a study uses its joint class: predict, solve and save."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.measuring.held_out import Scored
from mol_core.learning.models.joint import Joint
from mol_core.learning.solvers.solver import Solutions, Solver
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.support import UNBOUNDED, Support
from mol_core.problem.values import value_of
from mol_core.record import migrations
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.record import Indices, Record
from mol_core.tables.cells.periods import SPAN, unit_of


class ModelStore(ABC):
    """Predictions are raw and (n, C, M). `trust` allows code from the study's folder to run."""

    #: Whether any scalarizer can be solved exactly, and not only a weighted sum.
    convex: bool
    #: Whether solving, exporting and predicting on new rows run code from the folder.
    needs_trust: bool
    #: Whether its solver runs jobs of its own, and takes none of our threads.
    parallel: bool
    #: Why there is no ONNX export, if there is none.
    onnx_obstacle: str | None = None
    #: For the model card: what a missing or unseen cell counts as, if that is known.
    missing_cells: str | None = None

    def __init__(self, record: Record, *, trust: bool = False) -> None:
        self.record, self.archive, self.trust = record, record.archive, trust
        self._loaded: dict[str, Any] = {}

    @abstractmethod
    def joint(self, split: str = FULL) -> Joint: ...

    @abstractmethod
    def parameters(self, models: Indices) -> np.ndarray:
        """(M, ...) the models as the joint class takes them."""

    def predict(self, models: Indices, frame: pd.DataFrame) -> np.ndarray:
        return self.joint().predict(self.parameters(models), frame)

    def feature_map(self) -> FeatureMap:
        """Where the parameters are coefficients: the features that they multiply."""
        raise InputError("Only the built-in models have a feature map; use one of them.")

    @property
    def support(self) -> Support:
        """The ends of the models' predictions."""
        return UNBOUNDED

    def predict_rows(self, models: Indices, rows: np.ndarray) -> np.ndarray:
        """On rows of the study's table. This never needs trust."""
        return self.predict(models, self.record.problem.table.iloc[rows])

    def predict_pool(self, models: Indices, rows: np.ndarray) -> np.ndarray:
        """The same for estimates, which must not count what a model knows of these very rows."""
        return self.predict_rows(models, rows)

    @abstractmethod
    def held_out(self, models: Indices) -> np.ndarray:
        """On `record.held_out.rows`, each by the split that held it out. It needs no trust."""

    @abstractmethod
    def solver(self, split: str, mapper: Mapper) -> Solver: ...

    def predicts_alike(self, pipeline: Any, model: int, calibration: Calibration) -> bool:
        """Whether it gives this model's calibrated scores on the probe's rows."""
        link, probe = self.record.link, self.record.probe
        scores = (pipeline.predict_proba if link.classifies else pipeline.predict)(
            self._raw_probe()
        )
        return agree(scores, self.scores(model, probe, calibration))

    def scores(self, model: int, frame: pd.DataFrame, calibration: Calibration) -> np.ndarray:
        """(n, classes or 1) as an export gives them."""
        return self.record.link.scores(calibration(self.predict([model], frame)[..., 0]))

    def _raw_probe(self) -> pd.DataFrame:
        """The probe's rows as the user had them, as far as the study could store that."""
        probe = self.record.probe.copy()
        for column in (part.column for part in self.record.encoder.parts):
            if column.clock or unit_of(column.date_format) or column.date_format == SPAN:
                spell = partial(value_of, column=column)
                probe[column.name] = probe[column.name].map(spell, na_action="ignore")
        raw = migrations.get_raw_probe(self.archive)
        probe[raw.columns] = raw
        return probe

    def packages(self, model: int) -> list[str]:
        """What the pipeline needs besides scikit-learn and its own requirements."""
        return []

    @property
    def rows_held(self) -> int:
        """How many training rows an export is known to hold."""
        return 0

    @abstractmethod
    def training_data(self) -> str:
        """For the model card: what an export holds of it."""

    @abstractmethod
    def put_joint(self, split: str, joint: Any) -> dict[str, Any]:
        """Returns its entry in `Summary.fits`."""

    def put_batch(
        self, batch: str, ids: list[str], joint: Joint, solved: Solutions, exact: np.ndarray
    ) -> None:
        arrays = {"ids": np.array(ids), "weights": solved.weights, "estimated": solved.risks}
        arrays |= self._put_models(batch, ids, joint, solved) | {"exact": exact}
        self.archive.put(f"models-{batch}.npz", arrays)

    @abstractmethod
    def _put_models(
        self, batch: str, ids: list[str], joint: Any, solved: Solutions
    ) -> dict[str, Any]:
        """Returns what `parameters` and `predict_rows` need in the batch's "models" file."""

    @abstractmethod
    def measured_arrays(self, splits: list[Scored]) -> dict[str, np.ndarray]:
        """What `held_out` needs in the batch's "measured" file."""

    @abstractmethod
    def copy_models(self, to: Archive, batch: str, models: Indices) -> dict[str, Any]:
        """Copy what `predict` needs for some models of one batch. This never needs trust.

        Returns what belongs in the batch's "models" file.
        """

    def flush(self) -> None:  # noqa: B027
        """Put into the archive what is only in memory."""

    def check(self) -> None:  # noqa: B027
        """Refuse a loaded study whose models are seen to predict otherwise than they did."""


def agree(now: np.ndarray, before: np.ndarray) -> bool:
    """Whether two sets of predictions differ by no more than rounding."""
    slack = 1e-6 * np.ptp(before) + 1e-8 * np.abs(before).max() + 1e-300
    return now.size == before.size and bool((np.abs(now.ravel() - before.ravel()) <= slack).all())
