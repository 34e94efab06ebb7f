"""Repeated units are kept together, or asked about, and ordinary columns are left alone."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.analysis.preview import plan
from mol_core.errors import Option
from mol_core.problem.holding_out.doubts import fold_doubts
from mol_core.problem.preparing import prepare as preparing
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.tables.usability import names_a_unit
from tests.simulations import quick

KEYS = {"target": "y", "per": "site"}
RULE = "rmse<=5"


def panel(units=60, visits=8, effect=1.0, first=0, seed=0):
    """Simulated. Each value of `k` has an `age`, and adds its own amount to `y`."""
    rng = np.random.default_rng([seed, first])
    k = rng.permutation(np.repeat(np.arange(units), visits))
    x, age = rng.normal(size=len(k)), rng.integers(20, 80, units)[k]
    y = x + age / 30 + effect * rng.normal(size=units)[k] + 0.5 * rng.normal(size=len(k))
    site = rng.choice(["north", "south"], len(k))
    return pd.DataFrame({"k": first + k, "x": x, "age": age, "site": site, "y": y})


def problem_of(table, **keywords):
    return prepare(Recipe(table, **KEYS | keywords)).problem


def parted(problem, name):
    """How many values of a column are in several folds."""
    folds = pd.Series(problem.rows.fold).groupby(problem.table[name].to_numpy()).nunique()
    return int((folds > 1).sum())


def answers(problem):
    """What the doubts offer for `keep_together`."""
    parts = (part for doubt in fold_doubts(problem) for part in doubt.parts)
    return [part.value for part in parts if isinstance(part, Option)]


@pytest.mark.parametrize("role", ["ignore", "teacher_only"])
@pytest.mark.parametrize("spelled", [int, "p{}".format])
def test_units_that_the_model_does_not_see_are_kept_together(role, spelled):
    table = panel()
    problem = problem_of(table.assign(k=table["k"].map(spelled)), **{role: "k"})
    assert (problem.keep_together, parted(problem, "k"), answers(problem)) == ("k", 0, [])


def test_a_column_that_is_left_out_as_an_id_keeps_its_rows_together():
    table = panel(300, 2).iloc[:500].rename(columns={"k": "loan_id"})
    problem = problem_of(table)
    assert problem.columns["loan_id"].unusable and not parted(problem, "loan_id")


def test_unlabeled_rows_leave_with_their_unit():
    table = panel()
    problem = problem_of(table.assign(y=table["y"].where(table.index < 150)), ignore="k")
    assert not parted(problem, "k")


@pytest.mark.parametrize("classes", [False, True])
def test_units_that_the_model_sees_get_both_answers(classes):
    table = panel()
    table["y"] = np.where(table["y"] > 1.5, "yes", "no") if classes else table["y"]
    assert answers(problem_of(table)) == ["none", "k"]
    for answer in ("none", "k"):
        assert not answers(problem_of(table, keep_together=answer))


def test_labels_that_the_features_explain_raise_no_question():
    assert not answers(problem_of(panel(effect=0)))


@pytest.mark.parametrize(("effect", "kept"), [(0, None), (1, "k")])
def test_an_ignored_date_is_a_unit_only_if_a_day_has_an_effect(effect, kept):
    table = panel(effect=effect)
    table["k"] = pd.to_datetime(table["k"], unit="D")
    assert problem_of(table, ignore="k", time="none").keep_together == kept


def test_a_study_in_time_is_left_alone():
    table = panel().assign(day=np.arange(480))
    for ignored in ((), "k"):
        problem = problem_of(table, time="day", ignore=ignored)
        assert problem.keep_together is None and not answers(problem)


@pytest.mark.parametrize("ignored", [(), ("hour", "leak", "job", "price")])
def test_measurements_and_categories_are_no_units(ignored):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        hour, job, price = (rng.integers(count, size=1500) for count in (48, 12, 40))
        y = np.sin(hour / 4) + rng.normal(size=12)[job] + rng.normal(size=40)[price]
        table = pd.DataFrame({"hour": hour, "job": [f"j{each}" for each in job], "y": y})
        table["price"], table["leak"] = price / 8, (10 * y + rng.normal(size=1500)).round()
        if ignored:
            table["hour"] = [f"{each // 2}:{each % 2 * 30:02}" for each in hour]
        table["x"], table["site"] = rng.normal(size=1500), rng.choice(["north", "south"], 1500)
        problem = problem_of(table, ignore=ignored)
        assert problem.keep_together is None and not answers(problem)


@pytest.mark.parametrize(
    ("wards", "effect", "kept"), [(30, 2, "ward"), (30, 0, "k"), (4, 2, "k")], ids=str
)
def test_of_nested_units_the_widest_with_an_effect_and_enough_values_is_kept(wards, effect, kept):
    table = panel(240, 4)
    ward = table["k"] % wards
    table["y"] += effect * np.random.default_rng(1).normal(size=wards)[ward]
    table["ward"] = ward.map("w{}".format)
    problem = problem_of(table, ignore=["k", "ward"])
    assert (problem.keep_together, parted(problem, "k"), answers(problem)) == (kept, 0, [])
    assert answers(problem_of(table)) == ["none", kept]
    assert answers(problem_of(table, ignore="k")) == (["k", "ward"] if kept == "ward" else [])


def test_units_that_cannot_be_kept_together_are_asked_about():
    table = panel()
    table["site"] = np.where(table["k"] < 2, "north", "south")
    problem = problem_of(table, ignore="k")
    assert problem.keep_together is None and answers(problem) == ["none", "k"]


def test_none_makes_each_row_a_unit_but_copies_name_nobody():
    problem = problem_of(pd.concat([panel()] * 2), ignore="k", keep_together="None")
    assert len(set(problem.rows.unit)) == 960 and len(set(problem.cases)) == 480


def test_a_column_called_none_is_meant_by_its_exact_name():
    table = panel().rename(columns={"k": "none"})
    assert answers(problem_of(table)) == ["NONE", "none"]
    named = prepare(Recipe(table, keep_together="none", **KEYS))
    assert not parted(named.problem, "none") and "keep_together='NONE'" in named.notices[-1]
    other = problem_of(table, keep_together="NONE")
    assert other.independent and "none" in [column.name for column in other.features]


@pytest.mark.parametrize("keywords", [{"ignore": "k"}, {"keep_together": "k"}])
def test_a_test_table_speaks_only_for_units_that_are_new(keywords):
    table, new = panel(), panel(first=100)
    problem = problem_of(table, test=new, **keywords)
    assert not answers(problem) and len(set(problem.rows.unit[problem.rows.test])) == 60
    assert answers(problem_of(table[:300], test=table[300:], **keywords)) == ["none"]
    few = prepare(Recipe(table[3:], test=pd.concat([new, table[:3]]), **KEYS | keywords))
    assert not answers(few.problem) and "3 test rows have the 'k'" in few.notices[-1]


def test_a_test_table_without_the_units_column_is_asked_about():
    table, test = panel(), panel(first=100).drop(columns="k")
    assert answers(problem_of(table, test=test, ignore="k")) == ["none"]
    assert not answers(problem_of(table, test=test, ignore="k", keep_together="none"))


def test_nothing_is_vouched_for_until_told(tmp_path):
    table = panel()
    with pytest.raises(InputError, match=r"keep_together='none'.*keep_together='k'"):
        quick(table, **KEYS).pick(rules=RULE)
    quick(table, keep_together="none", **KEYS).save(tmp_path / "told")
    told = Study.load(tmp_path / "told")
    assert (
        told.pick(rules=RULE)
        .scores()
        .equals(quick(table, keep_together="NONE", **KEYS).pick(rules=RULE).scores())
    )


def test_a_found_column_outlives_a_reload_and_serves_new_rows(tmp_path):
    quick(panel(), ignore="k", **KEYS).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    assert any("same 'k' were kept together" in said for said in study.warnings)
    studies = [study, *(quick(panel(), ignore="k", keep_together=k, **KEYS) for k in ("k", "none"))]
    found, named, none = (each.pick(rules=RULE).check(panel(first=100)) for each in studies)
    pd.testing.assert_frame_equal(found, named)
    assert (found["high"] - found["low"])[0] > 1.3 * (none["high"] - none["low"])[0]


def test_a_study_whose_folds_parted_its_units_says_to_learn_again(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(preparing, "unit_columns", lambda *_: [])
        quick(panel(), ignore="k", **KEYS).save(tmp_path / "study")
    with pytest.raises(InputError, match=r"not held out together.*learn again"):
        Study.load(tmp_path / "study").pick(rules=RULE)


def test_a_unit_that_gives_away_the_target_is_not_cured_by_ignoring_it():
    table = panel(effect=10)
    study = quick(table.assign(k=table["k"].map("p{}".format)), **KEYS)
    (said,) = (said for said in study.warnings if "'k' gives away" in said)
    assert "keep_together='k'" in said and not any("ignore" in said for said in study.warnings)


def test_new_study_asks_before_learning():
    assert "keep_together='k'" in plan(Recipe(panel(), **KEYS)).notices[0]
    assert plan(Recipe(panel(), ignore="k", **KEYS)).roles["k"] == "For measuring"


@pytest.mark.parametrize(
    ("name", "unit", "without_ids"),
    [
        ("Customer no", True, True),
        ("patientID", True, True),
        ("id", True, True),
        ("region_id", True, False),
        ("patient age", False, False),
        ("number", False, False),
    ],
)
def test_names_that_hint_at_a_unit(name, unit, without_ids):
    assert (names_a_unit(name), names_a_unit(name, any_id=False)) == (unit, without_ids)
