"""A user's own estimators in a study: objects in memory, and skops bytes on disk.

Their predictions are stored beside them, so that browsing the study loads no code.
"""

from contextlib import suppress
from importlib.metadata import packages_distributions
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option
from mol_core.learning.measuring.held_out import Scored
from mol_core.learning.solvers.solver import Solutions, Solver
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.preparing.pool import Mapper
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.pickling import dumped, loaded
from mol_core.record.record import Indices

if TYPE_CHECKING:
    from mol_core.learning.models.estimator import OwnEstimator

TEMPLATE = "template"
TEMPLATES = f"estimators-{TEMPLATE}.npz"


class EstimatorStore(ModelStore):
    convex, needs_trust, parallel = False, True, True
    onnx_obstacle = (
        "ONNX is for the built-in models; export your own estimator as .joblib or .skops."
    )

    def _estimator(self, batch: str, key: str) -> Any:
        if key not in self._loaded.get(batch, {}):
            if f"estimators-{batch}.npz" not in self.archive.parts:
                raise InputError(
                    "skops could not store this estimator, so only its .joblib file holds it. Use "
                    "that file, or the study in the process that learned it."
                )
            if not self.trust:
                raise InputError(
                    "This study or bundle holds its author's own estimators, which can run code. "
                    f"If you trust it, open it with {Option('trust', True)}."
                )
            data = self.archive.array(f"estimators-{batch}.npz", key).tobytes()
            self._loaded.setdefault(batch, {})[key] = loaded(data, "skops")
        return self._loaded[batch][key]

    def joint(self, split: str = FULL) -> "OwnEstimator":
        from mol_core.learning.models.estimator import OwnEstimator

        # A copy of some models lacks the template, which the user may have fitted to other rows.
        record, known = self.record, TEMPLATE in self._loaded or TEMPLATES in self.archive.parts
        template = self._estimator(TEMPLATE, TEMPLATE) if known else self.parameters([0])[0]
        return OwnEstimator(template, record.problem, record.encoder_of(split), record.summary.seed)

    def parameters(self, models: Indices) -> np.ndarray:
        known = self.record.models
        return np.fromiter((self._estimator(known.batch[m], known.ids[m]) for m in models), object)

    def predict_rows(self, models: Indices, rows: np.ndarray) -> np.ndarray:
        return np.moveaxis(self.record.by_model("models", "predictions", models)[:, rows], 0, 2)

    def held_out(self, models: Indices) -> np.ndarray:
        return np.moveaxis(self.record.by_model("measured", "predictions", models), 0, 2)

    def solver(self, split: str, mapper: Mapper) -> Solver:
        return self.joint(split).fit(self.record.pool(split), noisy=False)[1]

    def scores(self, model: int, frame: pd.DataFrame, calibration: Calibration) -> np.ndarray:
        """Its own, which the study clips to the link's range."""
        from mol_core.learning.adapter import model_inputs

        if calibration:
            return super().scores(model, frame, calibration)
        estimator = self.parameters([model])[0]
        scores = estimator.predict_proba if self.record.link.classifies else estimator.predict
        return np.asarray(scores(model_inputs(estimator, self.record.encoder, frame)))

    def packages(self, model: int) -> list[str]:
        estimator, homes = self.parameters([model])[0], packages_distributions()
        modules = [type(step).__module__ for step in (estimator, *estimator.get_params().values())]
        return [package for name in modules for package in homes.get(name.partition(".")[0], [])]

    def training_data(self) -> str:
        return "Whether the file holds training rows depends on your estimator."

    def put_joint(self, split: str, joint: "OwnEstimator") -> dict[str, Any]:
        self._loaded[TEMPLATE] = {TEMPLATE: joint.template}
        return {"model": joint.name}

    def _put_models(
        self, batch: str, ids: list[str], joint: "OwnEstimator", solved: Solutions
    ) -> dict[str, Any]:
        self._loaded[batch] = dict(zip(ids, solved.models, strict=True))
        return {"predictions": np.moveaxis(joint.predict(solved.models, joint.problem.table), 2, 0)}

    def measured_arrays(self, splits: list[Scored]) -> dict[str, np.ndarray]:
        raw = self.record.held_out.joined(part for each in splits for part in each.predictions)
        return {"predictions": np.moveaxis(raw, 2, 0)}

    def copy_models(self, to: Archive, batch: str, models: Indices) -> dict[str, Any]:
        part, ids = f"estimators-{batch}.npz", [self.record.models.ids[model] for model in models]
        if part in self.archive.parts:
            to.put(part, {key: self.archive.array(part, key) for key in ids})
        else:
            # joblib can still export what skops cannot store.
            with suppress(InputError):
                to.put(part, {key: _dumped(self._estimator(batch, key)) for key in ids})
        return {}

    def flush(self) -> None:
        for batch, estimators in self._loaded.items():
            if (part := f"estimators-{batch}.npz") not in self.archive.parts:
                self.archive.put(part, {key: _dumped(each) for key, each in estimators.items()})


def _dumped(estimator: Any) -> np.ndarray:
    return np.frombuffer(dumped(estimator, "skops")[0], dtype=np.uint8)
