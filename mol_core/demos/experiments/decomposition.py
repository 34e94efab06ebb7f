"""Risk = noise + distance to the best predictor, and the loss for which that fails."""

import numpy as np
import pandas as pd

from mol_core.demos.experiments.exhibit import Exhibit, Scope
from mol_core.demos.experiments.world import World
from mol_core.plots.charts import Chart, Series

SLOPE = 2.0
SHIFTS = np.linspace(-1.5, 1.5, 13)


def bregman(loss: str, scope: Scope) -> Exhibit:
    world = _world(loss)
    best, label = _sample(world, scope)
    risk = world.divergence.value(label, best[..., None] + SHIFTS).mean(axis=0)
    distance = world.excess(world.truth(world.points)[..., None] + SHIFTS)[:, 0]
    truth = {"square": f"A label is {SLOPE:g}x plus noise", "log": f"The log odds are {SLOPE:g}x"}
    setting = (
        f"{truth[loss]}, and each model is the best predictor plus a shift. Its risk is measured "
        f"on {len(label):,} labels. Its distance from the best predictor needs no labels."
    )
    return _exhibit(setting, f"{loss} loss", risk, float(world.population.floor[0]), distance)


def zero_one(scope: Scope) -> Exhibit:
    best, label = _sample(_world("log"), scope)
    guess, best_guess = best + SHIFTS > 0, best > 0
    setting = (
        "The same labels and models, judged by their share of wrong guesses. Leaving the best "
        "guess costs little where a label is a toss-up and much where it is certain, and the best "
        "guess does not say which is which."
    )
    risk, distance = (guess != label).mean(axis=0), (guess != best_guess).mean(axis=0)
    return _exhibit(setting, "zero-one loss", risk, float((best_guess != label).mean()), distance)


def _world(loss: str) -> World:
    return World(1, 1, loss, np.ones_like, lambda x: SLOPE * x)


def _sample(world: World, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """(n, 1) best raw predictions and labels."""
    table = world.table(400_000 if scope.full else 40_000, 0, scope.seed)
    return world.truth(table[["x1"]].to_numpy()), table[["y"]].to_numpy()


def _exhibit(
    setting: str, loss: str, risk: np.ndarray, noise: float, distance: np.ndarray
) -> Exhibit:
    series = (
        Series("Measured risk", SHIFTS, risk, "dots", 1),
        Series("Noise + distance", SHIFTS, noise + distance, "line", 0),
        Series("Noise", SHIFTS, np.full(len(SHIFTS), noise), "dashed"),
    )
    gap = np.abs((noise + distance) / risk - 1).max()
    return Exhibit(
        setting,
        f"Under {loss}, noise + distance misses the measured risk by up to {gap:.1%}.",
        pd.DataFrame({"shift": SHIFTS, "risk": risk, "noise": noise, "distance": distance}),
        Chart("Shift from the best predictor", loss.capitalize(), series),
    )
