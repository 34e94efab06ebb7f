"""What a new table's labels say of a risk or a rule."""

import numpy as np
from scipy import special

from mol_core.deciding.checking.lines import HOLDS, MAY_FAIL, OPEN, WORSE, Line
from mol_core.deciding.checking.promises import FEWEST_UNITS, Risk
from mol_core.deciding.learn_then_test import BROKEN
from mol_core.measures.intervals import Moments

# The chance that some risk fails by luck, and that one holds by luck.
FALSE_ALARMS, FALSE_PASSES = 0.03, 0.05
# A risk up to so many times the study's is as promised. From the second factor on it is harm.
TOLERATED, HARM = 1.1, 1.5
# Labels that settle nothing still speak against the model if they are halfway to harm: all of them
# together, or those of one objective by more than luck gives this often.
LEANING, SUSPECT = 1.25, 0.1
# Fewer labels speak for no rows but their own.
FEWEST_LABELS = 10


def rule_state(line: Line) -> str:
    """The interval that is shown decides."""
    room = line.side * (np.array([line.value, line.low, line.high]) - line.promised)
    if room[0] >= 0:
        return HOLDS if (room >= 0).all() else OPEN
    return BROKEN if (room < 0).all() else MAY_FAIL


def risk_states(risks: list[tuple[Risk, Moments]]) -> list[str]:
    """Of each objective's risk in the study and in the new table."""
    if not risks:
        return []
    ratios = [new.value / max(old.usual * float(old.moments.value), 1e-300) for old, new in risks]
    leaning = np.average(ratios, weights=[new.units for _, new in risks]) >= LEANING
    states = []
    for (old, new), ratio in zip(risks, ratios, strict=True):
        tolerated = _chance(old.moments, new, max(TOLERATED, old.utmost))
        usual = _chance(old.moments, new, TOLERATED * old.usual)
        harm = _chance(old.moments, new, HARM * old.usual, promised=True)
        enough = new.units > FEWEST_UNITS - 1e-9
        if enough and new.value > 0 and tolerated < FALSE_ALARMS / len(risks):
            states.append(WORSE)
        elif enough and 1 - harm < FALSE_PASSES:
            states.append(HOLDS)
        else:
            # A few large losses leave any test unsure, however high they make the risk.
            high = ratio >= HARM * LEANING and new.units >= FEWEST_LABELS
            suspect = leaning or high or not usual >= SUSPECT / len(risks)
            states.append(MAY_FAIL if suspect and not ratio < LEANING else OPEN)
    return states


def _chance(old: Moments, new: Moments, factor: float, *, promised: bool = False) -> float:
    """That the new mean of losses is so high, if its source's is `factor` times the old one's.

    Sums of losses are nearly gamma, so their ratio is nearly F. A sample that has missed the tail
    looks too even, so both take the larger spread. What was `promised` has no error of its own.
    """
    spreads = [own.variance * own.units / own.value**2 for own in (old, new) if own.value != 0]
    spread = max(spreads, default=1.0)
    if new.value == 0:
        # As if few rows have any loss, which these may have missed.
        return float(1 - np.exp(-new.units / max(spread, 1.0)))
    freedom = 2 * np.array([new.units, 1e9 if promised else old.units]) / max(float(spread), 1e-9)
    return float(special.fdtrc(*freedom, new.value / max(factor * float(old.value), 1e-300)))
