"""The trees that a study stores, against LightGBM's own predictions."""

import numpy as np
import pytest

from mol_core.learning.features import tree_features
from mol_core.learning.features.boosting import Growth, binned, boost
from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import divergence
from mol_core.problem.links import per_output
from mol_core.problem.losses import Log, Square


@pytest.mark.parametrize("classes", [2, 3])
def test_each_stored_sum_is_what_its_booster_predicts(classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4)).astype(np.float32)
    label = per_output(np.eye(classes)[x[:, :classes].argmax(axis=1)])
    rows, loss = np.arange(400), divergence(Log(), classes)
    pool = Labeling.normalized(np.ones((400, 1)), label[:, None], np.zeros(1), (loss,))
    start, held = np.zeros(label.shape), [rows % 5 == 0]
    grown = [
        boost(binned(x, 255), pool, np.ones(1), start, held, Growth(9, 0.3, leaves, 5), 0)
        for leaves in (2, 7)
    ]
    sums = tree_features._collect(grown, label.shape[1], 3).transform(x)[0]
    expected = np.hstack([each.predict(x) for each in grown])
    assert np.ptp(expected, axis=0).all()
    assert sums == pytest.approx(tree_features.SUM_SIZE * expected)


@pytest.mark.parametrize("rows", [0, 1, 63, 64, 65, 400])
def test_rows_reach_the_leaves_that_lightgbm_names(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 5)).astype(np.float32)
    pool = Labeling.single(
        np.full(3000, 1 / 3000), np.sin(3 * x).sum(axis=1)[:, None], divergence(Square())
    )
    held = [np.arange(3000) % 5 == 0]
    # More than 256 leaves, so that a leaf's number needs a second byte.
    grown = boost(
        binned(x, 255), pool, np.ones(1), np.zeros((3000, 1)), held, Growth(4, 0.3, 300, 2), 0
    )
    trees = tree_features._collect([grown], 1, 1)
    expected = grown.boosters[0].predict(x, num_iteration=grown.rounds, pred_leaf=True)[:rows]
    assert np.diff(trees.starts).max() > 2 * 256
    assert np.array_equal(trees.places(x[:rows]).T, expected)
