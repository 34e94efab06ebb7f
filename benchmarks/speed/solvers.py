"""Solving 101 trade-offs on simulated pseudo-labels, against a loop of scikit-learn fits.

python -m benchmarks.speed.solvers [CASE]...
"""

import argparse
import time
from functools import partial
from unittest import mock

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from mol_core.learning.features.design import Design
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import chunks_of, moments_of
from mol_core.learning.models.iterative_tuning import IterativeTuner
from mol_core.learning.solvers.batched_loss import BatchedLoss
from mol_core.learning.solvers.iterative import IterativeSolver
from mol_core.learning.solvers.quadratic import QuadraticSolver
from mol_core.learning.workers import open_workers
from mol_core.problem.divergences import divergence
from mol_core.problem.links import per_class
from mol_core.problem.losses import Log, Square

ROWS, FEATURES, MODELS, PENALTY = 60_000, 256, 101, 1e-4
# Seconds after which the peer is stopped, if it has five classes and would take many minutes.
PATIENCE = 80
# Objectives, classes (0 for square loss), and whether labels are classes and not probabilities.
CASES = {
    "square": (2, 0),
    "log": (2, 2),
    "square, 3 objectives": (3, 0),
    "log, 3 objectives": (3, 2),
    "log, 5 classes": (2, 5),
    "log, hard labels": (2, 2, True),
}


def simulated(count, classes, hard=False):
    """Groups with correlated, shifted features and a truth of their own, which is not linear."""
    rng = np.random.default_rng(0)
    outputs, group = classes if classes > 2 else 1, np.arange(ROWS) % count
    mixing = rng.normal(size=(FEATURES, FEATURES)) / np.sqrt(np.arange(1, FEATURES + 1))[:, None]
    x = (
        rng.normal(size=(ROWS, FEATURES)) + 0.2 * rng.normal(size=(count, FEATURES))[group]
    ) @ mixing
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    slopes = rng.normal(size=(count, FEATURES, outputs)) / np.sqrt(FEATURES)
    raw = np.stack([1.5 * x @ own + np.sin(2 * x[:, :outputs]) for own in slopes], axis=1)
    loss = divergence(Log() if classes else Square(), classes)
    label = np.stack([loss.link.mean(raw[:, k]) for k in range(count)], axis=1)
    if hard:
        label = 1.0 * (rng.random(label.shape) < label)
    amounts = np.eye(count)[group]
    return x, group, Labeling.normalized(amounts, label, np.zeros(count), (loss,) * count)


def path(count):
    """Weights in an order that suits warm starts: each is next to the one before."""
    if count == 2:
        return np.linspace([0.01, 0.99], [0.99, 0.01], MODELS)
    grid = [(a, b, 13 - a - b) for a in range(14) for b in range(14 - a)[:: 1 - 2 * (a % 2)]]
    return (0.01 + 0.97 * np.array(grid) / 13)[:MODELS]


def ours(x, labeling, weights):
    """From the same arrays as the peer's to coefficients, as a fold solves them."""
    features = FeatureMap(FEATURES)
    with open_workers(None) as workers:
        if labeling.quadratic:
            moments = moments_of(features, x, labeling, 0.0, workers.map)
            return QuadraticSolver(moments, labeling.floor, PENALTY).fit(weights)
        chunks = chunks_of(features, x, labeling, workers.map)
        # A study gets its rough first model from tuning the penalty; here two chunks give it.
        tuner = IterativeTuner([chunks[:1], chunks[1:2]], labeling, weights.mean(axis=0)[None])
        central = tuner.trials(np.arange(features.width), 1)(PENALTY).central
        passes = BatchedLoss(chunks, workers.map)
        return IterativeSolver(passes, labeling.floor, PENALTY, central).fit(weights)


def ridge_loop(x, group, labeling, weights):
    label, mass = labeling.label[np.arange(ROWS), group, 0], labeling.mass
    fits = (Ridge(PENALTY, solver="cholesky").fit(x, label, mass @ row) for row in weights)
    return np.array([np.r_[fit.intercept_, fit.coef_][:, None] for fit in fits])


def logistic_loop(x, group, labeling, weights, solver):
    """Soft labels are a copy of each row per class, weighted by its probability."""
    chances = per_class(labeling.label[np.arange(ROWS), group])
    start, (rows, label) = time.perf_counter(), np.nonzero(chances)
    copies = x[rows].astype(np.float32)
    fit, models = LogisticRegression(C=0.5 / PENALTY, solver=solver, warm_start=True), []
    for row in weights:
        fit.fit(copies, label, (labeling.mass @ row)[rows] * chances[rows, label])
        models.append(np.vstack([fit.intercept_, fit.coef_.T]))
        if chances.shape[1] > 2 and time.perf_counter() - start > PATIENCE:
            break
    return np.array(models)


def values(x, labeling, weights, models):
    raw = FeatureMap(FEATURES).predict(models, x)
    risks = labeling.distances(raw) + PENALTY * (models[:, 1:] ** 2).sum(axis=(1, 2))[:, None]
    return (risks * weights).sum(axis=1)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def bare_products(x, labeling, weights):
    """The time of the matrix products that `ours` needs, and of nothing else."""
    if labeling.quadratic:
        return min(timed(np.matmul, x.T, x)[1] for _ in range(3))
    with (
        mock.patch.object(
            BatchedLoss, "gradients", autospec=True, side_effect=BatchedLoss.gradients
        ) as calls,
        mock.patch.object(Design, "gram", autospec=True, side_effect=Design.gram) as grams,
    ):
        ours(x, labeling, weights)
    single = x.astype(np.float32)
    passes = [call.args for call in calls.call_args_list]
    widths = [args[2][:, 0].size for args in passes if len(args[0].chunks) > 1]
    hessians = sum(np.count_nonzero(call.args[1]) for call in grams.call_args_list) // ROWS

    def products():
        for _ in range(hessians):
            single.T @ single
        for width in widths:
            (single @ np.ones((FEATURES, width), np.float32)).T @ single

    return min(timed(products)[1] for _ in range(3))


def best_peer(x, group, labeling, weights):
    """For log loss, the solver that is quicker on the first few weights."""
    if labeling.quadratic:
        return "cholesky", ridge_loop
    solvers = ("lbfgs", "newton-cholesky") if labeling.label.shape[2] == 1 else ("lbfgs",)
    loops = {name: partial(logistic_loop, solver=name) for name in solvers}
    if len(loops) == 1:
        return solvers[0], loops[solvers[0]]
    best = min(loops, key=lambda name: timed(loops[name], x, group, labeling, weights[:5])[1])
    return best, loops[best]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    print("case | ours s | peer s | speed-up | BLAS s | over BLAS | worst value against the peer's")
    for name in parser.parse_args().cases:
        x, group, labeling = simulated(*CASES[name])
        weights = path(CASES[name][0])
        runs = [timed(ours, x, labeling, weights) for _ in range(3)]
        models, seconds = runs[0][0], np.median([run[1] for run in runs])
        with threadpool_limits(joblib.cpu_count()):
            bare = bare_products(x, labeling, weights)
            solver, peer = best_peer(x, group, labeling, weights)
            theirs, peer_seconds = timed(peer, x, group, labeling, weights)
        weights, models = weights[: len(theirs)], models[: len(theirs)]
        solver += f", {len(theirs)} models"
        gap = values(x, labeling, weights, models) / values(x, labeling, weights, theirs) - 1
        print(
            f"{name} | {seconds:.2f} | {peer_seconds:.1f} ({solver}) | {peer_seconds / seconds:.0f}"
            f" | {bare:.2f} | {seconds / bare:.1f} | {gap.max():+.1e}",
            flush=True,
        )


if __name__ == "__main__":
    main()
