"""The pipeline takes a file as pandas reads it, and predicts what `predict` does from that file."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mol_core import Study
from mol_core.deciding.checking.new_rows import open_for
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.record import Record
from mol_core.study.choice import to_bytes
from mol_core.study.study import record_of
from tests.choices import predictions
from tests.simulations import groups, quick

COLUMNS = {
    "question marks": (["1.5", "?", " 2", "-"], {}),
    "placeholder": (["1.5", "-200", "3", "-200.0"], {"missing": [-200]}),
    "infinity": (["1.5", "inf", "3", "-inf"], {"missing": ["inf"]}),
    "decimal commas": (["1,5", "1.234,5", "3", ""], {}),
    "money": (["$1,234.50", "($300)", "$12,345,678", "\N{MINUS SIGN}7", "1 000", "5-"], {}),
    "accounting": (["$(1,200.00)", " $-   ", "$  5.50", ""], {}),
    "times": (["14:35", "2:05 AM", "12:00 pm", "", "0:00"], {"missing": ["00:00"]}),
    "placeholder day": (["31/01/2024", "01/01/1900", "02/03/2024"], {"missing": ["1900-01-01"]}),
    "percent": (["12%", "3.5 %", "100%"], {}),
    "booleans": (["true", "FALSE", " True", "?"], {}),
    "booleans with gaps": (["true", "false", ""], {}),
    "day first": (["01/02/2024", "31/01/2024", "?", "05/06/2024"], {}),
    "dates": (["2024-01-31", "2024-03-01", "", "2024-06-05"], {}),
    "months": (["10.2019", "11.2019", "12.2019", "", "1.2020", "2.2020", "3.2020"], {}),
    "quarters": (["Q1 2015", "Q4 2015", "", "q2 2016"], {}),
    "weeks": (["2015-W01", "2015-W53", "?", "2016-W53"], {}),
    "dates with slashes": (["31/01/2024", "01/03/2024", ""], {}),
    "zones": (["2024-01-01T10:00:00+02:00", "2024-03-01T10:00:00.7Z", ""], {}),
    "codes": (["007", "12", "", "1.50"], {"text": ["cell"]}),
    "codes among words": (["1", "2", "many"], {"text": ["cell"]}),
    "accents": (["Zu\u0308rich", "Zürich", "St.\xa0Gallen", "St. Gallen", "Bern"], {}),
    "letter case": (["Gießen", "GIESSEN", "Na", "NA", "New York", "newyork", ""], {}),
    "spaced text": ([" red", "blue ", "NA"], {}),
}


def fitted(folder, cells, **keywords):
    rng = np.random.default_rng(0)
    which, site = np.arange(60) % len(cells), rng.integers(2, size=60)
    table = {"cell": np.array(cells)[which], "x": rng.integers(9, size=60), "site": site}
    path = folder / "table.csv"
    pd.DataFrame(table).assign(y=which + site * table["x"]).to_csv(path, index=False)
    study = quick(path, target="y", per="site", max_models=8, **keywords)
    frame = open_for(record_of(study), path).frame()
    return path, study.pick(), predictions(study.pick(), frame)["prediction"].to_numpy()


def on_columns():
    one_hot = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((one_hot, ["cell"])), Ridge())


@pytest.mark.parametrize(
    ("name", "model"),
    [(name, "linear") for name in COLUMNS]
    + [
        (name, on_columns())
        for name in ("placeholder", "day first", "codes", "accents", "letter case")
    ],
)
def test_cells_are_read_as_the_study_reads_them(tmp_path, name, model):
    cells, options = COLUMNS[name]
    path, choice, expected = fitted(tmp_path, cells, model=model, **options)
    data = to_bytes(choice, "skops")
    pipeline = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    assert pipeline.predict(pd.read_csv(path)) == pytest.approx(expected)
    for dates in {False, name in ("dates", "zones")}:
        frame = pl.read_csv(path, try_parse_dates=dates)
        assert pipeline.predict(frame) == pytest.approx(expected), frame.schema
    # Alone in a file, a cell gets another type.
    header, *lines = path.read_text("utf-8").splitlines()
    for line, value in zip(lines[: len(cells)], expected, strict=False):
        row = pd.read_csv(io.StringIO(f"{header}\n{line}"))
        assert pipeline.predict(row) == pytest.approx([value]), line


def test_a_gap_is_not_the_category_that_pandas_would_spell_it_as(tmp_path):
    path, choice, expected = fitted(tmp_path, ["<NA>", "a", ""], text=["cell"])
    rows = pd.read_csv(path, keep_default_na=False, na_values=[""])
    assert choice.pipeline.predict(rows) == pytest.approx(expected)


def test_a_decimal_point_in_text_does_not_pass_where_commas_were_learned(tmp_path):
    _, choice, _ = fitted(tmp_path, ["1,5", "2,25", "3"])
    with pytest.raises(ValueError, match="not a decimal comma"):
        choice.pipeline.predict(pd.DataFrame({"cell": ["1.5"], "x": [1]}))


@pytest.mark.parametrize("name", ["day first", "codes", "question marks"])
def test_scikit_learn_set_to_pandas_output_changes_nothing(tmp_path, name):
    path, choice, expected = fitted(tmp_path, COLUMNS[name][0], **COLUMNS[name][1], model="trees")
    with config_context(transform_output="pandas"):
        assert choice.pipeline.predict(pd.read_csv(path)) == pytest.approx(expected)


def test_a_study_that_learned_a_placeholder_as_a_date_goes_on_doing_so():
    """As one does whose recipe has the placeholder, and whose column does not list it."""
    table = groups().assign(day=pd.to_datetime(["1900-01-01", "2024-01-31", "2024-03-01"] * 80))
    study = quick(table, target="y", per="group", max_models=2)
    expected, record = study.pick().pipeline.predict(table), record_of(study)
    record.archive.get("study.json")["recipe"]["missing"] = ["1900-01-01"]
    reopened = Study(CoefficientStore(Record(record.archive)))
    frame = open_for(record_of(reopened), table).frame()
    assert predictions(reopened.pick(), frame)["prediction"].to_numpy() == pytest.approx(expected)
    assert reopened.pick().pipeline.predict(table) == pytest.approx(expected)
