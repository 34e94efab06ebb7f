"""A study's contents as arrays. `Study` is the public face of this; analysis reads it directly."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.front.presets import presets
from mol_core.front.scalarizers import Scalarizer, Scales, undominated
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.labeling import Labeling
from mol_core.learning.measuring.held_out import Judged, Part, band, joined
from mol_core.learning.models.builtin import BuiltIn
from mol_core.learning.solvers.iterative import sharing_passes
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.learning.solvers.solver import Joint, Solutions, Solver
from mol_core.problem.links import Link, link_named
from mol_core.problem.objectives import Objective
from mol_core.problem.pool import Mapper
from mol_core.problem.problem import Problem
from mol_core.study.joint_classes.estimator import Shelf
from mol_core.study.storage import layout
from mol_core.study.storage.archive import Archive
from mol_core.study.storage.layout import FULL
from mol_core.study.storage.summary import Summary

if TYPE_CHECKING:
    from mol_core.learning.models.estimator import OwnEstimator


@dataclass(frozen=True, eq=False)
class Models:
    """Every model of a study, in the order of adding. The first K are the corners.

    weights, estimated: (M, K). exact: (M,) whether it was solved to all digits.
    batch, position: (M,) where its arrays lie.
    offered: indices of the models that none dominates, in the order of the front.
    """

    ids: list[str]
    weights: np.ndarray
    estimated: np.ndarray
    exact: np.ndarray
    batch: np.ndarray
    position: np.ndarray

    @cached_property
    def offered(self) -> np.ndarray:
        kept = np.flatnonzero(undominated(self.estimated))
        return np.asarray(kept[np.lexsort(-self.weights[kept].T[::-1])])

    @cached_property
    def index(self) -> dict[str, int]:
        return {model: at for at, model in enumerate(self.ids)}


class Record:
    """Models are named by their index in `models`, and rows by their position in the table.

    A fit is "full" or a fold's number. Nothing is read from disk before it is used.
    """

    def __init__(self, archive: Archive, *, trust: bool = False) -> None:
        self.archive = archive
        self.summary = Summary(**archive.get("study.json"))
        self.shelf = Shelf(archive, trust=trust)
        self.names = tuple(entry["name"] for entry in self.summary.objectives)
        self.link: Link = link_named(self.summary.link)
        self.lock = threading.RLock()
        self._joints: dict[str, BuiltIn] = {}
        self._full_solver: Solver | None = None
        self.models = self._read_models()
        self.scales = Scales.of_corners(self.models.estimated[: len(self.names)])

    def _read_models(self) -> Models:
        names = [name for name in self.archive.parts if name.startswith("models-")]
        ids, weights, estimated, exact = (
            [self.archive.array(name, key) for name in names]
            for key in ("ids", "weights", "estimated", "exact")
        )
        sizes = [len(each) for each in ids]
        batches = [name.removeprefix("models-").removesuffix(".npz") for name in names]
        return Models(
            np.concatenate(ids).tolist(),
            np.vstack(weights),
            np.vstack(estimated),
            np.concatenate(exact),
            np.repeat(batches, sizes),
            np.concatenate([np.arange(size) for size in sizes]),
        )

    @cached_property
    def objectives(self) -> tuple[Objective, ...]:
        return layout.get_objectives(self.summary)

    @cached_property
    def problem(self) -> Problem:
        return layout.get_problem(self.archive, self.summary)

    @cached_property
    def judged(self) -> Judged:
        """The rows that measurements use, with their labels and weights."""
        return Judged(self.problem)

    @cached_property
    def encoder(self) -> Encoder:
        return layout.get_encoder(self.summary)

    @cached_property
    def pool(self) -> Labeling:
        """The full fit's masses and pseudo-labels."""
        return self.labeling(FULL)

    @property
    def presets(self) -> dict[str, Scalarizer]:
        return presets(self.scales, self.summary.scale, np.array(self.summary.shares))

    @property
    def judges(self) -> dict[str, int | None]:
        """Each fit that is measured, and its fold: None for the full fit on a test table."""
        return (
            {FULL: None}
            if self.summary.tested
            else {f: int(f) for f in self.summary.fits if f != FULL}
        )

    def labeling(self, fit: str) -> Labeling:
        return layout.get_labeling(self.archive, fit, self.problem.losses)

    def joint(self, fit: str = FULL) -> BuiltIn:
        """The feature map and penalty of a built-in class."""
        if fit not in self._joints:
            entry = self.summary.fits[fit]
            features = layout.get_features(self.archive, fit, entry["blocks"], self.encoder.width)
            self._joints[fit] = BuiltIn(entry["model"], features, entry["penalty"])
        return self._joints[fit]

    def _gather(self, part: str, key: str, models: Sequence[int] | np.ndarray) -> np.ndarray:
        known = self.models
        batches, positions = known.batch[list(models)], known.position[list(models)]
        if part == "measured":
            for batch in np.unique(batches):
                self._measure(str(batch))
        rows = zip(batches, positions, strict=True)
        return np.array([self.archive.array(f"{part}-{b}.npz", key)[at] for b, at in rows])

    def coefficients(self, models: Sequence[int] | np.ndarray, fit: str = FULL) -> np.ndarray:
        """(M, P, C)."""
        if fit == FULL:
            return self._gather("models", "coefficients", models)
        return self._gather("measured", f"coefficients.{fit}", models)

    def measured(self, models: Sequence[int] | np.ndarray) -> tuple[np.ndarray, ...]:
        """(M, K) measured risks, and the low and high ends of their band."""
        risks, errors = (self._gather("measured", key, models) for key in ("risks", "errors"))
        return risks, *band(risks, errors, np.array(self.summary.critical))

    def predict(self, models: Sequence[int] | np.ndarray, frame: pd.DataFrame) -> np.ndarray:
        """(n, C, M) raw predictions on a clean frame. A user's estimator needs trust for this."""
        return self._joint(FULL).predict_frame(self._parameters(models), frame, self.encoder)

    def _joint(self, fit: str) -> Joint:
        return self._own if self.summary.own_estimator else self.joint(fit)

    def _parameters(self, models: Sequence[int] | np.ndarray) -> np.ndarray:
        if self.summary.own_estimator:
            return np.fromiter(map(self.estimator, models), dtype=object)
        return self.coefficients(models)

    def predict_rows(self, models: Sequence[int] | np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(n, C, M) the full fit's raw predictions on rows of the table. Never needs trust."""
        if self.summary.own_estimator:
            return np.moveaxis(self._gather("models", "predictions", models)[:, rows], 0, 2)
        return self.predict(models, self.problem.table.iloc[rows])

    def held_out_parts(self, models: Sequence[int] | np.ndarray) -> Iterator[Part]:
        """In chunks: positions among `judged.rows`, and (n, C, M) raw held-out predictions."""
        if self.summary.own_estimator:
            stored = self._gather("measured", "predictions", models)
            yield np.arange(len(self.judged.rows)), np.moveaxis(stored, 0, 2)
            return
        for fit, fold in self.judges.items():
            coefficients = self.coefficients(models, fit)
            yield from self.judged.parts(fold, self.joint(fit), coefficients, self.encoder)

    def held_out(self, models: Sequence[int] | np.ndarray) -> np.ndarray:
        """(n, C, M) raw held-out predictions on `judged.rows`."""
        raw = np.empty((len(self.judged.rows), self.problem.outputs, len(models)))
        for at, part in self.held_out_parts(models):
            raw[at] = part
        return raw

    def baseline_predictions(self, name: str) -> np.ndarray:
        """(n, K, C) one of `summary.baselines`: its raw prediction for each objective."""
        return self.archive.array(
            "baselines.npz", f"predictions.{self.summary.baselines.index(name)}"
        )

    def supervised(self, key: str) -> np.ndarray:
        """The supervised front: (M, K) "weights" or "risks", or (n, C, M) raw "predictions"."""
        return self.archive.array("supervised.npz", key)

    def estimator(self, model: int) -> Any:
        """The user's fitted estimator."""
        return self.shelf.get(f"estimators-{self.models.batch[model]}.npz", self.models.ids[model])

    @cached_property
    def _own(self) -> "OwnEstimator":
        from mol_core.learning.models.estimator import OwnEstimator

        template = self.shelf.get("estimators-template.npz", "template")
        return OwnEstimator(template, self.problem, self.encoder, self.summary.seed)

    @contextmanager
    def solving(self) -> Iterator[Solver]:
        """The full fit's solver, for one caller at a time."""
        with self.lock, self._threads() as mapper:
            self._full_solver = self._full_solver or self._solver(FULL, mapper)
            with sharing_passes(self._full_solver, mapper) as solver:
                yield solver

    @contextmanager
    def _threads(self) -> Iterator[Mapper]:
        """BLAS's own threads wait for each other, and crawl while any core is busy."""
        if self.summary.own_estimator:
            yield map
            return
        from mol_core.learning.workers import open_workers

        with open_workers(None) as workers:
            yield workers.map

    def _solver(self, fit: str, mapper: Mapper) -> Solver:
        if fit == FULL and "moments.npz" in self.archive.parts:
            floor = self.archive.array(f"pool-{FULL}.npz", "floor")
            return QuadraticSolver(layout.get_moments(self.archive), floor, penalty=0.0)
        labeling = self.labeling(fit)
        if self.summary.own_estimator:
            return self._own.solver(labeling)
        cached = np.flatnonzero(self.models.batch == layout.FIRST_BATCH)
        encoded = self.encoder.transform(self.problem.table.iloc[labeling.rows], np.float32)
        starts = self.models.weights[cached], self.coefficients(cached, fit)
        return self.joint(fit).solver(encoded, labeling, *starts, mapper)

    def add(self, solved: Solutions) -> int:
        """Add one exactly solved model. It is measured when that is first asked for."""
        model = layout.model_id(solved.weights[0], solved.risks[0])
        if model not in self.models.index:
            own = self._own if self.summary.own_estimator else None
            put_models(self.shelf, model, [model], solved, np.ones(1, dtype=bool), own)
            self.models = self._read_models()
        return self.models.index[model]

    def _measure(self, batch: str) -> None:
        if f"measured-{batch}.npz" in self.archive.parts:
            return
        with self.lock, self._threads() as mapper:
            members = np.flatnonzero(self.models.batch == batch)
            weights, arrays, parts = self.models.weights[members], {}, list[Part]()
            for fit, fold in self.judges.items():
                if fold is None:
                    models = self._parameters(members)
                else:
                    with sharing_passes(self._solver(fit, mapper), mapper) as solver:
                        models = solver.fit(weights)
                parts += self.judged.parts(fold, self._joint(fit), models, self.encoder)
                arrays[f"coefficients.{fit}"] = models
            if self.summary.own_estimator:
                arrays = {"predictions": np.moveaxis(joined(parts), 2, 0)}
            tally = self.judged.tally(parts)
            arrays |= {"risks": tally.risks, "errors": tally.errors}
            self.archive.put(f"measured-{batch}.npz", arrays)

    def complete(self) -> None:
        """Do what was put off, so that the archive holds everything."""
        for batch in np.unique(self.models.batch):
            self._measure(str(batch))
        self.shelf.store()

    def check_probe(self) -> None:
        if self.summary.own_estimator:
            return
        now = self.predict(range(len(self.names)), self.archive.get("probe.parquet"))
        if not agree(now, np.array(self.summary.probe)):
            versions = ", ".join(f"{name} {v}" for name, v in self.summary.versions.items())
            raise InputError(
                "This study's models no longer give the predictions that it stored; fit it again, "
                f"or open it with the versions that made it: {versions}."
            )


def agree(now: np.ndarray, before: np.ndarray) -> bool:
    """Whether two sets of predictions differ by no more than rounding."""
    slack = 1e-6 * np.ptp(before) + 1e-8 * np.abs(before).max() + 1e-300
    return now.shape == before.shape and bool((np.abs(now - before) <= slack).all())


def put_models(
    shelf: Shelf,
    batch: str,
    ids: list[str],
    solved: Solutions,
    exact: np.ndarray,
    own: "OwnEstimator | None",
) -> None:
    arrays = {"ids": np.array(ids), "weights": solved.weights, "estimated": solved.risks}
    if own is None:
        arrays["coefficients"] = solved.models
    else:
        # With these, the study can be browsed without loading the user's code.
        arrays["predictions"] = np.moveaxis(
            own.predict_frame(solved.models, own.problem.table, own.encoder), 2, 0
        )
        shelf.put(f"estimators-{batch}.npz", dict(zip(ids, solved.models, strict=True)))
    shelf.archive.put(f"models-{batch}.npz", arrays | {"exact": exact})
