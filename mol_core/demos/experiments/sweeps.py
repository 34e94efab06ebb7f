"""The worst excess risk of both methods, as one part of a setting varies."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mol_core.demos.experiments.epsilon import Setting, epsilon
from mol_core.demos.experiments.exhibit import HUES, METHODS, Exhibit, Scope
from mol_core.plots.charts import Chart, Series

QUANTILE = 0.9


def repeats(scope: Scope) -> range:
    return scope.seeds(small=6, full=40)


def sweep(
    scope: Scope, varied: str, settings: Mapping[int, Setting], methods: Iterable[str] = METHODS
) -> pd.DataFrame:
    """A row per method and setting. `epsilon` covers sums and maxima; `epsilon_sums` only sums."""
    rows, seeds = [], repeats(scope)
    for method in methods:
        for value, setting in settings.items():
            sums, both = np.array([epsilon(setting, method, seed) for seed in seeds]).T
            quantiles = np.quantile(both, [QUANTILE, 0.5, 1])
            rows.append((method, value, *quantiles, np.quantile(sums, QUANTILE)))
    return pd.DataFrame(
        rows, columns=["method", varied, "epsilon", "median", "worst", "epsilon_sums"]
    )


def curve(table: pd.DataFrame, method: str, column: str = "epsilon") -> pd.Series:
    """One method's values, by what was varied."""
    return table[table["method"] == method].set_index(table.columns[1])[column]


def labels_to_reach(errors: pd.Series, target: float) -> float:
    """Where a curve by labels first comes down to `target`, on log axes; infinite if never."""
    reached = np.flatnonzero(errors <= target)
    if not len(reached):
        return np.inf
    around = errors.iloc[max(reached[0] - 1, 0) : reached[0] + 1][::-1]
    return float(np.exp(np.interp(np.log(target), np.log(around), np.log(around.index))))


def sweep_exhibit(setting: str, finding: str, table: pd.DataFrame, x_title: str) -> Exhibit:
    series = []
    for method, hue in HUES.items():
        both, low, high, sums = (curve(table, method, name) for name in table.columns[2:6])
        series += [
            Series(method, both.index, both, "marked", hue, low, high),
            Series(f"{method}, sums only", sums.index, sums, "dashed", hue),
        ]
    ticks = tuple(sorted(set(table.iloc[:, 1])))
    chart = Chart(x_title, "Worst excess risk, ε", series, log="xy", ticks=ticks)
    return Exhibit(setting, finding, table, chart)
