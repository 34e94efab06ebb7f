"""Small simulated studies that are measured on a test table.

Their held-out predictions are then those of the exported pipelines, which gives tests an
independent way to every figure.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from mol_core import Study, learn
from mol_core.analysis.compare.comparison import Comparison
from mol_core.study.study import evaluator_of


@dataclass(frozen=True)
class Trial:
    study: Study
    train: pd.DataFrame
    test: pd.DataFrame
    comparison: Comparison
    ids: list

    @property
    def pipelines(self):
        return [self.study.choice(id).pipeline for id in self.ids]

    @property
    def said(self):
        return [pipeline.predict(self.test) for pipeline in self.pipelines]


def simulated_clinics(rows, seed):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows))
    site, ward = rng.choice(["north", "south"], rows), rng.choice(list("abc"), rows)
    signal = 2 * x + np.where(site == "north", z, -z) + (ward == "c")
    columns = {"x": x, "z": z, "noise": noise, "site": site, "ward": ward}
    return pd.DataFrame(columns), signal + rng.logistic(size=rows)


def trial(label, cutoff=None, **keywords):
    train, test = (
        table.assign(y=label(signal))
        for table, signal in (simulated_clinics(500, 0), simulated_clinics(900, 1))
    )
    quick = {"model": "linear", "teacher": "linear", "max_models": 20, "progress": False}
    study = learn(train, target="y", test=test, **quick, **keywords)
    ids = [study.pick({name: 1}).id for name in (study.names[0], study.names[-1])]
    ids += [study.at_cutoff(cutoff).id] if cutoff else []
    return Trial(study, train, test, Comparison(evaluator_of(study), ids), ids)


@pytest.fixture(scope="session")
def number_trial():
    return trial(lambda signal: signal, per="site")


@pytest.fixture(scope="session")
def binary_trial():
    """Its third choice is a cutoff."""
    return trial(lambda signal: np.where(signal > 0.5, "yes", "no"), 0.3, per="site")


@pytest.fixture(scope="session")
def three_class_trial():
    grades = np.array(["low", "mid", "top"])
    return trial(
        lambda signal: grades[np.digitize(signal, [-1, 1.5])], per_class=True, min_weight=0.2
    )
