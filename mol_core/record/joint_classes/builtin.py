"""A built-in class in a study: a feature map per split, and a row of coefficients per model."""

from typing import Any

import numpy as np

from mol_core.errors import InputError
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.features.landmarks import ROWS_PER_LANDMARK
from mol_core.learning.measuring.held_out import Scored
from mol_core.learning.models.builtin import BuiltIn
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.learning.solvers.solver import Solutions, Solver
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.support import Support
from mol_core.record import layout
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.store import ModelStore, agree
from mol_core.record.record import Indices


class CoefficientStore(ModelStore):
    convex, needs_trust, parallel = True, False, False
    missing_cells = (
        "A missing number or date counts as the training median. A missing or unseen category "
        "counts as none of the known ones."
    )

    def joint(self, split: str = FULL) -> BuiltIn:
        if split not in self._loaded:
            entry, encoder = self.record.summary.fits[split], self.record.encoder_of(split)
            features = layout.get_features(self.archive, split, entry["blocks"], encoder)
            support = entry["lowest"], entry["highest"]
            self._loaded[split] = BuiltIn(
                entry["model"], encoder, features, entry["penalty"], support
            )
        return self._loaded[split]

    def parameters(self, models: Indices, split: str = FULL) -> np.ndarray:
        """(M, P, C) coefficients."""
        if split == FULL:
            return self.record.by_model("models", "coefficients", models)
        return self.record.by_model("measured", f"coefficients.{split}", models)

    def feature_map(self) -> FeatureMap:
        return self.joint().features

    @property
    def support(self) -> Support:
        return self.joint().support

    def predict_pool(self, models: Indices, rows: np.ndarray) -> np.ndarray:
        encoded = self.record.encoder.on_pool.transform(self.record.problem.table.iloc[rows])
        return self.joint().on_encoded(self.parameters(models), encoded)

    def held_out(self, models: Indices) -> np.ndarray:
        rows = self.record.held_out
        each = (
            rows.predict(s, self.joint(s.name), self.parameters(models, s.name))
            for s in rows.splits
        )
        return rows.joined(part for parts in each for part in parts)

    def solver(self, split: str, mapper: Mapper) -> Solver:
        record = self.record
        if split == FULL and "moments.npz" in self.archive.parts:
            floor = self.archive.array(f"pool-{FULL}.npz", "floor")
            return QuadraticSolver(
                layout.get_moments(self.archive), floor, 0.0, self.feature_map().cone
            )
        labeling = record.pool(split)
        cached = np.flatnonzero(record.models.batch == layout.FIRST_BATCH)
        rows = record.problem.table.iloc[labeling.rows]
        encoded = self.joint(split).encoder.on_pool.transform(rows, np.float32)
        starts = record.models.weights[cached], self.parameters(cached, split)
        return self.joint(split).solver(encoded, labeling, starts, mapper)

    @property
    def rows_held(self) -> int:
        kernel = self.feature_map().kernel
        means = self.record.summary.fits[FULL]["landmark_rows"]
        return len(kernel.landmarks) if kernel and not means else 0

    def training_data(self) -> str:
        features, rows = self.joint().features, "The file holds no training rows."
        if each := self.record.summary.fits[FULL]["landmark_rows"]:
            rows += f" Its kernel's landmarks are means of {each} rows each, or random points."
        elif self.rows_held:
            rows = (
                f"The file holds **{self.rows_held:,} training rows** as kernel "
                "landmarks, without their targets. Their cells are rescaled, and can be recovered."
            )
        if features.history and features.history.tables:
            rows += " It holds each series' level and season, from which its labels can be guessed."
        cuts = " Knots and split points lie at or between training values."
        return rows + cuts * bool(features.trees or features.splines or features.ramps)

    def put_joint(self, split: str, joint: BuiltIn) -> dict[str, Any]:
        blocks = layout.put_features(self.archive, split, joint.features)
        entry = {"model": joint.name, "penalty": joint.penalty, "blocks": blocks}
        lowest, highest = joint.support
        means = ROWS_PER_LANDMARK if joint.features.kernel else None
        return entry | {"lowest": lowest, "highest": highest, "landmark_rows": means}

    def _put_models(
        self, batch: str, ids: list[str], joint: BuiltIn, solved: Solutions
    ) -> dict[str, Any]:
        return {"coefficients": solved.models}

    def measured_arrays(self, splits: list[Scored]) -> dict[str, np.ndarray]:
        folds = [each for each in splits if each.split.name != FULL]
        return {f"coefficients.{each.split.name}": each.refit.models for each in folds}

    def copy_models(self, to: Archive, batch: str, models: Indices) -> dict[str, Any]:
        layout.put_features(to, FULL, self.feature_map())
        return {"coefficients": self.parameters(models)}

    def check(self) -> None:
        summary = self.record.summary
        now = self.predict(range(len(self.record.names)), self.record.probe)
        if not agree(now, np.array(summary.probe)):
            versions = ", ".join(f"{name} {v}" for name, v in summary.versions.items())
            raise InputError(
                "This study's models no longer give the predictions that it stored; fit it again, "
                f"or open it with the versions that made it: {versions}."
            )
