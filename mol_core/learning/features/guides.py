"""What trees and the scores of free text are fitted to, where objectives are sides.

Their part is to give the solver good features, and square loss does that at a fraction of the cost.
"""

from dataclasses import replace

import numpy as np

from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Square

# The levels whose quantiles are averaged.
MIDDLE = (0.25, 0.75)
TAILS = ((0.03, 0.2), (0.8, 0.97))


def guides(labeling: Labeling) -> tuple[Labeling, list[Labeling]]:
    """The middle of each distribution, and how far each tail is from it, if the tails vary."""
    if not (sides := labeling.sides):
        return labeling, []
    known, own = sides.distributions, sides.index >= 0
    squares = (divergence(Square()),) * len(labeling.losses)
    plain = replace(labeling, losses=squares, sides=None)

    def toward(values: np.ndarray, others: np.ndarray | float) -> Labeling:
        label = np.where(own, values[sides.index], others)[..., None]
        return replace(plain, label=label)

    middle = known.between(*MIDDLE)
    tails = [toward(known.between(*it) - middle, 0.0) for it in TAILS] if sides.taught else []
    return toward(middle, labeling.label[..., 0]), tails
