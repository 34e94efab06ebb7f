"""The knee of a front: past it, a small gain on one objective costs much on another."""

import numpy as np

from mol_core.front.scalarizers import Scales


def knee(risks: np.ndarray, corners: np.ndarray) -> int:
    """The row of (M, K) `risks` that lies furthest below the plane through the (K, K) corners."""
    scales = Scales.of_corners(corners)
    normal = np.linalg.lstsq(scales.apply(corners, "range"), np.ones(len(corners)), rcond=1e-6)[0]
    # Objectives that hardly conflict can tilt the plane so that it would reward a higher risk.
    slopes = normal if (normal > 0).all() else np.ones(len(corners))
    return int(np.argmin(scales.apply(risks, "range") @ slopes))
