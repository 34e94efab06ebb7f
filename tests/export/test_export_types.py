"""Every pandas and Arrow type: refused by name, or exported as the study reads it, row by row."""

import io
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core import InputError, Study
from mol_core.deciding.checking.new_rows import open_for
from mol_core.export import cleaning
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from tests.choices import predictions
from tests.simulations import quick

ROWS = 48
WHOLE, FRACTIONS, WORDS = [3, 1, 20, 7], [0.1, 2.5, 1.3, 7.0], ["red", "grün", "blue", "7"]
DAYS = [date(2024, 1, 31), date(2024, 3, 1), date(2023, 5, 6), date(2024, 7, 4)]
MOMENTS = [datetime(d.year, d.month, d.day, 5 * at) for at, d in enumerate(DAYS)]
TIMES = [time(14, 35), time(0, 5, 7), time(9, 0, 0, 500_000), time(23, 59)]
DECIMALS = [Decimal(it) for it in ("1.500", "2.250", "-0.125", "7.000")]
BYTES = [word.encode() for word in WORDS]
INTERVALS = pd.interval_range(0, 40, 4)
SPANS = [timedelta(hours=it) for it in WHOLE]


def typed(values, dtype=None):
    return pd.Series(
        values, dtype=pd.ArrowDtype(dtype) if isinstance(dtype, pa.DataType) else dtype
    )


def categorical(values):
    return pd.Series(pd.Categorical(values))


INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
MASKED = [name.title().replace("Ui", "UI") for name in INTEGERS]
UNITS = ("s", "ms", "us", "ns")
NUMBERS = {
    **{it: typed(WHOLE, it) for it in (*INTEGERS, *MASKED)},
    **{f"arrow {it}": typed(WHOLE, f"{it}[pyarrow]") for it in INTEGERS},
    **{it: typed(FRACTIONS, it) for it in ("float16", "float32", "float64", "Float32", "Float64")},
    **{f"arrow {it}": typed(FRACTIONS, it) for it in (pa.float16(), pa.float32(), pa.float64())},
    "sparse": typed(FRACTIONS, "Sparse[float]"),
    "objects, whole": typed([1, 2, 3, 10**20], object),
    "objects, mixed numbers": typed([1, 2.5, np.float32(3), np.int8(4)], object),
    "objects, decimals": typed(DECIMALS, object),
    "objects, decimals and floats": typed([*DECIMALS[:2], 0.5, 3], object),
    "objects, numbers and text": typed([1.234, "2,5", 3, "1.000,5"], object),
    "decimal128": typed(DECIMALS, pa.decimal128(9, 3)),
    "decimal256": typed(DECIMALS, pa.decimal256(50, 3)),
    "numerals": typed(["1.5", "2", " 3", "1e1"], "string"),
    "accounting": typed(["$(1,200.00)", " $-   ", "$   1,300.50", "$7.00"]),
    "times": typed(TIMES, object),
    "time32": typed([it.replace(microsecond=0) for it in TIMES], pa.time32("s")),
    "time64": typed(TIMES, pa.time64("us")),
    "times as text": typed(["2:35 PM", "12:05 AM", "12:30 pm", "9:00"]),
}
BOOLEANS = {
    **{str(it): typed([True, False] * 2, it) for it in (bool, "boolean", object, pa.bool_())},
    "categorical booleans": categorical([True, False] * 2),
}
DATES = {
    **{f"datetime {it}": typed(MOMENTS, f"datetime64[{it}]") for it in UNITS},
    **{f"timestamp {it}": typed(MOMENTS, pa.timestamp(it)) for it in UNITS},
    "zoned": typed(MOMENTS).dt.tz_localize("Asia/Kolkata"),
    "arrow zoned": typed(MOMENTS, pa.timestamp("us", "America/New_York")),
    "date32": typed(DAYS, pa.date32()),
    "date64": typed(DAYS, pa.date64()),
    "objects, days": typed(DAYS, object),
    "objects, far days": typed([*DAYS[:2], date(1500, 1, 1), date(2500, 1, 1)], object),
    "objects, zones": typed(
        [
            it.replace(tzinfo=z)
            for it, z in zip(MOMENTS, [UTC, timezone(SPANS[0])] * 2, strict=True)
        ],
        object,
    ),
    "objects, dates and text": typed([*MOMENTS[:2], "31/01/2023", "02/03/2024"], object),
    "months": typed(pd.period_range("2024-01", periods=4, freq="M")),
    "quarters": typed(pd.period_range("2024Q1", periods=4, freq="Q")),
}
CATEGORIES = {
    **{str(it): typed(WORDS, it) for it in ("str", "string[python]", "string[pyarrow]", "object")},
    **{f"arrow {it}": typed(WORDS, it) for it in (pa.string(), pa.large_string())},
    **{f"arrow {it}": typed(BYTES, it) for it in (pa.binary(), pa.large_binary())},
    "fixed binary": typed([b"ab", b"cd", b"ef", b"gh"], pa.binary(2)),
    "bytes": typed(BYTES, object),
    "dictionary": typed(["01", "02", "3", "4"], pa.dictionary(pa.int8(), pa.string())),
    "categorical words": categorical(WORDS),
    "categorical zip codes": categorical(["02134", "10001", "94110", "00501"]),
    "categorical whole": categorical(WHOLE),
    "categorical large": categorical([2**53 + 2 * it for it in WHOLE]),
    "categorical masked": typed(WHOLE, "Int64").astype("category"),
    "categorical floats": categorical(FRACTIONS),
    "categorical float32": categorical(np.float32(FRACTIONS)),
    "categorical days": categorical(pd.to_datetime(DAYS).as_unit("ns")),
    "categorical zoned": categorical(pd.to_datetime(MOMENTS, utc=True)),
    "categorical spans": categorical(SPANS),
    "categorical mixed": categorical([1, "a", 2.5, "b"]),
    "cut": categorical(INTERVALS),
    "cut, fractions": categorical(pd.interval_range(0.5, 2.5, 4)),
    "cut, days": categorical(pd.interval_range(pd.Timestamp("2024-01-01"), periods=4)),
    "intervals": typed(INTERVALS),
    "fractions": typed([Fraction(1, it) for it in WHOLE], object),
    "uuids": typed([uuid.UUID(int=7**40 * it) for it in WHOLE], object),
    "tuples": typed([(1, 2), (3,), ("a",), (1, 3)], object),
    "list": typed([[1], [1, 2], [3], [4, 5]], pa.list_(pa.int64())),
    "struct": typed([{"a": it} for it in WORDS], pa.struct([("a", pa.string())])),
    "map": typed([[(it, 1)] for it in WORDS], pa.map_(pa.string(), pa.int8())),
}
REFUSED = {
    "timedelta": typed(SPANS),
    "duration": typed(SPANS, pa.duration("s")),
    "objects, spans": typed(SPANS, object),
    "complex": typed([1j, 2, 3, 4]),
    "undecodable": typed([b"\xff", b"\xfe", b"a", b"b"], object),
}
KINDS = {"number": NUMBERS, "boolean": BOOLEANS, "date": DATES, "text": CATEGORIES}
TYPES = NUMBERS | BOOLEANS | DATES | CATEGORIES | REFUSED


def table_of(values):
    """`cell` has gaps, and `full` has none."""
    rng = np.random.default_rng(0)
    first, second = (rng.permutation(ROWS) % len(values) for _ in range(2))
    cells = {"cell": np.where(np.arange(ROWS) % 9 == 4, -1, first), "full": second}
    table = pd.DataFrame({k: values.reindex(at).reset_index(drop=True) for k, at in cells.items()})
    table = table.assign(x=rng.normal(size=ROWS), g=np.arange(ROWS) % 2)
    return table.assign(y=first - second + table["x"] * table["g"])


def fitted(source, **keywords):
    study = quick(source, target="y", per="g", max_models=2, **keywords)
    frame = open_for(record_of(study), source).frame()
    return study, predictions(study.pick(), frame)["prediction"].to_numpy()


def check_rows(study, pipeline, table, expected):
    assert pipeline.predict(table) == pytest.approx(expected)
    for rows in (np.flatnonzero(table["cell"].notna()), [4], [0]):
        assert pipeline.predict(table.iloc[rows]) == pytest.approx(expected[rows])
        frame = open_for(record_of(study), table.iloc[rows]).frame()
        own = predictions(study.pick(), frame)["prediction"].to_numpy()
        assert own == pytest.approx(expected[rows])


def forms(table, path):
    """The frame, and its Parquet file as pandas or else Arrow saves it, with what pandas reads."""
    yield table, table
    for metadata in (True, False):
        try:
            saved = pa.Table.from_pandas(table)
            pq.write_table(saved if metadata else saved.replace_schema_metadata(), path)
            raw = pd.read_parquet(path)
        except (pa.ArrowException, TypeError, ValueError, OverflowError, NotImplementedError):
            continue
        yield path, raw
        return


@pytest.mark.parametrize("name", TYPES)
def test_a_type_is_refused_by_name_or_exported_as_it_is_learned(tmp_path, name):
    for source, raw in forms(table_of(TYPES[name]), tmp_path / "table.parquet"):
        if name in REFUSED:
            with pytest.raises(InputError, match="column 'cell'"):
                fitted(source)
            continue
        study, expected = fitted(source)
        problem = record_of(study).problem
        assert [column.name for column in problem.features] == ["cell", "full", "x"]
        for column in problem.features[:2]:
            assert name in KINDS[column.kind]
            assert problem.table[column.name].nunique() == len(set(map(str, TYPES[name])))
        check_rows(study, study.pick().pipeline, raw, expected)


def tensor(cells, column):
    """As docs/export.md says, from the raw cells."""
    if column.kind == "text":
        return cells.astype("str").fillna("").to_numpy(object)
    if column.kind == "date":
        cells = (pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    if column.clock:
        cells = pd.to_timedelta(cells.astype("str")).dt.total_seconds() / 3600
    return cells.astype(object).fillna(np.nan).to_numpy(float)


@pytest.mark.parametrize(
    "name", ["cut", "categorical whole", "categorical days", "decimal128", "times", "zoned"]
)
def test_each_export_of_a_saved_study_takes_raw_rows(tmp_path, name):
    table = table_of(TYPES[name])
    study, expected = fitted(table, missing=["1900-01-01", "00:00"], model="trees")
    study.save(tmp_path / "study")
    choice = Study.load(tmp_path / "study").pick()
    check_rows(study, joblib.load(io.BytesIO(to_bytes(choice, "joblib"))), table, expected)
    data = to_bytes(choice, "skops")
    loaded = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    check_rows(study, loaded, table, expected)
    session = onnxruntime.InferenceSession(to_bytes(choice, "onnx"))
    column = record_of(study).encoder.parts[0].column
    for rows in (table, table.dropna()):
        inputs = {it: tensor(rows[it], column) for it in ("cell", "full")} | {"x": rows["x"].values}
        assert session.run(None, inputs)[0] == pytest.approx(expected[rows.index])


@pytest.mark.parametrize("name", ["cut", "categorical whole", "bytes", "times", "date32"])
def test_an_own_estimator_gets_the_cells_that_it_learned_from(name):
    table, one_hot = table_of(TYPES[name]), OneHotEncoder(handle_unknown="ignore")
    model = make_pipeline(
        make_column_transformer((one_hot, ["cell" if name in CATEGORIES else "full"])), Ridge()
    )
    study, expected = fitted(table, model=model)
    check_rows(study, study.pick().pipeline, table, expected)


def test_a_saved_study_checks_its_export_on_raw_rows(tmp_path, monkeypatch):
    fitted(table_of(TYPES["accounting"]))[0].save(tmp_path / "study")
    # This changes no cleaned cell, and drops the sign of a raw one.
    monkeypatch.setattr(cleaning, "CURRENCIES", "$()")
    with pytest.raises(InputError, match="predicts differently"):
        _ = Study.load(tmp_path / "study").pick().pipeline


def test_names_that_are_numbers_work_everywhere(tmp_path):
    table = table_of(TYPES["float64"]).set_axis(range(5), axis=1)
    table.to_parquet(tmp_path / "table.parquet")
    expected = fitted(table_of(TYPES["float64"]))[1]
    for source in (table, tmp_path / "table.parquet"):
        quick(source, target=4, per=3, max_models=2).save(tmp_path / "study")
        data = to_bytes(Study.load(tmp_path / "study").pick(), "skops")
        pipeline = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
        for rows in (table, table[[2, 1, 0]], table.rename(columns=str), table.to_numpy()):
            assert pipeline.predict(rows) == pytest.approx(expected)
