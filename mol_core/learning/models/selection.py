"""The built-in joint classes: fit a feature map and a penalty to one labeling of the pool."""

import numpy as np

from mol_core.learning.features.blocks import (
    fit_kernel,
    fit_polynomial,
    fit_splines,
    relevance_from,
    sample_rows,
)
from mol_core.learning.features.feature_map import FeatureMap
from mol_core.learning.features.tree_features import grow_trees
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.builtin import BuiltIn, moments_of, pieces_of
from mol_core.learning.models.iterative_tuning import IterativeTuner
from mol_core.learning.models.tuning import HANDS, WEAK_PULL, QuadraticTuner, Trial, Tuner, tune
from mol_core.learning.solvers.solver import Solver
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.splits import deal

# The blocks that each class adds to the encoded columns, from the simplest class on.
CLASSES = {
    "linear": (),
    "polynomial": ("polynomial",),
    "smooth": ("splines", "kernel"),
    "trees": ("kernel", "trees"),
}
# Below this many rows one hand is too few to tune on, so each is held out in turn.
SMALL_POOL = 1000
# The same for true labels, which hold the noise.
SMALL_NOISY_POOL = 4000
# Where the search for a penalty starts on true labels, as the pull of so many rows. Trees have
# fitted the noise already, and need a pull of several times all rows.
NOISY_PULL = 48.0
NOISY_TREE_PULL = 8.0
# Trees learn from four hands and stop on the fifth, which takes about this many rows.
ROWS_FOR_TREES = 300
LANDMARKS = 192
KERNEL_SHARPNESS = 0.4
KERNEL_SIZE = 3.0
# A richer class must lower the held-out risk by this share.
WORTH_IT = 0.002


def task_weights(problem: Problem) -> np.ndarray:
    """(T, K) weights that are equal on one task's objectives and 0 on the others."""
    member = problem.task_of == np.arange(len(problem.tasks))[:, None]
    return np.asarray(member / member.sum(axis=1, keepdims=True))


def fit_class(
    problem: Problem,
    encoded: np.ndarray,
    labeling: Labeling,
    recipe: Recipe,
    *,
    noisy: bool,
) -> tuple[BuiltIn, Solver]:
    """`encoded` has the labeling's rows. `noisy` says that its labels are the true ones."""
    rng = np.random.default_rng(recipe.seed)
    tasks = task_weights(problem)
    # Halfway to each task's own corner: a class must serve the whole front, not only its middle.
    probes = (tasks + 1 / tasks.shape[1]) / 2
    stratum = (labeling.mass @ tasks.T > 0) @ 2 ** np.arange(len(tasks))
    hand = deal(problem.rows.unit[labeling.rows], stratum, HANDS, rng)
    small = len(labeling) < (SMALL_NOISY_POOL if noisy else SMALL_POOL)
    if not small:
        hand = np.minimum(hand, 1)

    names = [recipe.model]
    if recipe.model == "auto":
        names = ["linear", "smooth", "trees"][: 2 + (len(labeling) >= ROWS_FOR_TREES)]
    blocks = {block for name in names for block in CLASSES[name]}
    features = _fit_blocks(blocks, encoded, labeling, tasks, hand == 0, recipe.degree, rng)
    tuner = _tuner(features, encoded, labeling, hand, probes)

    rows, hands = len(labeling), int(hand.max()) + 1 if small else 1
    noise = float(probes.mean(axis=0) @ labeling.floor) / HANDS
    best: tuple[str, Trial] | None = None
    for name in reversed(names):
        # The trees have seen every hand but the first.
        tried = 1 if name == "trees" else hands
        shared = tried if best is None else len(best[1].losses)
        rival = np.inf if best is None else (best[1].losses.mean() + noise) / (1 - WORTH_IT)
        columns = features.only(CLASSES[name])[1]
        hope = rival if shared == tried else np.inf
        pull = WEAK_PULL
        if noisy:
            pull = NOISY_TREE_PULL * rows if name == "trees" else NOISY_PULL
        trial = tune(tuner, columns, hands=tried, rows=rows, pull=pull, noise=noise, rival=hope)
        if best is None or trial.losses[:shared].mean() + noise <= rival:
            best = name, trial
    assert best is not None
    name, trial = best
    chosen, columns = features.only(CLASSES[name])
    return BuiltIn(name, chosen, trial.penalty), tuner.solver(columns, trial)


def _fit_blocks(
    blocks: set[str],
    encoded: np.ndarray,
    labeling: Labeling,
    tasks: np.ndarray,
    held: np.ndarray,
    degree: int | None,
    rng: np.random.Generator,
) -> FeatureMap:
    trees, gains = None, np.zeros(encoded.shape[1])
    if "trees" in blocks:
        trees, gains = grow_trees(encoded, labeling, tasks, held, int(rng.integers(2**31)))
    relevance, kernel = relevance_from(gains), None
    if "kernel" in blocks:
        landmarks = sample_rows(encoded, LANDMARKS, rng)
        kernel = fit_kernel(landmarks, relevance, sharpness=KERNEL_SHARPNESS, size=KERNEL_SIZE)
    return FeatureMap(
        encoded.shape[1],
        fit_polynomial(encoded, degree, rng) if "polynomial" in blocks else None,
        fit_splines(encoded, relevance, rng) if "splines" in blocks else None,
        kernel,
        trees,
    )


def _tuner(
    features: FeatureMap,
    encoded: np.ndarray,
    labeling: Labeling,
    hand: np.ndarray,
    probes: np.ndarray,
) -> Tuner:
    hands = [(encoded[hand == h], labeling.take(hand == h)) for h in range(hand.max() + 1)]
    if labeling.quadratic:
        center = float(labeling.mean_label(probes.mean(axis=0))[0, 0])
        moments = [moments_of(features, *each, center) for each in hands]
        return QuadraticTuner(moments, labeling.floor, probes)
    return IterativeTuner([pieces_of(features, *each) for each in hands], labeling, probes)
