"""Tables of polars and Arrow."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from mol_core import InputError
from tests.export.test_export import COLOR, FEATURES, simulated
from tests.simulations import quick

KEYS = {"target": "sick", "per": "site", "max_models": 4}
FORMS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(),
}


def table(seed):
    rows = simulated(seed)[[*FEATURES, "site", "sick"]].sample(frac=1, random_state=0)
    codes = rows.index.to_series().mod(3).astype("Int64").mask(rows["x"] > 1)
    return rows.astype({COLOR: "category"}).assign(code=codes)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_table_gives_what_its_pandas_frame_does(form):
    def learned(make):
        unlabeled = make(table(1).drop(columns="sick"))
        return quick(make(table(0)), unlabeled=unlabeled, test=make(table(2)), **KEYS)

    study, expected = learned(form), learned(lambda frame: frame)
    assert study.front.equals(expected.front)
    assert study.pick().check(form(table(3))).equals(expected.pick().check(table(3)))


def test_an_export_takes_a_polars_frame():
    rows = table(0)
    pipeline = quick(pl.from_pandas(rows), **KEYS).pick().pipeline
    assert np.allclose(pipeline.predict_proba(pl.from_pandas(rows)), pipeline.predict_proba(rows))


@pytest.mark.parametrize("given", [pl.Series([1, 2]), pl.LazyFrame({"x": [1]}), {"x": [1]}])
def test_what_is_no_table_is_refused_with_the_way_out(given):
    with pytest.raises(InputError, match=r"whole table|polars or Arrow that is not lazy"):
        quick(given, **KEYS)
