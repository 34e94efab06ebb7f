"""Join the labels that a sheet asked for with the others.

Each kind is weighted to the pool on its own. Within a cell they then count by their effective
numbers, and the cell gets its share of the pool.
"""

from dataclasses import replace

import numpy as np

from mol_core.errors import Message
from mol_core.problem.weighting.explanations import Reweighting


def joined(
    kinds: list[tuple[Reweighting, np.ndarray]], cell: np.ndarray, pool: np.ndarray
) -> Reweighting:
    """From each kind's finding and (n,) labels, the others' first; and the (n,) cells and pool."""
    (own, _), (asked, of_sheets) = kinds
    weight, mass = np.zeros(len(cell)), np.bincount(cell, pool)
    for found, labels in kinds:
        sums, squares = (np.bincount(cell, labels * found.weight**power) for power in (1, 2))
        weight += labels * found.weight * (sums / np.maximum(squares, 1e-300))[cell]
    weight *= (np.maximum(mass, 1) / np.maximum(np.bincount(cell, weight), 1e-9))[cell]
    note = Message(
        f"{of_sheets.sum():,} labels were asked for by a sheet, at random within groups. Every "
        "measured number weights them to the pool."
    )
    return replace(
        own,
        # Rounding must not make equal weights look uneven.
        weight=np.where(weight > 0, weight / weight[weight > 0].mean(), 1.0).round(12),
        shifts=np.vstack([found.shifts * labels for found, labels in kinds]),
        by_class=own.by_class or asked.by_class,
        notes=[*own.notes, *asked.notes, note],
        doubts=asked.doubts,
    )
