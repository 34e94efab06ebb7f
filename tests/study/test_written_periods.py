"""A column of periods orders the rows, and is shown and typed as it is written."""

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from mol_core import InputError
from mol_core.problem.holding_out.periods import periods_of
from mol_core.study.study import record_of
from tests.export.test_export_periods import shipped, simulated
from tests.simulations import quick
from tests.tables.test_periods import written


def test_months_as_numbers_are_measured_in_their_order():
    table = simulated([float(cell) for cell in written("month", "{n}.{y}")])
    study = quick(table, target="y", per="site", time="when", max_models=2)
    periods = periods_of(record_of(study).problem)
    assert (periods[0].first, periods[-1].last) == ("07.2020", "12.2021")


def test_the_time_column_says_what_is_in_doubt():
    table = simulated(pd.date_range("2015-01-01", periods=72).strftime("%b-%d"))
    with pytest.raises(InputError, match="a month with a year or with a day"):
        quick(table, target="y", per="site", time="when")


def test_groups_of_periods_are_named_and_cut_as_written():
    cells = written("quarter", "{y}.{n}")
    study = quick(simulated(cells), target="y", per="site", max_models=2)
    assert list(study.pick().scores(by="when")["group"].unique())[1:13] == cells
    cut = study.pick().scores(by="when cut 2020.3")
    assert list(cut["group"].unique())[1:3] == ["before 2020.3", "from 2020.3"]
    assert record_of(study).encoder.parts[0].described[1] == "quarters written as `2024.2`"


def test_each_period_can_be_an_objective():
    cells = written("quarter", "{n}Q{yy}")[2:8]
    study = quick(simulated(cells), target="y", per="when", max_models=8)
    rows = [objective.rows["when"] for objective in record_of(study).problem.objectives]
    assert [own[0] for own in rows] == cells


@pytest.mark.parametrize("own", [False, True])
def test_periods_that_parquet_cannot_hold_are_exported(tmp_path, own):
    cells = written("month", "{n}.{y}")
    table = simulated(pd.array([*map(float, cells[:18]), *cells[18:]], object))
    if own:
        model = make_pipeline(make_column_transformer(("passthrough", ["x"])), Ridge())
        choice = quick(table, target="y", per="site", model=model, max_models=2).pick()
        pipeline, expected = choice.pipeline, choice.predict(table)["prediction"].to_numpy()
    else:
        pipeline, expected = shipped(table, tmp_path)
    assert pipeline.predict(table) == pytest.approx(expected)
