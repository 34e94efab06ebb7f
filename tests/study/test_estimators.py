"""The scikit-learn estimators, on simulated tables."""

import inspect
import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks

from mol_core import InputError, Objective, ParetoClassifier, ParetoRegressor, Study
from mol_core.problem.recipe import Recipe
from tests.simulations import FEATURES, clinic, groups, quick

QUICK = {"model": "linear", "teacher": "linear", "jobs": 1}
SHUFFLED = KFold(3, shuffle=True, random_state=0)


def apart(table, target):
    return table.drop(columns=target), table[target]


@estimator_checks.parametrize_with_checks(
    [ParetoClassifier(**QUICK), ParetoRegressor(**QUICK, loss="square")]
)
def test_they_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [ParetoClassifier, ParetoRegressor])
def test_they_hold_a_frame_to_the_columns_of_fit(kind):
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, kind(**QUICK))


@pytest.mark.parametrize("kind", [ParetoClassifier, ParetoRegressor])
def test_they_take_each_option_of_learn_and_of_pick(kind):
    wanted = {field.name for field in fields(Recipe)} | set(
        inspect.signature(Study.pick).parameters
    )
    wanted = wanted - {"self", "table", "target"} | {"scheduler", "progress"}
    assert set(kind().get_params()) == wanted
    with pytest.raises(TypeError, match="rule"):
        kind(rule="recall>=0.9")


def test_a_classifier_is_the_choice_that_learn_and_pick_give():
    table, new = clinic(300, 600), clinic(0, 200, draw=1).drop(columns="sick")
    learning = {"per": "site", "per_class": True}
    picking = {"rules": ["recall>=0.8 by site"], "best": "accuracy"}
    fitted = ParetoClassifier(**QUICK, **learning, **picking).fit(*apart(table, "sick"))
    choice = (study := quick(table, target="sick", **learning)).pick(**picking)
    pd.testing.assert_frame_equal(fitted.study_.front, study.front)
    assert fitted.choice_.id == choice.id
    assert (fitted.predict(new) == choice.pipeline.predict(new)).all()
    assert (fitted.predict_proba(new) == choice.pipeline.predict_proba(new)).all()
    assert (pickle.loads(pickle.dumps(fitted)).predict(new) == fitted.predict(new)).all()


def test_a_number_alone_gets_its_sides():
    X, y = apart(groups(1, 400, 400).drop(columns="group"), "y")
    fitted = ParetoRegressor(**QUICK, weights={"too low": 4, "too high": 1}).fit(X, y)
    assert (fitted.predict(X) >= y).mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("labels", "keywords"),
    [
        (["no", "yes", None], {}),
        (["no", "yes", np.nan], {}),
        (np.array(["no", "yes", ""]), {}),
        (pd.Categorical(["no", "yes", None]), {}),
        (pd.Categorical([3, 7, None]), {}),
        (np.array([3, 7, np.nan]), {}),
        (pd.array([3, 7, None], dtype="Int64"), {}),
        (pd.array([False, True, None], dtype="boolean"), {}),
        (np.ma.masked_equal([3, 7, 9], 9), {}),
        (np.array([0, 1, -1]), {"missing_target": -1}),
        (["NA", "None", None], {}),
        (["A", "a", None], {}),
        (["01", "1.0", None], {}),
        (["False", "True", None], {}),
    ],
)
def test_classes_come_back_as_given_and_an_empty_label_is_unlabeled(labels, keywords):
    X = np.random.default_rng(0).normal(size=(90, 2))
    at = np.where(np.arange(90) < 60, X[:, 0] > 0, 2)
    y = [labels[each] for each in at] if isinstance(labels, list) else labels[at]
    y = pd.Series(y) if isinstance(y, pd.api.extensions.ExtensionArray) else y
    fitted = ParetoClassifier(**QUICK, **keywords).fit(X, y)
    assert list(fitted.classes_) == list(labels[:2])
    assert list(fitted.predict([[-2, 0], [2, 0]])) == list(labels[:2])
    assert fitted.study_.teachers["labeled"].tolist() == [60]
    assert fitted.score(X, y) == accuracy_score(at[:60], fitted.predict(X[:60]) == labels[1]) > 0.9


def test_a_regressor_takes_zeros_and_ones_for_numbers():
    X = np.random.default_rng(0).normal(size=(80, 2))
    predicted = ParetoRegressor(**QUICK).fit(X, 1 * (X[:, 0] > 0)).predict(X)
    assert len(np.unique(predicted)) == 80


@pytest.mark.parametrize(
    ("estimator", "other"),
    [
        (ParetoRegressor(**QUICK, per_class=True), "ParetoClassifier"),
        (ParetoClassifier(**QUICK, loss="square"), "ParetoRegressor"),
    ],
)
def test_options_of_the_other_kind_name_the_other_estimator(estimator, other):
    with pytest.raises(InputError, match=f"use {other}"):
        estimator.fit(np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3)


def test_labels_go_by_position_and_never_replace_a_column_of_their_name():
    X, y = apart(groups(), "y")
    plain = ParetoRegressor(**QUICK, per="group").fit(X, y).predict(X)
    X = X.rename(columns={"x0": "y"}).set_axis([7] * len(X))
    fitted = ParetoRegressor(**QUICK, per="group").fit(X, y.set_axis(y.index[::-1]))
    assert fitted.predict(X) == pytest.approx(plain)


def test_an_arrays_columns_are_named_by_position():
    X, y = apart(groups(), "y")
    named = ParetoRegressor(**QUICK, per="group", ignore="x0").fit(X, y).predict(X)
    fitted = ParetoRegressor(**QUICK, per=3, ignore=0).fit(X.to_numpy(), y.to_numpy())
    assert fitted.study_.names == ("g0", "g1")
    assert fitted.predict(X.to_numpy()) == pytest.approx(named)


def test_objectives_and_further_tables_know_the_target_by_its_name():
    table, test = (groups(draw=draw).rename(columns={"y": "cost"}) for draw in (0, 1))
    objectives = [Objective(name, "cost", rows={"group": name}) for name in ("g0", "g1")]
    fitted = ParetoRegressor(**QUICK, objectives=objectives, test=test)
    study = quick(table, objectives=objectives, test=test)
    pd.testing.assert_frame_equal(
        clone(fitted).fit(*apart(table, "cost")).study_.front, study.front
    )


def test_each_column_of_y_is_a_target():
    table = groups(1, 120).assign(z=lambda table: table["x1"] - table["y"])
    fitted = ParetoRegressor(**QUICK).fit(table[FEATURES], table[["y", "z"]])
    assert fitted.study_.names == ("y", "z")


def test_a_refused_rule_leaves_the_study_and_no_earlier_model():
    X, y = apart(clinic(100, 200), "sick")
    estimator = ParetoClassifier(**QUICK).fit(X, y)
    with pytest.raises(InputError, match="accuracy"):
        estimator.set_params(rules=["accuracy>=0.999"]).fit(X, y)
    assert estimator.study_.names == ("sick",)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_a_reviewed_case_is_predicted_as_such_and_is_not_right():
    X, y = apart(clinic(600, 600), "sick")
    y = 1 * (y == "yes")
    fitted = ParetoClassifier(**QUICK, rules=["accuracy>=0.88"], best="review_rate").fit(X, y)
    predicted = fitted.predict(X)
    assert set(predicted) == {0, 1, "review"} and list(fitted.classes_) == [0, 1]
    assert fitted.score(X, y) == np.mean([a == b for a, b in zip(predicted, y, strict=True)])


def test_cross_validation_of_a_pipeline_scores_the_labeled_rows():
    X, y = apart(groups(), "y")
    scale = make_column_transformer(
        (StandardScaler(), FEATURES), remainder="passthrough", verbose_feature_names_out=False
    )
    pipeline = make_pipeline(
        scale.set_output(transform="pandas"), ParetoRegressor(**QUICK, per="group")
    )
    scores = cross_val_score(pipeline, X, y, cv=SHUFFLED, error_score="raise")
    train, test = next(SHUFFLED.split(X))
    test = test[y[test].notna()]
    predicted = pipeline.fit(X.iloc[train], y[train]).predict(X.iloc[test])
    assert scores[0] == pytest.approx(r2_score(y[test], predicted))


def test_a_sparse_step_may_come_first():
    X, y = apart(clinic(200, 200), "sick")
    pipeline = make_pipeline(OneHotEncoder(), ParetoClassifier(**QUICK))
    assert pipeline.fit(X[["site", "sex"]], y).predict_proba(X[["site", "sex"]]).shape == (200, 2)


def test_a_grid_search_tunes_the_options_of_both_steps():
    X, y = apart(clinic(300, 300), "sick")
    grid = {"weights": [{"yes": 1}, {"yes": 1, "no": 1}], "ignore": ["x", ()]}
    estimator = ParetoClassifier(**QUICK, per_class=True, max_models=20)
    search = GridSearchCV(estimator, grid, cv=2, scoring="balanced_accuracy", error_score="raise")
    assert search.fit(X, y).best_params_ == {"weights": {"yes": 1, "no": 1}, "ignore": ()}
    assert search.best_estimator_.study_.names == ("no", "yes")


def test_a_grid_search_reaches_into_a_users_own_model():
    X, y = apart(groups(1, 120).drop(columns="group"), "y")
    estimator = ParetoRegressor(model=Ridge(), teacher="linear", jobs=1)
    search = GridSearchCV(estimator, {"model__alpha": [1e5, 1]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"model__alpha": 1}
