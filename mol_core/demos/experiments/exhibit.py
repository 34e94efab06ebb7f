"""What an experiment is asked for, and what it hands back."""

from dataclasses import dataclass

import pandas as pd

from mol_core.plots.charts import Chart

# Each repeat has a seed of its own, and those must stay within the range that a recipe accepts.
MAX_SEED = 1_000_000
# A method has the same color in every figure.
PSEUDO_LABELING, SUPERVISED = "Pseudo-labeling", "Supervised"
METHODS = {PSEUDO_LABELING: "pseudo-label", SUPERVISED: "supervised"}
HUES = {PSEUDO_LABELING: 0, SUPERVISED: 1}


@dataclass(frozen=True)
class Scope:
    """`full` is the size that `paretoscope reproduce` runs; otherwise it takes seconds."""

    seed: int = 0
    full: bool = False

    def seeds(self, *, small: int, full: int) -> range:
        """One per repeat. Two scopes with different seeds share none."""
        return range(self.seed * full, self.seed * full + (full if self.full else small))


@dataclass(frozen=True, eq=False)
class Exhibit:
    """`setting` says what was done, with its constants, and `finding` what came out of it."""

    setting: str
    finding: str
    table: pd.DataFrame
    chart: Chart
