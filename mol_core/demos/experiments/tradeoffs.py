"""Dominance, scalarizers and the joint class, on two objectives of the driving demo."""

from typing import Any

import numpy as np
import pandas as pd

from mol_core.demos.experiments.exhibit import Exhibit, Scope
from mol_core.demos.experiments.training import Trained, train, two_way
from mol_core.demos.simulated import driving, driving_situations, driving_truth
from mol_core.front.scalarizers import Scalarizer, Scales, undominated
from mol_core.plots.charts import Chart, Series, Style
from mol_core.problem.objectives import Objective

NAMES = ["safety", "efficiency"]
AXES = ("Risk for safety, (km/h)²", "Risk for efficiency, (km/h)²")
ROWS = 2500
FRESH_ROWS = 5000
FEW_LABELS = 8
WEIGHTS = np.array([0.7, 0.3])
# A road is wet above this much rain, and an objective counts its own weather so many times.
WET = 0.25
EMPHASIS = 10
# So near to 0 that a corner is the best model for one objective alone.
LEAST_WEIGHT = 1e-4
QUADRATIC: dict[str, Any] = {"model": "polynomial", "degree": 2}


def front(scope: Scope) -> Exhibit:
    fresh, options = _fresh(scope), {"target": NAMES, "ignore": "comfort", "seed": scope.seed}
    good = train(driving(seed=scope.seed), two_way(61), **options, **QUADRATIC, teacher="linear")
    options |= {"model": "linear", "method": "supervised"}
    seeds = scope.seeds(small=6, full=12)
    hasty = [train(driving(FEW_LABELS, seed=seed), two_way(5), **options) for seed in seeds]
    risks = np.vstack([_true_risks(trained, fresh) for trained in (good, *hasty)])
    optimal = undominated(risks)
    scales = Scales.of_corners(risks[[0, 60]])
    total, worst = (Scalarizer(rule, WEIGHTS, "raw", scales) for rule in ("sum", "max"))
    by_sum, by_max = risks[total.best(risks)], risks[worst.best(risks)]
    line, corner = total.score(risks).min() / WEIGHTS, worst.score(risks).min() / WEIGHTS
    series = (
        _drawn("Pareto-optimal", risks[optimal], "dots", 0),
        _drawn("Dominated", risks[~optimal], "dots"),
        Series("Same weighted sum", [0, line[0]], [line[1], 0], "line", 1),
        _drawn("Best for the sum", by_sum[None], "ring", 1),
        _drawn("Same weighted maximum", corner * [[0, 1], [1, 1], [1, 0]], "line", 2),
        _drawn("Best for the maximum", by_max[None], "ring", 2),
    )
    return Exhibit(
        "Each point is a model that picks a speed, placed by its squared distance from the safest "
        "and from the most efficient speed. A model is dominated if another is better on both. "
        f"With weights {WEIGHTS[0]} and {WEIGHTS[1]}, a weighted sum pushes a straight line up to "
        "the front, and a weighted maximum pushes a corner.",
        f"{optimal.sum()} of {len(risks)} models are Pareto-optimal. The sum picks the risks "
        f"{by_sum[0]:.0f} and {by_sum[1]:.0f}; the maximum picks {by_max[0]:.0f} and "
        f"{by_max[1]:.0f}.",
        pd.DataFrame(risks, columns=NAMES).assign(pareto_optimal=optimal),
        Chart(*AXES, series),
    )


def richer_class(scope: Scope) -> Exhibit:
    table, fresh = driving(ROWS, ROWS, scope.seed), _fresh(scope)
    counts = [f"{name}_counts" for name in NAMES]
    table[counts] = _emphasis(table)
    objectives = [
        Objective(name, target=name, row_weights=column)
        for name, column in zip(NAMES, counts, strict=True)
    ]
    options = {"objectives": objectives, "ignore": "comfort", "method": "supervised"}
    weights = two_way(41, LEAST_WEIGHT)
    simple, rich = (
        _true_risks(
            train(table, weights, **options, **joint, seed=scope.seed), fresh, _emphasis(fresh)
        )
        for joint in (QUADRATIC, {"model": "trees"})
    )
    fronts = [
        pd.DataFrame(risks, columns=NAMES).assign(weight_on_safety=weights[:, 0], joint_class=name)
        for name, risks in (("quadratic", simple), ("trees", rich))
    ]
    series = (
        _drawn("Quadratic models", simple, "line", 1),
        _drawn("Tree models", rich, "line", 0),
        _drawn("Perfect for one objective", simple[[0, -1]], "ring", 1),
    )
    return Exhibit(
        f"Now safety counts {EMPHASIS} times as much on wet roads, and efficiency on dry ones. A "
        "quadratic formula is still all that either objective needs alone. A good compromise "
        "must change its mind with the weather, and that takes a richer class.",
        f"The quadratic corners have risks of {simple[0, 0]:.1f} and {simple[-1, 1]:.1f} on their "
        f"own objectives. At equal weights the mean risk is {simple[20].mean():.0f} for quadratic "
        f"models and {rich[20].mean():.0f} for trees.",
        pd.concat(fronts, ignore_index=True),
        Chart(*AXES, series),
    )


def _drawn(name: str, risks: np.ndarray, style: Style, hue: int | None = None) -> Series:
    return Series(name, risks[:, 0], risks[:, 1], style, hue)


def _fresh(scope: Scope) -> pd.DataFrame:
    return driving_situations(FRESH_ROWS, np.random.default_rng([scope.seed, 1]))


def _emphasis(situations: pd.DataFrame) -> np.ndarray:
    wet = situations["rain"].to_numpy() > WET
    return np.where(np.column_stack([wet, ~wet]), EMPHASIS, 1.0)


def _true_risks(
    trained: Trained, fresh: pd.DataFrame, emphasis: np.ndarray | None = None
) -> np.ndarray:
    """(M, 2) mean squared distances from each objective's own speed."""
    squares = (trained.predict(fresh) - driving_truth(fresh)[NAMES].to_numpy()[..., None]) ** 2
    weights = None if emphasis is None else np.broadcast_to(emphasis[..., None], squares.shape)
    return np.asarray(np.average(squares, axis=0, weights=weights).T)
