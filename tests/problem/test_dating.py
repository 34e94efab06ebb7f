"""Dated rows are measured forward, unless the user says that their order does not matter."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.problem.holding_out.periods import periods_of
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of
from tests.problem.test_periods import dated
from tests.simulations import quick, stores

KEYS = {"target": "y", "per": "group", "max_models": 6}
SALES = {"target": "sales", "per_side": True}


def problem_of(table, keys=KEYS, **keywords):
    return prepare(Recipe(table, **keys | keywords)).problem


@pytest.mark.parametrize("ignore", [(), "when"])
def test_the_default_is_the_study_that_names_the_dates(ignore, tmp_path):
    dated(walk=0.2).to_csv(path := tmp_path / "table.csv", index=False)
    found, told = (quick(path, **KEYS, ignore=ignore, time=time) for time in (None, "when"))
    pd.testing.assert_frame_equal(found.front, told.front)
    assert any("'when' dates the rows" in said and "time='none'" in said for said in found.warnings)
    found.save(tmp_path / "s")
    assert len(periods_of(record_of(Study.load(tmp_path / "s")).problem)) == 5


@pytest.mark.parametrize("word", ["none", "None"])
def test_none_shuffles_and_asks_nothing(word, tmp_path):
    quick(dated(walk=0.4), **KEYS, time=word).save(tmp_path / "s")
    study = Study.load(tmp_path / "s")
    assert len(record_of(study).held_out.rows) == 800
    assert study.pick(rules="rmse<=5").rules["state"].tolist() == ["holds with confidence"]
    assert not any("'when'" in said and "rows" in said for said in study.warnings)


def test_a_column_called_none_is_a_column():
    table = dated().rename(columns={"when": "none"})
    assert [problem_of(table, time=word).time for word in ("none", "NONE")] == ["none", None]


def test_a_date_that_describes_a_person_orders_nothing():
    table, rng = dated().reset_index(drop=True), np.random.default_rng(1)
    years = pd.Timestamp("1950") + pd.to_timedelta(rng.integers(18_000, size=len(table)), "D")
    assert problem_of(table.rename(columns={"when": "birth_date"})).time is None
    assert problem_of(table.assign(when=years)).time is None
    assert problem_of(table.assign(when=years), ignore="when").time is None


def test_of_two_dates_the_one_whose_neighbors_are_alike_is_the_time():
    table = dated(walk=0.4)
    table.insert(0, "joined", table["when"].sample(frac=1, random_state=1).to_numpy())
    assert problem_of(table).time == "when"


@pytest.mark.parametrize("ignore", [(), "when"])
def test_a_test_table_is_the_next_period_only_if_it_is_later(ignore):
    table = dated(walk=0.4)
    early = table["when"] < "2020-11-01"
    assert problem_of(table[early], test=table[~early], ignore=ignore).time == "when"
    mixed = quick(table[:600], test=table[600:], **KEYS, ignore=ignore)
    with pytest.raises(InputError, match=r"test rows are not later.*time='none'"):
        mixed.pick(rules="rmse<=50")
    assert quick(table[:600], test=table[600:], **KEYS, time="none").pick(rules="rmse<=50")


def test_dates_that_cannot_be_measured_forward_stop_only_rules_that_they_would_flatter():
    for walk in (0.0, 0.4):
        table = dated(walk=walk)
        table.loc[(table["group"] == "g0") == (table["when"] < "2020-07-01"), "y"] = np.nan
        record = record_of(quick(table, **KEYS))
        assert record.time is None
        assert any("neighbors in 'when'" in said for said in record.doubts) == bool(walk)


def test_units_that_come_back_are_parted_by_time_alone():
    table = stores(40, 60)
    table = table[table["date"].rank(method="dense") > table["store"] - 10]
    past, later = (table[(table["date"] < "2022-07") == early] for early in (True, False))
    study = quick(past, **SALES, time="date", keep_together="store", model="trees", teacher="auto")
    periods, choice = periods_of(record_of(study).problem), study.pick()
    assert all(a.last < b.first for a, b in pairwise(periods))
    true = np.abs(choice.pipeline.predict(later) - later["sales"]).mean()
    assert 0.5 < choice.measured.sum() / true < 2
    assert any("'store' come back" in said for said in study.warnings)


def test_a_short_stay_is_never_on_both_sides_of_a_split():
    table = dated()
    table["stay"] = "s" + (table["when"].dt.day_of_year // 9 + 100 * table["when"].dt.year).astype(
        str
    )
    problem = problem_of(table, keep_together="stay")
    stay, when = problem.table["stay"], problem.table["when"]
    for split in problem.splits:
        assert not set(stay[split.training]) & set(stay[split.held_out])
        assert when[split.training].max() < when[split.held_out].min()


def test_to_ask_for_new_units_outranks_dates_that_nobody_named():
    problem = problem_of(stores(30, 40), SALES, keep_together="store")
    assert problem.time is None
    assert (pd.Series(problem.rows.fold).groupby(problem.table["store"]).nunique() == 1).all()
