"""Models beyond the last service levels, for rules in time.

The next period can lie above all that the teachers know of, so that no level covers it. A shift
always does. Shifted models are cached and measured like the others, and are not on the front.
"""

import numpy as np

from mol_core.learning.models.joint import ParetoSet
from mol_core.problem.holding_out.splits import Split
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.layout import SHIFTED_BATCH, model_id
from mol_core.record.solving import put_measured

# So many shifts each way, in even ratios from and to these multiples of the median's mean absolute
# error. They reach its largest error in any case.
SHIFTS, LEAST, MOST = 24, 0.1, 10
ESTIMATED_ROWS = 12_000


def add_shifted(store: CoefficientStore) -> None:
    record = store.record
    if not (record.time and record.levels):
        return
    levels = np.array([record.levels.of(weights) for weights in record.models.weights])
    middle, ends = np.ptp(np.c_[levels, 1 - levels], axis=1).argmin(), (1 - levels, levels)
    errors = np.abs(store.held_out([int(middle)]) - record.held_out.labels[:, None, :, 0])
    if not (error := np.nanmean(errors)):
        return
    amounts = np.geomspace(LEAST * error, max(MOST * error, np.nanmax(errors)), SHIFTS)
    parents = np.repeat([end.min(axis=1).argmax() for end in ends], SHIFTS)
    shifts = np.r_[-amounts, amounts]

    def shifted(split: Split) -> ParetoSet:
        models = store.parameters(parents, split.name).astype(float)
        models[:, 0, 0] += shifts
        return ParetoSet(None, record.pool(split.name), store.joint(split.name), models)

    pool = record.pool().sample(ESTIMATED_ROWS)[0]
    raw, weights = store.predict_pool(parents, pool.rows), record.models.weights[parents]
    risks = record.models.estimated[parents] + pool.distances(raw + shifts) - pool.distances(raw)
    risks = risks.clip(0)
    arrays = {"ids": np.array(list(map(model_id, weights, risks + shifts[:, None])))}
    arrays |= {"weights": weights, "estimated": risks, "exact": shifts == 0, "shifts": shifts}
    arrays["coefficients"] = shifted(record.problem.full).models
    record.archive.put(f"models-{SHIFTED_BATCH}.npz", arrays)
    put_measured(store, SHIFTED_BATCH, shifted)
    record.models = record.read_models()
