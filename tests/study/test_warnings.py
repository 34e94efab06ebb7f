"""Each warning fires on its own cause, and none on a plain study."""

import numpy as np
import pandas as pd
import pytest

from tests.simulations import groups, quick


def said(table, **keywords):
    keywords = {"target": "y", "per": "group", "max_models": 12} | keywords
    return " ".join(quick(table, **keywords).warnings)


def plain(**keywords):
    return groups(**{"labels": 100, "rows": 300, "noise": 1.0} | keywords)


def test_a_plain_study_has_no_warning():
    table = plain()
    table["y"] += 4 * table["x1"] + np.where(table["group"] == "g0", 1, -1) * table["x0"]
    assert said(table) == ""


def test_objectives_that_agree():
    table = plain(count=1, labels=300).assign(group=["a", "b"] * 150)
    assert "There is little to trade off" in said(table)


@pytest.mark.parametrize("seed", range(3))
def test_a_target_of_pure_noise_is_not_recommended(seed):
    table = plain(labels=20).assign(
        y=lambda rows: rows["y"] * 0 + np.random.default_rng(seed).random(600)
    )
    warnings = quick(table, target="y", per="group", max_models=6).warnings
    assert "ship" not in " ".join(warnings)
    order = [("grave", "caution", "note").index(warning.severity) for warning in warnings]
    assert order == sorted(order) and len(set(order)) > 1


def test_repeats_are_merged_and_lose_no_column():
    table = plain(labels=300)
    leaks = {f"leak {n}": table["y"] * (n + 2) for n in range(18)}
    warnings = quick(table.assign(**leaks), target="y", per="group", max_models=4).warnings
    (warning,) = [text for text in warnings if "gives away the target" in text]
    assert warning.severity == "grave" and all(repr(name) in warning for name in leaks)


@pytest.mark.parametrize("share", [0.02, 0.01, 0.002])
def test_a_column_that_is_above_zero_only_for_rare_cases(share):
    table, rng = plain(labels=4000, rows=4000), np.random.default_rng(0)
    case = rng.random(len(table)) < share
    table = table.assign(y=np.where(case, "yes", "no"), paid=case * rng.lognormal(size=len(case)))
    assert "'paid' gives away the target" in said(table, max_models=2)


def test_an_estimate_that_misses_the_measurement():
    # Without pseudo-labels an estimate is the training error, which a rich class makes too good.
    table = plain(labels=300, noise=0.1)
    assert "risks disagree" in said(table, method="supervised", model="trees")


def test_few_labels_and_a_rare_class():
    assert "'g0' has 12" in said(plain(labels=12))
    table = plain(labels=300).assign(y=np.where(np.arange(600) % 60 == 0, "yes", "no"))
    assert "'g0' has 5 of class 'yes'" in said(table)


def test_a_model_that_loses_to_a_constant():
    table = plain(labels=300)
    table["y"] = np.where(table["group"] == "g0", 5, -5) + table["x0"] / 10
    assert "loses to a constant on 'g0'" in said(table)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_feature_that_gives_away_the_target(classes):
    table = plain(labels=300, classes=classes)
    table["leak"] = table["y"].map({"c0": "u", "c1": "v"}) if classes else np.exp(table["y"])
    assert "'leak' gives away the target" in said(table)


def test_features_that_give_away_the_group_only_together():
    table = plain()
    table["x1"] = table["x0"] + np.where(table["group"] == "g0", 0.6, -0.6)
    assert "give away the group" in said(table)


def test_unlabeled_rows_from_another_population():
    table = plain()
    table.loc[table["y"].isna(), "x2"] += 2
    assert "For some values of 'x2', next to no row is labeled" in said(table)


def test_test_rows_that_repeat_training_rows():
    assert "200 test rows repeat" in said(plain(), test=plain())


def test_categories_beyond_the_limit_are_counted():
    stores = [f"store {row % 250}" for row in range(1250)]
    study = quick(groups(rows=625).assign(store=stores), target="y", per="group", max_models=2)
    said = (
        "'store' has 250 categories, and the model knows only the 200 most frequent: 250 of 1,250"
    )
    assert any(said in warning for warning in study.warnings)


def test_a_long_tail_is_kept_and_a_wild_cell_is_clipped_with_a_word():
    size = 1000 * np.exp(2 * np.random.default_rng(1).normal(size=400))
    table = groups(labels=200, rows=200).assign(size=size, y=lambda rows: rows["y"] + size / 1000)
    top = table.iloc[[size.argmax()]]
    for cells, warned in (
        (table, False),
        (pd.concat([table, top.assign(size=1e15, y=np.nan)]), True),
    ):
        study = quick(cells, target="y", per="group", max_models=2)
        assert any("sees them clipped" in warning for warning in study.warnings) == warned
        if not warned:
            assert study.pick().pipeline.predict(top) == pytest.approx(top["y"], rel=0.03)
            far = study.pick().pipeline.predict(top.assign(size=1e15))
            assert far == pytest.approx((size.mean() + 25 * size.std()) / 1000, rel=0.03)
