"""The ridge on sparse features, against scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from mol_core.learning.features.design import Design
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers import wide
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import loss_named

ROWS, FOLDS = 300, 3


def drawn(loss, classes):
    rng = np.random.default_rng(0)
    words = sparse.random_array((ROWS, 60), density=0.1, rng=rng, dtype=np.float32).tocsr()
    raw = words @ rng.normal(size=(60, max(classes, 1)))
    if classes:
        label = np.eye(classes)[[rng.choice(classes, p=row) for row in softmax(raw, axis=1)]]
    else:
        label = rng.poisson(np.exp(raw / 2)).astype(float)
    loss = divergence(loss_named(loss), classes)
    labeling = Labeling.single(np.full(ROWS, 1 / ROWS), label, loss)
    offset = np.repeat(loss.link.raw(label.mean(axis=0)[None]), ROWS, axis=0)
    return Design(np.ones((ROWS, 1), dtype=np.float32), words, offset), labeling


@pytest.mark.parametrize(("loss", "classes"), [("square", 0), ("poisson", 0), ("log", 3)])
def test_each_fold_solves_its_ridge_without_its_own_rows(loss, classes, monkeypatch):
    monkeypatch.setattr(wide, "SOLVED", 1e-10)
    monkeypatch.setattr(wide, "MOST_PASSES", 300)
    (design, labeling), fold = drawn(loss, classes), np.arange(ROWS) % FOLDS
    path = wide._Path(Design(design.dense, design.leaves), design.offset, labeling, fold, FOLDS)
    path._solve(penalty := 0.01)
    # The sum of the kept rows' losses has this many times half the squared length added.
    ridge, kept = penalty * path.curvature * ROWS, fold != 1
    peer = {
        "square": Ridge(ridge / 2),
        "poisson": PoissonRegressor(alpha=ridge / 2 / kept.sum(), tol=1e-9),
        "log": LogisticRegression(C=1 / ridge, tol=1e-9),
    }[loss]
    label = labeling.label[kept, 0]
    peer.fit(design.leaves[kept].toarray(), label.argmax(axis=1) if classes else label[:, 0])
    assert path.coefficients[1:, :, 1].T == pytest.approx(np.atleast_2d(peer.coef_), abs=3e-3)


def test_labels_that_are_noise_leave_almost_nothing():
    (design, labeling), fold = drawn("square", 0), np.arange(ROWS) % FOLDS
    noise = labeling.take(np.random.default_rng(1).permutation(ROWS))
    models = [wide.cross_fit(design, each, fold).mean(axis=2) for each in (noise, labeling)]
    spreads = [design.times(model).std() for model in models]
    assert spreads[0] < 0.25 * spreads[1]


def test_few_rows_of_many_classes_have_the_same_ridge_within_their_span(monkeypatch):
    monkeypatch.setattr(wide, "CLOSELY_SOLVED", 1e-9)
    monkeypatch.setattr(wide, "MOST_PASSES", 300)
    (design, labeling), fold = drawn("log", 14), np.arange(50) % FOLDS
    design, labeling, ridges = design.take(slice(50)), labeling.take(slice(50)), []

    def solve(turned):
        path = wide._Path(turned, design.offset, labeling, fold, FOLDS)
        path._solve(penalty := 0.05)
        ridges.append(penalty * path.curvature * ROWS)
        return path.coefficients

    found, kept = wide._within_span(Design(design.dense, design.leaves), solve), fold != 1
    # A class that these rows lack gets a copy of each, of next to no weight.
    rows, label = design.leaves[kept].toarray(), labeling.label[kept, 0]
    peer = LogisticRegression(C=1 / ridges[0], tol=1e-9, max_iter=5000)
    peer.fit(np.repeat(rows, 14, axis=0), np.tile(np.arange(14), len(rows)), label.ravel() + 1e-9)
    assert found[1:, :, 1].T == pytest.approx(peer.coef_, abs=0.02)


def test_a_teachers_logits_are_fitted_by_least_squares(monkeypatch):
    monkeypatch.setattr(wide, "CLOSELY_SOLVED", 1e-10)
    monkeypatch.setattr(wide, "LOGIT_PASSES", 100)
    (design, hard), fold = drawn("log", 14), np.arange(ROWS) % FOLDS
    logits = np.random.default_rng(1).normal(size=(ROWS, 14))
    soft = Labeling.single(hard.mass[:, 0], softmax(logits, axis=1), hard.losses[0])
    path = wide._LogitPath(Design(design.dense, design.leaves), design.offset, soft, fold, FOLDS)
    path._solve(penalty := 0.01)
    centered, kept = logits - logits.mean(axis=1, keepdims=True), fold != 1
    peer = Ridge(penalty * ROWS).fit(design.leaves[kept].toarray(), centered[kept])
    assert path.coefficients[1:, :, 1].T == pytest.approx(peer.coef_, abs=1e-3)
