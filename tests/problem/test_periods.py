"""With `time`, what is measured was foretold from earlier rows alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from mol_core import InputError, Study
from mol_core.problem.holding_out.periods import periods_of
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle, paperwork
from tests.simulations import groups, quick

KEYS = {"target": "y", "per": "group", "time": "when", "max_models": 6}


def dated(rows=400, walk=0.0, **keywords):
    """A row a day in each group, in no order. The level of `y` takes steps of the size `walk`."""
    table, rng = groups(2, rows, rows, **keywords), np.random.default_rng(0)
    table["when"] = np.tile(pd.date_range("2020-01-01", periods=rows), 2)
    if walk:
        table["y"] += np.tile(rng.normal(0, walk, rows).cumsum(), 2)
    return table.sample(frac=1, random_state=0)


def test_every_split_learns_from_earlier_rows():
    problem = record_of(quick(dated(), **KEYS)).problem
    when = problem.table["when"]
    assert all(when[split.training].max() < when[split.held_out].min() for split in problem.splits)
    periods = periods_of(problem)
    assert len(periods) == 5 and periods[-1].last == "2021-02-03"
    assert sum(period.rows for period in periods) == pytest.approx(400, abs=15)


@pytest.mark.parametrize(
    "options", [{"model": "auto", "teacher": "auto"}, {"model": Ridge()}], ids=["auto", "own"]
)
def test_later_rows_do_not_reach_an_earlier_period(options):
    table = dated().assign(shop=lambda rows: np.where(rows["x0"] > 0, "a", "b"))
    late = table["when"] > "2020-12-01"
    changed = table.copy()
    changed.loc[late, ["x1", "y"]] *= 50
    changed.loc[late, "shop"] = "new"

    def early_predictions(rows):
        study = quick(rows, **KEYS, **options)
        record = record_of(study)
        model = study.pick({"g0": 0.3, "g1": 0.7}, scale="raw", exact=True)
        assert model.measured.notna().all()
        raw = evaluator_of(study).held_out.raw([record.models.index[model.id]])
        return raw[record.problem.rows.fold[record.held_out.rows] <= 1]

    assert early_predictions(changed) == pytest.approx(early_predictions(table), abs=1e-6)


def test_a_wandering_level_is_measured_truly_unless_order_is_said_not_to_matter():
    table = dated(500, walk=0.4, noise=0.2)
    past, later = (table[(table["when"] < "2021-03-01") == early] for early in (True, False))
    rich = {"model": "trees", "teacher": "auto"}
    shuffled, forward = (quick(past, **KEYS | rich | change) for change in ({"time": "none"}, {}))

    def true_over_measured(choice):
        return ((choice.pipeline.predict(later) - later["y"]) ** 2).mean() / choice.measured.mean()

    assert true_over_measured(forward.pick()) < 1.5 and true_over_measured(shuffled.pick()) > 2.5


@pytest.mark.parametrize("classes", [0, 2])
def test_a_reloaded_study_measures_exact_solves_and_names_its_periods(classes, tmp_path):
    study = quick(dated(classes=classes), **KEYS)
    study.save(tmp_path / "s")
    loaded, weights = Study.load(tmp_path / "s"), {"g0": 0.31, "g1": 0.69}
    first, second = (each.pick(weights, exact=True) for each in (study, loaded))
    pd.testing.assert_series_equal(first.measured, second.measured)
    assert (first.measured / study.pick(weights).measured).between(0.7, 1.4).all()
    card = paperwork(bundle(second))
    for period in periods_of(record_of(loaded).problem):
        assert period.first in card.replace("\\", "") and period.last in card.replace("\\", "")


def test_test_rows_from_the_past_are_no_forecast():
    table = dated()
    early = table["when"] < "2020-09-01"
    for training, warned in ((early, False), (~early, True)):
        study = quick(table[training], test=table[~training], **KEYS)
        assert any("not those of a forecast" in said for said in study.warnings) == warned


def test_rows_without_a_time_are_never_measured_or_measured_with():
    table = dated().reset_index(drop=True)
    table.loc[:29, "when"] = pd.NaT
    study = quick(table, **KEYS)
    problem = record_of(study).problem
    timeless = problem.table["when"].isna()
    assert not any((split.training | split.held_out)[timeless].any() for split in problem.splits)
    assert any("30 rows have no 'when'" in said for said in study.warnings)


@pytest.mark.parametrize(
    ("cells", "said"),
    [(["spring", "fall"], "needs dates"), ([2020, 2021], "only 2 points"), ([np.nan] * 2, "when")],
)
def test_a_column_that_gives_no_order_is_refused(cells, said):
    with pytest.raises(InputError, match=said):
        quick(dated().assign(when=cells * 400), **KEYS)
