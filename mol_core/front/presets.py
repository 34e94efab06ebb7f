"""The choices that every cache holds."""

import numpy as np

from mol_core.front.scalarizers import Scalarizer, Scale, Scales

BALANCED = "Balanced"
POOLED = "Pooled"
#: The model that a study builds on. No scalarizer picks it.
UNTOUCHED = "Untouched"


def subject(objectives: int) -> str:
    """What to call Balanced within a sentence. One objective has nothing to balance."""
    return BALANCED if objectives > 1 else "the model"


def presets(scales: Scales, default_scale: Scale, shares: np.ndarray) -> dict[str, Scalarizer]:
    """`shares` (K,) is each objective's share of the rows."""
    equal = np.full(len(shares), 1 / len(shares))
    return {
        BALANCED: Scalarizer("sum", equal, default_scale, scales),
        "Average": Scalarizer("sum", equal, "raw", scales),
        "Worst case": Scalarizer("max", equal, "raw", scales),
        "Least regret": Scalarizer("max", equal, "excess", scales),
        POOLED: Scalarizer("sum", shares, "raw", scales),
    }
