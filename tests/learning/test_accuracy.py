"""The default teacher and model together, on simulated groups whose best compromise is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from mol_core import learn

FEATURES = ["a", "b", "c", "d"]
LABELS, ROWS = 400, 2400


def simulated(rows, rng, classes):
    """Both groups have the same features, so at equal weights the best mean is their average."""
    x = rng.normal(size=(rows, 4))
    shared = 2 * np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2]
    means = np.column_stack([shared + x[:, 3], shared - x[:, 3]])
    means = special.expit(means) if classes else means
    group = np.arange(rows) % 2
    own = means[np.arange(rows), group]
    y = rng.random(rows) < own if classes else own + 0.5 * rng.normal(size=rows)
    return pd.DataFrame(x, columns=FEATURES).assign(group=group, y=1.0 * y), means.mean(axis=1)


@pytest.mark.parametrize(("classes", "explained"), [(False, 0.85), (True, 0.5)])
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_the_defaults_find_the_best_compromise_and_beat_boosting(classes, explained, seed):
    rng = np.random.default_rng(seed)
    (table, _), (fresh, best) = simulated(ROWS, rng, classes), simulated(4000, rng, classes)
    table.loc[LABELS:, "y"] = np.nan
    study = learn(table, target="y", per="group", max_models=8, jobs=1, progress=False)
    peer = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        max_depth=3, learning_rate=0.05 if classes else 0.2, random_state=0
    ).fit(table[FEATURES][:LABELS], table["y"][:LABELS])

    def excess(model):
        rows = fresh[FEATURES]
        return np.mean(
            ((model.predict_proba(rows)[:, 1] if classes else model.predict(rows)) - best) ** 2
        )

    ours = excess(study.pick(scale="raw").pipeline)
    assert ours < (1 - explained) * best.var()
    assert ours < excess(peer)
