"""The model that a study builds on, as one of its own: the same features, and no correction."""

from collections.abc import Callable

import numpy as np

from mol_core.front.presets import POOLED, UNTOUCHED
from mol_core.learning.models.given import Given
from mol_core.learning.models.joint import ParetoSet
from mol_core.problem.holding_out.splits import Split
from mol_core.record import migrations
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.layout import UNTOUCHED_BATCH, model_id
from mol_core.record.solving import put_measured


def add_untouched(store: CoefficientStore, given_in: Callable[[Split], Given]) -> None:
    """It solves no weighted sum. Where weights are needed, Pooled's stand in."""
    record = store.record

    def untouched(split: Split) -> ParetoSet:
        given, joint = given_in(split), store.joint(split.name)
        features, count = joint.features, len(given.slopes)
        model = np.zeros((features.width, len(given.constant)))
        lacking = -features.linear_slopes(model)
        lacking[:count] += given.slopes
        model[0], model[features.spans["linear"]] = given.constant, lacking[features.free]
        return ParetoSet(None, record.pool(split.name), joint, model[None])

    full = untouched(record.problem.full)
    pool, pooled = full.labeling, record.models.index[record.summary.presets[POOLED]]
    raw = full.joint.predict(full.models, record.problem.table.iloc[pool.rows])
    weights, risks = record.models.weights[[pooled]], pool.floor + pool.distances(raw).clip(0)
    record.summary.presets[UNTOUCHED] = id = model_id(-weights, risks)
    arrays = {"ids": np.array([id]), "weights": weights, "estimated": risks}
    arrays |= {"exact": np.ones(1, dtype=bool), "coefficients": full.models}
    record.archive.put(f"models-{UNTOUCHED_BATCH}.npz", arrays)
    migrations.put_summary(record.archive, record.summary)
    put_measured(store, UNTOUCHED_BATCH, untouched)
    record.models = record.read_models()
