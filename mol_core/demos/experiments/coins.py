"""Two coins: under zero-one loss, each objective's optimum says nothing about the compromise."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from mol_core.demos.experiments.exhibit import Exhibit, Scope
from mol_core.plots.charts import Chart, Series
from mol_core.problem.divergences import divergence
from mol_core.problem.losses import Square

EPSILONS = (0.16, 0.08, 0.04, 0.02, 0.01)
CONFIDENCE = 0.9


def cases(eps: float) -> np.ndarray:
    """(4, 2) the chances of heads."""
    return np.array([(p1, p2) for p1 in (0.5, 0.5 + eps) for p2 in (0.5 - eps, 0.5)])


def success(eps: float, flips: int, trials: int, seed: int) -> float:
    """How often, in the worst case, `flips` of each coin bring the excess risk below eps / 2.

    The learner guesses the side that came up more often, and tosses on a tie. That is the
    likelihood-ratio test between the two cases in which the guess matters, so none does better.
    It may know both optimal guesses: they are heads and tails in all four cases.
    """
    rng, chances = np.random.default_rng([seed, flips]), cases(eps)
    heads = rng.binomial(flips, chances, (trials, 4, 2)).sum(axis=2)
    says_heads = heads + rng.uniform(-0.5, 0.5, heads.shape) > flips
    chance = chances.mean(axis=1)
    excess = np.where(says_heads, 1 - chance, chance) - np.minimum(chance, 1 - chance)
    return float((excess < eps / 2).mean(axis=0).min())


def flips_needed(eps: float, trials: int, seed: int) -> int:
    def enough(flips: int) -> bool:
        return success(eps, flips, trials, seed) >= CONFIDENCE

    most = 1
    while not enough(most):
        most *= 2
    return bisect_left(range(most), True, lo=most // 2, key=enough)


def square_excess(eps: float) -> float:
    """The worst excess of the two optimal predictions' mean, over a fine grid's best."""
    loss, excess = divergence(Square()), []
    for chances in cases(eps):
        guesses = np.append(np.linspace(0, 1, 1001), chances.mean())
        tails, heads = loss.value(np.array([[0.0], [1.0]]), np.tile(guesses, (2, 1, 1)))
        risks = np.mean([p * heads + (1 - p) * tails for p in chances], axis=0)
        excess.append(risks[-1] - risks.min())
    return float(max(excess))


def coins(scope: Scope) -> Exhibit:
    trials = 40_000 if scope.full else 2000
    flips = np.array([flips_needed(eps, trials, scope.seed) for eps in EPSILONS])
    square = [square_excess(eps) for eps in EPSILONS]
    slope, intercept = np.polyfit(np.log(EPSILONS), np.log(flips), 1)
    series = (
        Series("Flips needed, zero-one loss", EPSILONS, flips, "dots", 1),
        Series("Fitted power", EPSILONS, np.exp(intercept) * np.power(EPSILONS, slope), "dashed"),
    )
    return Exhibit(
        "Coin 1 shows heads with a chance of 1/2 or 1/2 + ε, and coin 2 with 1/2 - ε or 1/2. The "
        "chart counts the flips of each coin that bring the equal-weight excess risk below ε/2, "
        f"with probability {CONFIDENCE}, in the worst of the four cases ({trials:,} trials). Heads "
        "is always best for coin 1 and tails for coin 2, so knowing both optima saves no flip.",
        f"Under zero-one loss the flips grow as 1/ε to the power {-slope:.2f}. Under square loss, "
        f"the mean of the two optimal predictions has an excess risk of {max(square):.4f} with no "
        "flips.",
        pd.DataFrame({"eps": EPSILONS, "flips_zero_one": flips, "excess_square_no_flips": square}),
        Chart("ε", "Flips of each coin", series, log="xy", ticks=EPSILONS),
    )
