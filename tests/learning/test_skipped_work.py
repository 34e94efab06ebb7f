"""What is left out to save time must not change what is learned."""

from dataclasses import replace

import numpy as np

from mol_core.learning.features.boosting import EARLY_ROUNDS
from mol_core.learning.teachers import trees
from mol_core.learning.teachers.blend import fit_blend
from mol_core.learning.teachers.data import TeacherData
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Square


def test_boosting_stops_early_only_where_it_is_far_behind_a_linear_model(monkeypatch):
    rng, rows, boost, rounds = np.random.default_rng(0), 300, trees.boost, []

    def counted(*given):
        rounds.append((fitted := boost(*given)).rounds)
        return fitted

    monkeypatch.setattr(trees, "boost", counted)
    x, loss = rng.normal(size=(rows, 60)).astype(np.float32), divergence(Square())
    dense = x.sum(axis=1, keepdims=True) + rng.normal(size=(rows, 1))
    data = TeacherData(x, dense, np.ones(rows), np.arange(rows), np.zeros(rows, int), 1, loss)
    bent = 2 * x[:, :1] + np.abs(x[:, 1:2]) + 0.1 * rng.normal(size=(rows, 1))
    for each in (data, replace(data, label=bent)):
        fit_blend(each, "auto", rng)
    trees.boosted(data, rng)
    assert rounds[0] <= EARLY_ROUNDS < min(rounds[1:])
