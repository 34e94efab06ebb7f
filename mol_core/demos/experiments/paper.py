"""The two experiments of arXiv 2508.17152, in their shape; the constants are this project's."""

import numpy as np
import pandas as pd

from mol_core.demos.experiments.exhibit import HUES, PSEUDO_LABELING, SUPERVISED, Exhibit, Scope
from mol_core.demos.experiments.training import Trained, two_way
from mol_core.demos.experiments.world import World
from mol_core.plots.charts import Chart, Series

A, B, NOISE = 1.0, 0.0, 0.1
LINE_ROWS = (5, 100)
PLANE_ROWS = (25, 300)
DEGREE = 5
# The steepness of the plane's log odds, and how far its densities swing.
STEEP, SWING = 3.0, 0.9


def _line_density(x: np.ndarray) -> np.ndarray:
    """A world spans [-1, 1], and the experiment [0, 1]."""
    return np.asarray(1 + 0.7 * np.sin(20 * (x + 1) / 2) * [1, -1])


def _plane_density(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 + SWING * np.tanh(3 * x[:, [0]]) * [-1, 1])


LINE = World(2, 1, "square", _line_density, lambda x: np.tile([A, B], (len(x), 1)), NOISE)
PLANE = World(2, 2, "log", _plane_density, lambda x: STEEP * (x[:, [1]] + x[:, [0]] * [1, -1]))


def line_optimum(points: np.ndarray) -> np.ndarray:
    """(n,) the best prediction at equal weights."""
    density = LINE.density(points)
    return np.asarray(density @ [A, B] / density.sum(axis=1))


def regression(scope: Scope) -> Exhibit:
    points, seeds = np.linspace(-1, 1, 201)[:, None], scope.seeds(small=5, full=40)
    x, optimum = (points[:, 0] + 1) / 2, line_optimum(points)
    table = pd.DataFrame({"x": x, "optimum": optimum})
    series, explained = [Series("Best compromise", x, optimum, "dashed")], {}
    for method, hue in HUES.items():
        curves = np.array(
            [_on_line(method, seed).predict(LINE.frame(points))[:, 0, 0] for seed in seeds]
        )
        explained[method] = np.median(1 - ((curves - optimum) ** 2).mean(axis=1) / optimum.var())
        table[method] = curves[0]
        series.append(Series(method, x, curves[0], "line", hue))
    labeled = LINE.table(LINE_ROWS[0], 0, seeds[0])
    series.append(Series("Labels", (labeled["x1"] + 1) / 2, labeled["y"], "dots"))
    return Exhibit(
        f"Group A's truth is the constant {A:g} and group B's is {B:g}, with noise of {NOISE}. "
        "Their densities are 1 ± 0.7 sin(20x), so the best compromise leans to whichever group is "
        f"more common at x. Each has {LINE_ROWS[0]} labeled and {LINE_ROWS[1]} unlabeled rows. "
        "Teachers are linear, and the joint class is the smooth one. The first repeat is drawn.",
        f"Pseudo-labeling {_explaining(explained[PSEUDO_LABELING])}, and supervised training "
        f"{_explaining(explained[SUPERVISED])} (medians of {len(seeds)} repeats).",
        table,
        Chart("x", "Prediction at equal weights", series),
    )


def boundaries(scope: Scope) -> Exhibit:
    weights, seed, side = two_way(5), _plane_seeds(scope)[0], np.linspace(-1, 1, 41)
    grid = PLANE.frame(np.stack(np.meshgrid(side, side), axis=2).reshape(-1, 2))
    raw = _on_plane(PSEUDO_LABELING, seed, weights).predict(grid)[:, 0]
    names = [f"Weight {weight:.0%} on A" for weight in weights[:, 0]]
    series = tuple(
        Series(name, side, side, "line", hue, z=odds.reshape(len(side), -1))
        for name, hue, odds in zip(names, (0, 4, 2, 1, 5), raw.T, strict=True)
    )
    moved = ((raw[:, 0] > 0) != (raw[:, -1] > 0)).mean()
    return Exhibit(
        f"Group A lives mostly on the left and has the log odds {STEEP:g}(x2 + x1); group B lives "
        f"on the right and has {STEEP:g}(x2 - x1). Each has {PLANE_ROWS[0]} labeled and "
        f"{PLANE_ROWS[1]} unlabeled rows. Teachers are linear, and the joint class is a polynomial "
        f"of degree {DEGREE}. The lines are pseudo-labeling's decision boundaries.",
        f"From one corner to the other, the decision changes on {moved:.0%} of the square.",
        grid.join(pd.DataFrame(raw, columns=names)),
        Chart("x1", "x2", series),
    )


def fronts(scope: Scope) -> Exhibit:
    weights, seeds = two_way(21), _plane_seeds(scope)
    risks = {
        method: np.array(
            [PLANE.excess(_on_plane(method, s, weights).predict(PLANE.everywhere)) for s in seeds]
        )
        for method in HUES
    }
    best = PLANE.excess(PLANE.best_polynomials(DEGREE, weights))
    means = {method: each.mean(axis=0) for method, each in risks.items()} | {"Best possible": best}
    pseudo, supervised = (((risks[m] - best) * weights).sum(axis=2).mean(axis=1) for m in HUES)
    table = pd.concat(
        [
            pd.DataFrame(mean, columns=["A", "B"]).assign(weight_on_A=weights[:, 0], method=name)
            for name, mean in means.items()
        ],
        ignore_index=True,
    )
    series = tuple(
        Series(name, mean[:, 0], mean[:, 1], "marked" if name in HUES else "dashed", HUES.get(name))
        for name, mean in means.items()
    )
    return Exhibit(
        f"The same groups. Each front is the mean over {len(seeds)} repeats of the true log loss, "
        "less the noise. Nearer to the lower left is better.",
        f"In the plane, the mean excess risk along the front is {pseudo.mean():.3f} for "
        f"pseudo-labeling and {supervised.mean():.3f} for supervised training. Pseudo-labeling is "
        f"ahead in {(pseudo < supervised).sum()} of {len(seeds)} repeats.",
        table,
        Chart("Risk for A, less the noise", "Risk for B, less the noise", series),
    )


def _plane_seeds(scope: Scope) -> range:
    return scope.seeds(small=10, full=10)


def _on_line(method: str, seed: int) -> Trained:
    return LINE.train(LINE_ROWS, np.full((1, 2), 0.5), method, seed, model="smooth")


def _on_plane(method: str, seed: int, weights: np.ndarray) -> Trained:
    return PLANE.train(PLANE_ROWS, weights, method, seed, model="polynomial", degree=DEGREE)


def _explaining(share: float) -> str:
    if share < 0.005:
        return "does no better than a constant"
    return f"explains {share:.0%} of the best compromise's variance"
