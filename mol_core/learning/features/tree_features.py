"""Grow the trees of the `trees` class.

One ensemble is boosted at equal weights. Then, if objectives have different rows or targets, two
more for each such task: one learns the task's own best model, which the corners need, and one how
that differs from the first. Sides add one for each tail. Each ensemble's sum is a feature, so a
model can mix them, and the leaves of some trees are features of their own.
"""

from dataclasses import replace
from itertools import chain

import numpy as np

from mol_core.learning.features.boosting import (
    Boosted,
    Growth,
    binned,
    bins_for,
    boost,
    rows_per_tree,
)
from mol_core.learning.features.trees import Trees
from mol_core.learning.labeling import Labeling
from mol_core.problem.limits import MANY_CLASSES, POOL_SAMPLE

# Trees and their learning rate: at equal weights, for all tasks' own models and differences, and
# for each tail. Predicting costs time per tree.
SHARED = (300, 0.15)
OWN = (180, 0.25)
DIFFERENCE = (90, 0.25)
TAIL = (60, 0.25)
# The side of every Gram matrix grows with this.
FREE_LEAVES = 384
# Feature scales. Under the shared ridge penalty, leaves shrink much and sums hardly at all.
LEAF_SIZE = 0.25
SUM_SIZE = 10.0


def grow_trees(
    encoded: np.ndarray,
    labeling: Labeling,
    tasks: np.ndarray,
    held: np.ndarray,
    seed: int,
    offset: np.ndarray | None = None,
) -> tuple[Trees | None, np.ndarray]:
    """The trees, if any split helps, and each column's gain. `tasks` (T, K) are weights.

    They learn what the (n, C) `offset` leaves.
    """
    if len(labeling) > 2 * POOL_SAMPLE:
        # Only supervised training has this many rows. It grows trees on a sample drawn by mass.
        chance = np.minimum(POOL_SAMPLE * labeling.mass.mean(axis=1), 1)
        drawn = np.random.default_rng(seed).random(len(chance)) < chance
        labeling = replace(labeling, mass=labeling.mass / chance[:, None]).take(drawn)
        encoded, held = encoded[drawn], held[drawn]
        offset = None if offset is None else offset[drawn]
    labeling, tails = labeling.guides()
    count, outputs = len(labeling), labeling.label.shape[2]
    rows_each = rows_per_tree(count, outputs)
    leaves = int(np.clip(np.sqrt(rows_each) / 3, 6, 40))
    leaf_rows = int(np.clip(count // 200, 3, 10))

    def growth(trees: int, rate: float, among: int = 1) -> Growth:
        rounds = max(trees // (outputs * among), trees // 8)
        return Growth(rounds, rate, leaves, leaf_rows, column_share=0.5)

    equal = np.full(tasks.shape[1], 1 / tasks.shape[1])
    constant = labeling.losses[0].link.raw(labeling.take(~held).mean_label(equal))
    start = np.repeat(constant, count, axis=0) + (0 if offset is None else offset)
    data = binned(encoded, bins_for(rows_each))
    grown = [boost(data, labeling, equal, start, [held], growth(*SHARED), seed)]
    for weights in tasks if len(tasks) > 1 else ():
        own = labeling.mass @ weights > 0
        if data is not None and held[own].any() and not held[own].all():
            rows, part = data.subset(np.flatnonzero(own).tolist()), labeling.take(own)
            for origin, size in ((start, OWN), (grown[0].raw, DIFFERENCE)):
                budget = growth(*size, len(tasks))
                grown.append(boost(rows, part, weights, origin[own], [held[own]], budget, seed))
    for tail in tails:
        flat = np.repeat(tail.take(~held).mean_label(equal), count, axis=0)
        grown.append(boost(data, tail, equal, flat, [held], growth(*TAIL), seed))
    gains = np.sum([each.gains(encoded.shape[1]) * each.unit**2 for each in grown], axis=0)
    # Among many classes a leaf concerns next to none, and would take a coefficient for each.
    free = min(FREE_LEAVES, count // 4) // leaves if outputs <= MANY_CLASSES else 0
    return _collect(grown, outputs, free), gains


def _collect(grown: list[Boosted], outputs: int, free_count: int) -> Trees | None:
    trees, scales, places = [], [], []
    for number, boosted in enumerate(grown):
        for at, tree in enumerate(boosted.trees()):
            if int(tree["num_leaves"]) > 1:
                trees.append(tree)
                scales.append(SUM_SIZE * boosted.unit / grown[0].unit)
                places.append((at // outputs, number * outputs + at % outputs))
    if not trees:
        return None
    step, ensemble = np.transpose(places)
    # Neighboring rounds grow much the same tree, so every third comes first.
    urgency = step + 3 * free_count * (step % 3)
    free = np.zeros(len(trees), dtype=bool)
    free[np.argsort(urgency, kind="stable")[: max(free_count, 1)]] = True
    return _joined(trees, scales, np.unique(ensemble, return_inverse=True)[1], free)


def as_arrays(boosted: Boosted) -> Trees:
    """Its sums are `boosted.predict`, which they give several times quicker on many rows."""
    each = [replace(boosted, boosters=(own,)).trees() for own in boosted.boosters]
    output = np.concatenate([np.arange(len(trees)) % boosted.raw.shape[1] for trees in each])
    scales, free = [boosted.unit / len(each)] * len(output), np.zeros(len(output), dtype=bool)
    return _joined(list(chain(*each)), scales, output, free)


def _joined(
    trees: list[dict[str, str]], scales: list[float], ensemble: np.ndarray, free: np.ndarray
) -> Trees:
    """In each tree, the splits come before the leaves."""
    splits = np.array([int(tree["num_leaves"]) - 1 for tree in trees])
    sizes = 2 * splits + 1
    starts, tree_of = np.r_[0, np.cumsum(sizes)], np.arange(len(trees)).repeat(sizes)
    inner = np.arange(starts[-1]) < (starts[:-1] + splits)[tree_of]

    def column(key: str, at: np.ndarray, elsewhere: float) -> np.ndarray:
        cells = np.full(len(at), float(elsewhere))
        cells[at] = " ".join(tree[key] for tree in trees).split()
        return cells

    # Leaf i is written as -1 - i.
    children = np.array([column(key, inner, -1) for key in ("left_child", "right_child")])
    np.subtract(splits[tree_of] - 1, children, out=children, where=inner & (children < 0))
    return Trees(
        starts=starts,
        feature=column("split_feature", inner, -2).astype(np.int32),
        threshold=column("threshold", inner, -2),
        left=children[0].astype(np.int32),
        right=children[1].astype(np.int32),
        value=column("leaf_value", ~inner, 0) * np.take(scales, tree_of),
        ensemble=ensemble,
        free=free,
        leaf_size=np.array(LEAF_SIZE),
    )
