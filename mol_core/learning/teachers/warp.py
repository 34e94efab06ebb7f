"""A square root for a skewed target.

Quantiles pass through any rising function unchanged, which means do not. So the teacher of a side
may learn where the noise is more even, and a few large labels count for less.
"""

from dataclasses import dataclass, replace

import numpy as np

from mol_core.learning.teachers.data import TeacherData
from mol_core.learning.teachers.smooth import own_linear

SKEWED = 0.7
# The root is taken of the distance from the short tail's end, plus this share of its mean.
SHIFT = 0.1
# A root bends what was linear. It is left out if that raises a linear teacher's error this much.
BENT = 1.03


@dataclass(frozen=True)
class Warp:
    """A root from `end` on, in the direction of `unit`'s sign, and a line before it."""

    end: float
    unit: float

    def __call__(self, label: np.ndarray) -> np.ndarray:
        beyond = (label - self.end) / self.unit
        return self.unit * np.minimum(beyond, 2 * np.sqrt(np.maximum(beyond, 0) + 1) - 2)

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        root = warped / self.unit
        return np.asarray(self.end + self.unit * (root + np.maximum(root, 0) ** 2 / 4))


def warp_for(data: TeacherData, rng: np.random.Generator) -> Warp | None:
    label = data.label[:, 0]
    skew = np.mean(((label - label.mean()) / (label.std() or 1)) ** 3)
    if abs(skew) < SKEWED:
        return None
    end = label.min() if skew > 0 else label.max()
    end = 0.0 if 0 <= end * np.sign(skew) < label.std() else float(end)
    warp = Warp(end, SHIFT * float(label.mean() - end))
    plain = own_linear(data, rng).held_out
    rooted = warp.inverse(own_linear(replace(data, label=warp(data.label)), rng).held_out)
    weight = data.weight if data.latest is None else data.weight * data.latest
    before, after = (weight @ np.abs(mean[:, 0] - label) for mean in (plain, rooted))
    return warp if after <= BENT * before else None
