"""Files as their publishers wrote them, from `fit` to an exported pipeline."""

from pathlib import Path

import pandas as pd
import pytest

from mol_core import InputError
from mol_core.deciding.checking.new_rows import open_for
from mol_core.study.study import record_of
from mol_core.tables.columns import ReadOptions
from tests.choices import predictions
from tests.simulations import quick

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "as_published"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="needs ../shared/data/as_published")

HEADER = list("abcdefghijklmn")
# Rows, the keywords of `learn`, and those that pandas needs.
FILES = {
    "winequality-red.csv": (1599, {"target": ["quality", "alcohol"]}, {"sep": ";"}),
    "student-mat.csv": (395, {"target": "G3", "per": "school"}, {"sep": ";"}),
    "bank.csv": (4521, {"target": "y", "per": "marital", "missing": "unknown"}, {"sep": ";"}),
    "ENB2012_data.xlsx": (768, {"target": ["Y1", "Y2"]}, {"engine": "calamine"}),
    "AirQualityUCI.csv": (1999, {"target": ["CO(GT)", "C6H6(GT)"], "missing": -200}, {"sep": ";"}),
    "processed.cleveland.data": (
        303,
        {"target": "n", "per": "b", "header": HEADER},
        {"names": HEADER},
    ),
    "penguins-raw.csv": (344, {"target": "Species", "per_class": True}, {}),
}


@pytest.mark.parametrize("name", FILES)
def test_it_fits_and_the_pipeline_takes_it_as_pandas_reads_it(name):
    count, keywords, for_pandas = FILES[name]
    study = quick(FOLDER / name, max_models=8, **keywords)
    record, choice = record_of(study), study.pick()
    frame = open_for(record, FOLDER / name, ReadOptions(header=keywords.get("header", ()))).frame()
    read = pd.read_excel if name.endswith("xlsx") else pd.read_csv
    raw = read(FOLDER / name, **for_pandas)
    assert len(frame) == count
    expected = predictions(choice, frame)["prediction"].tolist()
    assert choice.pipeline.predict(raw.head(count)).tolist() == pytest.approx(expected)


def test_the_file_without_a_header_says_what_it_needs():
    with pytest.raises(InputError, match="14 columns with header="):
        quick(FOLDER / "processed.cleveland.data", target="disease", per="sex")
