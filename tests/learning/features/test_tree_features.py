"""The trees that a study stores, against LightGBM's own predictions."""

import numpy as np
import pytest

from mol_core.learning.features import tree_features as growing
from mol_core.learning.features.boosting import Growth, binned, boost
from mol_core.learning.labeling import Labeling
from mol_core.problem.links import per_output
from mol_core.problem.losses import Log, divergence


@pytest.mark.parametrize("classes", [2, 3])
def test_each_stored_sum_is_what_its_booster_predicts(classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4)).astype(np.float32)
    label = per_output(np.eye(classes)[x[:, :classes].argmax(axis=1)])
    rows, loss = np.arange(400), divergence(Log(), classes)
    pool = Labeling.normalized(rows, np.ones((400, 1)), label[:, None], np.zeros(1), (loss,))
    start, held = np.zeros(label.shape), [rows % 5 == 0]
    grown = [
        boost(binned(x), pool, np.ones(1), start, held, Growth(9, 0.3, leaves, 5), 0)
        for leaves in (2, 7)
    ]
    sums = growing._collect(grown, label.shape[1], 3).transform(x)[0]
    expected = np.hstack([each.predict(x) for each in grown])
    assert np.ptp(expected, axis=0).all()
    assert sums == pytest.approx(growing.SUM_SIZE * expected)
