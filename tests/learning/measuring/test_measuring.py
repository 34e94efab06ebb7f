import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from mol_core.learning.algorithm import ALGORITHMS, supervised
from mol_core.learning.measuring.band import LossSums, band
from mol_core.learning.measuring.held_out import HeldOutRows, refit_and_score
from mol_core.learning.setup import set_up
from mol_core.problem.holding_out.splits import Split
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of
from tests.simulations import FEATURES, groups, quick, risks


def setup_of(table, **keywords):
    recipe = Recipe(table, target="y", per="group", **keywords)
    return set_up(prepare(recipe).problem, recipe)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("method", ["pseudo-label", "supervised"])
def test_a_folds_labels_do_not_touch_its_predictions(method, classes):
    table, weights = groups(rows=250, labels=200, classes=classes), np.array([[0.3, 0.7]])
    first = setup_of(table, method=method)
    held = first.problem.rows.fold == 2
    wrong = table["y"].map({"c0": "c1", "c1": "c0"}) if classes else 50 - table["y"]
    second = setup_of(table.assign(y=table["y"].mask(held, wrong)), method=method)

    def predictions(setup, fold):
        split = setup.problem.splits[fold]
        learned = ALGORITHMS[method](setup, split.training, lambda fit: fit.at(weights))
        assert not split.held_out[learned.labeling.rows].any()
        return learned.joint.predict(learned.models, table[held])

    assert np.array_equal(predictions(first, 2), predictions(second, 2))
    assert not np.allclose(predictions(first, 0), predictions(second, 0))


def test_a_split_may_leave_rows_out_of_both_its_sides():
    """As in time order, where the rows after the held-out ones must not be learned from."""
    table = groups(labels=300, rows=300, noise=0.1)
    period = np.tile(np.arange(300) // 75, 2)
    table["y"] += 3 * period
    setup = setup_of(table, model="linear")
    splits = [Split(str(now), period < now, period == now) for now in (1, 2)]

    def refit(split):
        return supervised(setup, split.training, lambda fit: fit.at(np.array([[1 - 1e-6, 1e-6]])))

    scored = refit_and_score(HeldOutRows(setup.problem, splits), splits, refit)
    own, errors = table[table["group"] == "g0"], []
    for past, now in ((own[:75], own[75:150]), (own[:150], own[150:225])):
        errors += list(
            LinearRegression().fit(past[FEATURES], past["y"]).predict(now[FEATURES]) - now["y"]
        )
    measured = LossSums.total([each.sums for each in scored]).risks[0, 0]
    assert measured == pytest.approx(np.mean(np.square(errors)), rel=0.03)


@pytest.mark.slow
def test_measured_risk_agrees_with_fresh_rows_under_a_rich_class():
    measured, fresh_risks = [], []
    for seed in range(5):
        table, fresh = (groups(labels=n, rows=max(n, 300), seed=seed, draw=n) for n in (200, 4000))
        study = quick(table, target="y", per="group", model="trees", max_models=8, seed=seed)
        choice = study.pick(scale="raw")
        measured.append(choice.measured.mean())
        fresh_risks.append(((choice.pipeline.predict(fresh) - fresh["y"]) ** 2).mean())
    assert 0.95 < np.mean(np.divide(measured, fresh_risks)) < 1.15


def test_a_test_table_measures_the_very_model_that_is_shipped():
    test = groups(labels=120, classes=3, draw=1)
    choice = quick(groups(classes=3), target="y", per="group", test=test, max_models=8).pick()
    for name, rows in test.groupby("group"):
        expected = metrics.log_loss(rows["y"], choice.pipeline.predict_proba(rows))
        assert choice.measured[name] == pytest.approx(expected)


def test_an_added_model_is_measured_like_a_cached_one():
    study = quick(groups(classes=2), target="y", per="group", max_models=12)
    cached = study.choice(study.front["model"][5])
    added = study.pick(cached.weights * [1, 1.0001], scale="raw", exact=True)
    assert added.id != cached.id
    assert added.measured.to_numpy() == pytest.approx(cached.measured, rel=5e-3)


def test_duplicates_and_kept_rows_share_a_fold():
    table = groups(labels=120).assign(patient=np.arange(240) // 6)
    twins = pd.concat([table, table.iloc[::2], table.iloc[::3].assign(y=np.nan)], ignore_index=True)
    problem = setup_of(twins.drop(columns="patient")).problem
    assert (pd.Series(problem.rows.fold).groupby(twins["x0"]).nunique() == 1).all()
    assert pd.Series(problem.rows.fold).groupby(twins["patient"]).nunique().max() > 1
    problem = setup_of(twins, keep_together="patient").problem
    assert (pd.Series(problem.rows.fold).groupby(twins["patient"]).nunique() == 1).all()
    assert set(problem.rows.fold) == set(range(5))
    assert "patient" not in [column.name for column in problem.features]


def test_coarse_features_are_not_taken_for_duplicates():
    table = groups(labels=120)
    coarse = table.assign(**{name: np.sign(table[name]) for name in ("x0", "x1", "x2")})
    assert len(np.unique(setup_of(coarse).problem.rows.unit)) == len(coarse)


def test_the_band_holds_for_all_models_at_once_and_no_wider_than_needed():
    rng, guesses, held = np.random.default_rng(0), np.linspace(-1, 1, 9), []
    for seed in range(300):
        losses = [(rng.normal(size=(100, 1)) - guesses) ** 2 for _ in range(2)]
        sums = LossSums(losses, [np.ones(100)] * 2)
        low, high = band(sums.risks, sums.errors, sums.critical_values(np.arange(9), seed))
        truth = 1 + guesses[:, None] ** 2
        held.append(((low <= truth) & (truth <= high)).all())
    assert 0.91 <= np.mean(held) <= 0.99


def test_baselines_are_measured_on_the_same_labels():
    # Opposite slopes, well above the noise: a group's own teacher must beat any shared model.
    table = groups().assign(today=lambda t: t["x0"])
    table["y"] += np.where(table["group"] == "g0", 2, -2) * table["x1"]
    study = quick(table, target="y", per="group", baseline="today", max_models=8)
    measured = study.baselines.filter(like="measured.")
    by_group = ((table["y"] - table["today"]) ** 2).groupby(table["group"]).mean()
    assert measured.loc["today"].to_numpy() == pytest.approx(by_group)
    assert measured.loc["constant"].to_numpy() == pytest.approx(
        table.groupby("group")["y"].var(), rel=0.1
    )
    assert (measured.loc["teacher"].to_numpy() < measured.loc["constant"] / 2).all()
    assert (measured.loc["teacher"].to_numpy() < study.pick().measured).all()
    labeled = table.assign(fold=record_of(study).problem.rows.fold).dropna()
    for name, own in labeled.groupby("group"):
        folds = PredefinedSplit(own["fold"])
        errors = cross_val_predict(LinearRegression(), own[FEATURES], own["y"], cv=folds) - own["y"]
        assert measured.loc["teacher", f"measured.{name}"] == pytest.approx(
            np.mean(errors**2), rel=0.1
        )
    assert "today" not in record_of(study).summary.features


def test_the_supervised_front_is_what_the_supervised_method_measures():
    table = groups()
    beside = quick(table, target="y", per="group", max_models=8).supervised
    alone = quick(table, target="y", per="group", max_models=8, method="supervised")
    assert beside.filter(like="measured.").iloc[0].to_numpy() == pytest.approx(
        risks(alone, "measured")[0]
    )
