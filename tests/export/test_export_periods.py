"""The study, a second table and the exported pipeline give a period the same meaning."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io

from mol_core import Study
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from tests.simulations import quick
from tests.tables.test_periods import written

WAYS = {
    "month": "{d:%b}-{yy}|{d:%b}. {y}|{n}.{y}|{y}.{n:02}|{n:02}{y}|{y}{n:02}|{n},{y}",
    "quarter": "{y}Q{n}|{y}.{n}",
    "week": "{y}-W{n:02}|{y}{n:02}",
}


def simulated(cells):
    at = np.arange(144) % len(cells)
    table = pd.DataFrame({"when": pd.Series(cells).take(at).array, "site": np.arange(144) // 72})
    return table.assign(x=np.arange(144) % 7, y=at + np.arange(144) % 7)


def shipped(source, folder, **keywords):
    quick(source, target="y", per="site", max_models=2, **keywords).save(folder / "study")
    study = Study.load(folder / "study")
    assert record_of(study).problem.columns["when"].kind == "date"
    assert not [warning for warning in study.warnings if "exported model" in warning]
    assert to_bytes(study.pick(), "onnx")
    data = to_bytes(study.pick(), "skops")
    pipeline = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    return pipeline, study.pick().predict(source)["prediction"].to_numpy()


@pytest.mark.parametrize(
    ("unit", "way"), [(unit, way) for unit, ways in WAYS.items() for way in ways.split("|")]
)
def test_the_pipeline_takes_the_file_as_pandas_and_polars_read_it(tmp_path, unit, way):
    cells, path = written(unit, way), tmp_path / "table.csv"
    simulated([*cells, "", "999999"]).to_csv(path, index=False)
    pipeline, expected = shipped(path, tmp_path, missing=[999999])
    assert np.corrcoef(expected, pd.read_csv(path)["y"])[0, 1] > 0.9
    assert pipeline.predict(pd.read_csv(path)) == pytest.approx(expected)
    assert pipeline.predict(pl.read_csv(path)) == pytest.approx(expected)
    header, *lines = path.read_text().splitlines()
    for at in (0, 9, 12, 21, len(cells), len(cells) + 1):
        row = pd.read_csv(io.StringIO(f"{header}\n{lines[at]}"))
        assert pipeline.predict(row) == pytest.approx([expected[at]]), lines[at]


@pytest.mark.parametrize(
    "cells",
    [
        pd.period_range("2020-01-01", periods=70, freq="W"),
        pd.array([*map(int, written("month", "{y}{n:02}")), None], "Int64"),
        pd.array([*map(float, written("month", "{n}.{y}")), "01.2022"], object),
    ],
    ids=["weeks of pandas", "nullable", "numbers and text"],
)
def test_the_pipeline_takes_typed_periods(tmp_path, cells):
    pipeline, expected = shipped(simulated(cells), tmp_path)
    assert pipeline.predict(simulated(cells)) == pytest.approx(expected)


def test_the_pipeline_does_not_guess_at_a_lost_zero(tmp_path):
    table = simulated(written("month", "{y}.{n}"))
    table.to_csv(tmp_path / "table.csv", index=False)
    pipeline, expected = shipped(tmp_path / "table.csv", tmp_path)
    assert pipeline.predict(table) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"2019\.1"):
        pipeline.predict(pd.read_csv(tmp_path / "table.csv"))
