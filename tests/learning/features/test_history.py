"""Forecasts: trends, many series in one table, the naive baselines, and no false alarms."""

import joblib
import numpy as np
import pandas as pd
import pytest

from mol_core import Study
from mol_core.learning.setup import set_up
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of
from tests.choices import bundle, paperwork
from tests.simulations import quick, stores

SALES = {"target": "sales", "per_side": True}
AUTO = {"model": "auto", "teacher": "auto"}


def growing(seed=0, bend=0.0):
    rng, day = np.random.default_rng(seed), np.arange(790)
    promo, heat = 1 * (rng.random(790) < 0.2), rng.normal(size=790)
    sales = 100 + 0.3 * day + 15 * promo + bend * heat**2 + rng.normal(0, 4, 790)
    table = pd.DataFrame({"day": day, "promo": promo, "heat": heat, "sales": sales})
    return table[:700], table[700:]


def parted(table, weeks=10):
    early = table["date"] < table["date"].unique()[-weeks]
    return table[early], table[~early]


@pytest.mark.parametrize(("bend", "model"), [(0, "auto"), (12, "auto"), (12, "trees")])
def test_a_service_level_follows_a_trend(bend, model):
    past, later = growing(bend=bend)
    study = quick(past, **SALES | AUTO | {"model": model}, time="day")
    predicted = study.pick({"too low": 9, "too high": 1}).pipeline.predict(later)
    assert np.mean(predicted >= later["sales"]) >= 0.8
    assert np.abs(predicted - later["sales"]).mean() < 12


@pytest.mark.parametrize("loss", ["square", "poisson"])
def test_a_mean_follows_a_trend_in_each_group(loss):
    past, later = growing(bend=12)
    study = quick(past, target="sales", per="promo", use_group=True, time="day", loss=loss, **AUTO)
    assert abs((study.pick().pipeline.predict(later) - later["sales"]).mean()) < 20


def test_a_random_walk_is_seldom_taken_for_a_trend():
    def trend(seed):
        walk = np.random.default_rng(seed).normal(size=400).cumsum()
        read = prepare(
            Recipe(pd.DataFrame({"day": range(400), "sales": walk}), **SALES, time="day")
        )
        return set_up(read.problem, read.recipe).history is not None

    assert sum(map(trend, range(40))) <= 4


@pytest.fixture(scope="module")
def chain():
    past, later = parted(stores(walk=0.02, peaks=0.8, weeks=135))
    return quick(past, **SALES | AUTO), past, later


def test_numbered_stores_beat_their_median_their_last_value_and_last_year(chain):
    study, past, later = chain
    own, known = past.groupby("store")["sales"], past.set_index(["store", "date"])["sales"]
    a_year_ago = list(zip(later["store"], later["date"] - pd.Timedelta(weeks=52), strict=True))
    naive = later["store"].map(own.median()), later["store"].map(own.last()), known[a_year_ago]
    errors = [np.abs(each.to_numpy() - later["sales"]).mean() for each in naive]
    assert np.abs(study.pick().pipeline.predict(later) - later["sales"]).mean() < min(errors)
    assert any("'store' names a series" in said for said in study.warnings)
    assert not any(said.severity == "grave" for said in study.warnings)


def test_the_baselines_know_only_the_labels_before_each_period(chain):
    study, past, _ = chain
    record, errors = record_of(study), {"last value": [], "seasonal repeat": []}
    for split in record.problem.splits:
        known, rows = past[split.training], past[split.held_out]
        last = rows["store"].map(known.groupby("store")["sales"].last())
        earlier = known.assign(date=known["date"] + pd.Timedelta(weeks=52))
        repeat = rows[["store", "date"]].merge(earlier, "left")["sales"].to_numpy()
        errors["last value"] += list(np.abs(last - rows["sales"]))
        errors["seasonal repeat"] += list(np.abs(repeat - rows["sales"]))
    for name, own in errors.items():
        assert record.rival("baselines")[0][record.summary.baselines.index(name)].sum() == (
            pytest.approx(np.mean(own))
        )
        assert name in study.baselines.index and f"for the {name}" in study.verdict


def test_every_export_and_a_reload_keep_the_levels_and_seasons(chain, tmp_path):
    study, past, later = chain
    study.save(tmp_path / "s")
    choice = Study.load(tmp_path / "s").pick({"too low": 7.3, "too high": 1}, exact=True)
    assert (
        (choice.measured / study.pick({"too low": 7, "too high": 1}).measured)
        .between(0.8, 1.2)
        .all()
    )
    # ONNX is held against the study as it is written.
    for name in ("m.onnx", "m.skops", "m.joblib"):
        choice.export(tmp_path / name)
    odd = later.head(3).assign(store=[99, 1, 2], date=pd.to_datetime(["2024", "1999", "2031"]))
    rows = pd.concat([past[::40], later, odd], ignore_index=True)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    shipped = joblib.load(tmp_path / "m.joblib").predict(pd.read_csv(tmp_path / "rows.csv"))
    with pytest.warns(UserWarning, match="does not know the 'store'"):
        assert shipped == pytest.approx(choice.predict(rows)["prediction"].to_numpy())
    assert "level and season" in paperwork(bundle(choice))


def test_a_model_that_cannot_see_the_series_is_told_that_it_loses():
    said = quick(stores(), **SALES, ignore="store").warnings
    assert any("loses to the" in each and "let the model see 'store'" in each for each in said)


def test_only_a_code_that_repeats_at_every_date_is_a_category():
    table, rng = stores(), np.random.default_rng(0)
    table = table.assign(staff=rng.integers(2, 7, len(table)), size=table["store"] * 100)
    both = pd.concat([table.assign(item=item) for item in (1, 2)], ignore_index=True)
    hourly = table.drop(columns="size").rename(columns={"store": "hour"})
    for rows, codes in ((table, {"store"}), (both, {"store", "item"}), (hourly, set())):
        features = prepare(Recipe(rows, **SALES)).problem.features
        assert {column.name for column in features if column.categorical} == codes


@pytest.mark.parametrize("labeled", [1.0, 0.1])
def test_a_date_a_store_and_a_lag_are_no_leak_but_a_copy_is(labeled):
    table, rng = stores(walk=0.01), np.random.default_rng(0)
    own = table.groupby("store")["sales"]
    table = table.assign(a=own.shift(), b=own.shift(52), c=own.shift().rolling(4).mean())
    table["revenue"] = table["sales"] * rng.normal(2.5, 0.002, len(table))
    table["sales"] = table["sales"].where(rng.random(len(table)) < labeled)
    said = [
        each for each in quick(table, **SALES).warnings if "gives away" in each or "cop" in each
    ]
    assert len(said) == 1 and "'revenue'" in said[0]
    alone = quick(growing()[0], **SALES, time="day").warnings
    assert not any("gives away" in each or "copies" in each for each in alone)
