"""A user's own teachers, joint class and loss."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_tweedie_deviance
from sklearn.neighbors import KNeighborsRegressor

from mol_core import InputError, Loss, Objective, Study
from mol_core.study.study import record_of
from tests.simulations import FEATURES, groups, quick, risks

PER_GROUP = {"target": "y", "per": "group", "max_models": 8}


def taught_by(*teachers):
    return [
        Objective(f"g{g}", "y", rows={"group": f"g{g}"}, teacher=teacher)
        for g, teacher in enumerate(teachers)
    ]


def test_a_teacher_labels_its_objectives_pool_whether_fitted_or_not():
    table = groups()
    given = DummyRegressor(strategy="constant", constant=7.0).fit(table[FEATURES], table["x0"])
    study = quick(table, objectives=taught_by(LinearRegression(), given), max_models=8)
    labeled, pool = table[:40], record_of(study).pool()
    expected = LinearRegression().fit(labeled[FEATURES], labeled["y"]).predict(table[FEATURES])
    assert pool.label[40:120, 0, 0] == pytest.approx(expected[40:120])
    assert (pool.label[120:, 1] == 7).all()
    assert any("came fitted" in warning for warning in study.warnings)


def test_a_classifier_teaches_with_probabilities():
    teacher = RandomForestClassifier(10, min_samples_leaf=5)
    study = quick(groups(classes=3), teacher=teacher, **PER_GROUP)
    assert len(np.unique(record_of(study).pool().label[:120, 0, 0])) > 20
    assert study.teachers["share.RandomForestClassifier"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("classes", "model"), [(0, LinearRegression()), (3, LogisticRegression(C=1e6, tol=1e-8))]
)
def test_an_own_linear_class_finds_the_built_in_ones_front(classes, model):
    table = groups(classes=classes, rows=300)
    own, built_in = (quick(table, model=each, **PER_GROUP) for each in (model, "linear"))
    ours, theirs = (s.pick({"g0": 3, "g1": 1}, scale="raw", exact=True) for s in (built_in, own))
    assert theirs.estimated.to_numpy() == pytest.approx(ours.estimated, rel=0.02)
    assert theirs.measured.to_numpy() == pytest.approx(ours.measured, rel=0.05)
    assert own.bound is None


def test_an_own_class_is_browsed_without_trust_and_exported_only_with_it(tmp_path):
    table = groups()
    study = quick(table, model=Ridge(), **PER_GROUP)
    study.save(tmp_path)
    script = (
        "import sys; from mol_core import Study; study = Study.load(sys.argv[1]); "
        "print(study.pick().measured.sum(), len(study.front), 'skops' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert said == [str(study.pick().measured.sum()), str(len(study.front)), "False"]
    with pytest.raises(InputError, match="trust"):
        Study.load(tmp_path).pick().export(tmp_path / "model.joblib")
    trusted = Study.load(tmp_path, trust=True).pick().pipeline
    assert trusted.predict(table) == pytest.approx(study.pick().pipeline.predict(table))


@pytest.mark.parametrize(
    ("model", "cause"),
    [(KNeighborsRegressor(), "sample_weight"), (LogisticRegression(), "pass a regressor")],
)
def test_an_unsuitable_class_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        quick(groups(), model=model, **PER_GROUP)


class Deviance(Loss):
    """Poisson's deviance, written as a user would."""

    name, link, lowest = "deviance", "log", 0.0

    def potential(self, mean):
        return 2 * (mean * np.log(np.maximum(mean, 1e-300)) - mean)

    def slope(self, mean):
        return 2 * np.log(mean)

    def curvature(self, mean):
        return 2 / mean


def amounts(**keywords):
    table = groups(**keywords)
    return table.assign(y=np.exp(table["y"] / 3))


def test_a_custom_loss_learns_the_front_of_its_built_in_twin(tmp_path):
    own, built_in = (quick(amounts(), loss=loss, **PER_GROUP) for loss in (Deviance(), "poisson"))
    assert risks(own) == pytest.approx(risks(built_in), rel=1e-5)
    own.save(tmp_path)
    assert Study.load(tmp_path).pick(exact=True).pipeline.predict(amounts()).min() > 0


def test_each_objective_is_measured_in_its_own_loss():
    losses = {"poisson": 1, "tweedie:1.5": 1.5, "gamma": 2}
    objectives = [Objective(loss, "y", loss=loss) for loss in losses]
    test = amounts(labels=120, draw=1)
    choice = quick(amounts(), objectives=objectives, ignore="group", test=test, max_models=9).pick()
    predicted = choice.pipeline.predict(test)
    expected = [mean_tweedie_deviance(test["y"], predicted, power=p) for p in losses.values()]
    assert choice.measured.tolist() == pytest.approx(expected)
