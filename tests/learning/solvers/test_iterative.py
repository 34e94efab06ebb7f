import numpy as np
from sklearn.datasets import load_breast_cancer

from mol_core import learn
from mol_core.learning.solvers.iterative import IterativeSolver


def test_a_folds_models_are_near_their_optima_under_a_very_weak_penalty(monkeypatch):
    fit, excess = IterativeSolver.fit, []

    def checked(solver, weights):
        models = fit(solver, weights)
        if solver.penalty < 1e-8:
            fresh = IterativeSolver(solver.loss, solver.floor, solver.penalty, solver.central)
            optimal = fresh.solve(weights)
            assert optimal.slack.max() < 1e-9
            penalties = solver.penalty * (models[:, 1:] ** 2).sum(axis=(1, 2))
            risks = solver.floor + solver.loss.distances(models) + penalties[:, None]
            excess.extend(np.vecdot(weights, risks) / np.vecdot(weights, optimal.risks) - 1)
        return models

    monkeypatch.setattr(IterativeSolver, "fit", checked)
    table = load_breast_cancer(as_frame=True).frame
    table["target"] = table["target"].map({0: "m", 1: "b"})
    learn(table, target="target", per_class=True, progress=False, jobs=1)
    assert len(excess) > 100
    assert max(excess) < 2e-3
