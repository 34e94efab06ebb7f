"""Put what a run learned into an archive."""

from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from mol_core import __version__
from mol_core.learning.algorithm import Learner
from mol_core.learning.execution import Measured, Outcome
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import BuiltIn
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.problem.recipe_file import plain_data
from mol_core.study.joint_classes.estimator import Shelf
from mol_core.study.storage import layout
from mol_core.study.storage.archive import Archive
from mol_core.study.storage.layout import FIRST_BATCH, FULL
from mol_core.study.storage.record import Record, put_models
from mol_core.study.storage.summary import Summary

PROBE_ROWS = 8
LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "joblib", "lightgbm")


def to_record(learner: Learner, outcome: Outcome, warnings: list[str]) -> Record:
    archive, problem, full = Archive(), learner.problem, outcome.full
    shelf, solved = Shelf(archive), outcome.cover.solutions
    own = full.joint if isinstance(full.joint, OwnEstimator) else None
    layout.put_problem(archive, problem)
    fits = {FULL: _put_fit(archive, FULL, full.labeling, full.joint)}
    measured = _arrays(outcome.measured)
    for fold in outcome.folds:
        if fold.number is not None:
            fits[str(fold.number)] = _put_fit(archive, str(fold.number), fold.labeling, fold.joint)
            measured |= {} if own else {f"coefficients.{fold.number}": fold.models}
    if own:
        shelf.put("estimators-template.npz", {"template": own.template})
        measured["predictions"] = np.moveaxis(measured["predictions"], 2, 0)
    if isinstance(full.solver, QuadraticSolver):
        layout.put_moments(archive, full.solver.moments)

    ids = list(map(layout.model_id, solved.weights, solved.risks))
    put_models(shelf, FIRST_BATCH, ids, solved, (solved.slack == 0) | bool(own), own)
    archive.put(f"measured-{FIRST_BATCH}.npz", measured)
    archive.put(
        "supervised.npz", _arrays(outcome.supervised) | {"weights": outcome.supervised_weights}
    )
    baselines = {f"predictions.{at}": raw for at, raw in enumerate(outcome.baselines.values())}
    archive.put("baselines.npz", _arrays(outcome.baselines_measured) | baselines)

    rows = np.linspace(0, len(problem.table) - 1, PROBE_ROWS).astype(int)
    probe = problem.table.iloc[rows][[column.name for column in problem.features]]
    archive.put("probe.parquet", probe.reset_index(drop=True))
    corners = solved.models[: len(problem.names)]
    predictions = full.joint.predict_frame(corners, probe, learner.encoder)
    archive.put("study.json", vars(_summary(learner, outcome, fits, ids, warnings, predictions)))
    record = Record(archive)
    record.shelf = shelf
    return record


def _arrays(measured: Measured) -> dict[str, np.ndarray]:
    tally = measured.tally
    arrays = {"risks": tally.risks, "errors": tally.errors, "critical": measured.critical}
    return (
        arrays if measured.predictions is None else arrays | {"predictions": measured.predictions}
    )


def _put_fit(
    archive: Archive, fit: str, labeling: Labeling, joint: BuiltIn | OwnEstimator
) -> dict[str, Any]:
    layout.put_labeling(archive, fit, labeling)
    if isinstance(joint, OwnEstimator):
        return {"model": joint.name}
    blocks = layout.put_features(archive, fit, joint.features)
    return {"model": joint.name, "penalty": joint.penalty, "blocks": blocks}


@cache
def _versions() -> dict[str, str]:
    return {"paretoscope": __version__} | {name: version(name) for name in LIBRARIES}


def _summary(
    learner: Learner,
    outcome: Outcome,
    fits: dict[str, dict[str, Any]],
    ids: list[str],
    warnings: list[str],
    probe: np.ndarray,
) -> Summary:
    problem, recipe, cover = learner.problem, learner.recipe, outcome.cover
    faculty, everyone = outcome.full.faculty, range(len(problem.names))
    pooled = (problem.rows.stands_for @ (problem.task_weights > 0))[problem.task_of]
    return Summary(
        recipe=plain_data(recipe),
        objectives=[
            plain_data(objective) | {"loss": loss.name}
            for objective, loss in zip(problem.objectives, problem.loss_of, strict=True)
        ],
        columns=[asdict(column) for column in problem.columns.values()],
        features=[column.name for column in problem.features],
        encoder=layout.encoder_data(learner.encoder),
        link=problem.link.name,
        classes=list(problem.classes),
        class_shares=None if problem.class_shares is None else problem.class_shares.tolist(),
        pool_size=problem.pool_size,
        labeled=[int((problem.label_weights(k, ~problem.rows.test) > 0).sum()) for k in everyone],
        pooled=pooled.round().astype(int).tolist(),
        tested=problem.tested,
        own_estimator=isinstance(outcome.full.joint, OwnEstimator),
        fits=fits,
        teachers=[faculty.teachers[t].shares if faculty else {} for t in problem.task_of],
        scale=outcome.plan.scale,
        min_weight=recipe.min_weight,
        seed=recipe.seed,
        shares=outcome.plan.shares.tolist(),
        presets={name: ids[at] for name, at in cover.presets.items()},
        bound=asdict(cover.bound) if cover.bound else None,
        critical=outcome.measured.critical.tolist(),
        baselines=list(outcome.baselines),
        warnings=warnings,
        probe=probe.tolist(),
        seconds={stage: round(seconds, 3) for stage, seconds in learner.clock.seconds.items()},
        versions=_versions(),
    )
