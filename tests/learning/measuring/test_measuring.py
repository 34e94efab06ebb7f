import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from mol_core.learning.algorithm import Learner
from mol_core.learning.measuring.held_out import Tally, band
from mol_core.learning.progress import Clock
from mol_core.problem.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of
from tests.simulations import groups, quick, risks


def learner_of(table, **keywords):
    recipe = Recipe(table, target="y", per="group", **keywords)
    return Learner(prepare(recipe).problem, recipe, Clock())


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("method", ["pseudo-label", "supervised"])
def test_a_folds_labels_do_not_touch_its_predictions(method, classes):
    table, weights = groups(rows=250, labels=200, classes=classes), np.array([[0.3, 0.7]])
    first = learner_of(table, method=method)
    held = first.problem.rows.fold == 2
    wrong = table["y"].map({"c0": "c1", "c1": "c0"}) if classes else 50 - table["y"]
    second = learner_of(table.assign(y=table["y"].mask(held, wrong)), method=method)

    def predictions(learner, fold):
        fit = learner.fit(fold)
        assert not np.isin(
            fit.labeling.rows, np.flatnonzero(learner.problem.rows.fold == fold)
        ).any()
        return fit.joint.predict_frame(fit.solver.fit(weights), table[held], learner.encoder)

    assert np.array_equal(predictions(first, 2), predictions(second, 2))
    assert not np.allclose(predictions(first, 0), predictions(second, 0))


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
    problem = learner_of(twins, ignore="patient").problem
    assert (pd.Series(problem.rows.fold).groupby(twins["x0"]).nunique() == 1).all()
    assert pd.Series(problem.rows.fold).groupby(twins["patient"]).nunique().max() > 1
    problem = learner_of(twins, keep_together="patient").problem
    assert (pd.Series(problem.rows.fold).groupby(twins["patient"]).nunique() == 1).all()
    assert set(problem.rows.fold) == set(range(5))
    assert "patient" not in [column.name for column in problem.features]


def test_coarse_features_are_not_taken_for_duplicates():
    table = groups(labels=120)
    coarse = table.assign(**{name: np.sign(table[name]) for name in ("x0", "x1", "x2")})
    assert len(np.unique(learner_of(coarse).problem.rows.unit)) == len(coarse)


def test_the_band_holds_for_all_models_at_once_and_no_wider_than_needed():
    rng, guesses, held = np.random.default_rng(0), np.linspace(-1, 1, 9), []
    for seed in range(300):
        losses = [(rng.normal(size=(100, 1)) - guesses) ** 2 for _ in range(2)]
        tally = Tally(losses, [np.ones(100)] * 2)
        low, high = band(tally.risks, tally.errors, tally.critical_values(np.arange(9), seed))
        truth = 1 + guesses[:, None] ** 2
        held.append(((low <= truth) & (truth <= high)).all())
    assert 0.91 <= np.mean(held) <= 0.99


def test_baselines_are_measured_on_the_same_labels():
    table = groups().assign(today=lambda t: t["x0"])
    study = quick(table, target="y", per="group", baseline="today", max_models=8)
    measured = study.baselines.filter(like="measured.")
    by_group = ((table["y"] - table["today"]) ** 2).groupby(table["group"]).mean()
    assert measured.loc["today"].to_numpy() == pytest.approx(by_group)
    assert measured.loc["constant"].to_numpy() == pytest.approx(
        table.groupby("group")["y"].var(), rel=0.1
    )
    assert (measured.loc["teacher"].to_numpy() < measured.loc["constant"]).all()
    assert "today" not in record_of(study).summary.features


def test_the_supervised_front_is_what_the_supervised_method_measures():
    table = groups()
    beside = quick(table, target="y", per="group", max_models=8).supervised
    alone = quick(table, target="y", per="group", max_models=8, method="supervised")
    assert beside.filter(like="measured.").iloc[0].to_numpy() == pytest.approx(
        risks(alone, "measured")[0]
    )
