"""Put what a run learned into an archive."""

from copy import copy
from functools import cache
from importlib.metadata import version
from typing import cast

import numpy as np

from mol_core.errors import Message, as_flag, parts_of, spelled
from mol_core.learning.execution import Measured, Outcome
from mol_core.learning.models.given import Given
from mol_core.learning.setup import Setup
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.recipe_file import plain_data
from mol_core.record import layout, migrations
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.joint_classes.untouched import add_untouched
from mol_core.record.layout import FIRST_BATCH, packed
from mol_core.record.record import Record
from mol_core.record.shifting import add_shifted
from mol_core.record.summary import Summary
from mol_core.study.raw_probe import Probe
from mol_core.version import __version__

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "joblib", "lightgbm")


def stored(
    setup: Setup,
    outcome: Outcome,
    probe: Probe,
    warnings: list[Message],
    seconds: dict[str, float],
    revision: str | None,
) -> ModelStore:
    """`revision` is the sentence model's."""
    archive, problem, full = Archive(), setup.problem, outcome.front.fit
    # Copies, so that the caller may go on to change a loss's parameters.
    losses = {loss.key: copy(loss.loss) for loss in problem.losses}
    kind = CoefficientStore if setup.joint_class.models_are_arrays else EstimatorStore
    store: ModelStore = kind(Record(archive, [losses[loss.key] for loss in problem.losses]))

    archive.put("rows.parquet", problem.table)
    archive.put("rows.npz", packed(problem.rows))
    if problem.weighting:
        layout.put_weighting(archive, problem.weighting)
    texts = [column.name for column in problem.free_text]
    if problem.vectors.keys() & texts:
        archive.put(
            "vectors.npz", {str(at): problem.vectors[name] for at, name in enumerate(texts)}
        )
    fits, refits = {}, {scored.split.name: scored.refit for scored in outcome.splits}
    for split, fit in ({FULL: full} | refits).items():
        layout.put_pool(archive, split, fit.labeling)
        fits[split] = store.put_joint(split, fit.joint)
        if split == FULL or fit.joint.encoder is not full.joint.encoder:
            fits[split]["encoder"] = layout.put_encoder(archive, split, fit.joint.encoder)
    if isinstance(full.solver, QuadraticSolver):
        layout.put_moments(archive, full.solver.moments)

    solved = outcome.front.cover.solutions
    ids = list(map(layout.model_id, solved.weights, solved.risks))
    # Without convexity nothing is proven, and no solve would be closer.
    store.put_batch(FIRST_BATCH, ids, full.joint, solved, (solved.slack == 0) | (not store.convex))
    rival = {
        "predictions": outcome.supervised_predictions,
        "weights": solved.weights[outcome.front.compared],
    }
    archive.put("supervised.npz", _arrays(outcome.supervised) | rival)
    baselines = {f"predictions.{at}": raw for at, raw in enumerate(outcome.baselines.values())}
    archive.put("baselines.npz", _arrays(outcome.baselines_measured) | baselines)

    archive.put("probe.parquet", probe.clean)
    if probe.raw.shape[1]:
        archive.put("probe-raw.parquet", probe.raw)
    predictions = full.joint.predict(solved.models[: len(problem.names)], probe.clean)
    severities = [warning.severity for warning in warnings]
    archive.put("warnings.json", {"parts": list(map(parts_of, warnings)), "severities": severities})

    recipe, cover = setup.recipe, outcome.front.cover
    teachers, settings = full.teachers, outcome.front.settings
    pooled = (problem.rows.sample_weight @ (problem.task_weights > 0))[problem.task_of]
    summary = Summary(
        recipe=plain_data(recipe),
        objectives=[plain_data(objective) for objective in problem.objectives],
        columns=[packed(column) for column in problem.columns.values()],
        features=[column.name for column in problem.features],
        encoder=fits[FULL].pop("encoder"),
        link=problem.link.name,
        classes=list(problem.classes),
        class_shares=None if problem.class_shares is None else problem.class_shares.tolist(),
        pool_size=problem.pool_size,
        labeled=(problem.label_matrix(problem.full.training) > 0).sum(axis=0).tolist(),
        pooled=pooled.round().astype(int).tolist(),
        tested=problem.tested,
        own_estimator=not setup.joint_class.models_are_arrays,
        fits=fits,
        teachers=[teachers.per_task[t].shares if teachers else {} for t in problem.task_of],
        scale=settings.scale,
        min_weight=recipe.min_weight,
        seed=recipe.seed,
        shares=settings.shares.tolist(),
        presets={name: ids[at] for name, at in cover.presets.items()},
        bound=packed(cover.bound) if cover.bound else None,
        critical=outcome.measured.critical.tolist(),
        baselines=list(outcome.baselines),
        warnings=[spelled(warning, as_flag) for warning in warnings],
        probe=predictions.tolist(),
        seconds={stage: round(took, 3) for stage, took in seconds.items()},
        versions=_versions(),
        teacher_only=[column.name for column in problem.teacher_only],
        sentence_revision=revision,
        found_units=None if problem.units_told else problem.keep_together,
    )
    migrations.put_summary(archive, summary)
    measured = _arrays(outcome.measured) | store.measured_arrays(outcome.splits)
    archive.put(f"measured-{FIRST_BATCH}.npz", measured)
    if isinstance(store, CoefficientStore):
        add_shifted(store)
        if setup.given:
            add_untouched(store, lambda split: cast(Given, setup.of(split).given))
    return store


def _arrays(measured: Measured) -> dict[str, np.ndarray]:
    sums = measured.sums
    return {"risks": sums.risks, "errors": sums.errors, "critical": measured.critical}


@cache
def _versions() -> dict[str, str]:
    return {"paretoscope": __version__} | {name: version(name) for name in LIBRARIES}
