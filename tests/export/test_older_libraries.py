"""A joblib file predicts the same under the older libraries that docs/export.md names.

These fill new virtual environments, so only `make test-install` runs them.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.export.test_export import (
    BUILT_IN,
    CLASSES,
    COLOR,
    FEATURES,
    SIZE,
    chosen,
    simulated,
)
from tests.export.test_export_cells import COLUMNS, fitted
from tests.simulations import quick

pytestmark = pytest.mark.install

ENVIRONMENTS = [
    "scikit-learn==1.6.0 pandas==2.2.2 numpy==2.0.0 scipy==1.13.0 joblib==1.4.0",
    "scikit-learn==1.7.2 pandas==2.3.3 numpy==2.2.6 scipy==1.15.3",
    "scikit-learn==1.8.0 pandas==3.0.0 numpy==2.3.5 scipy==1.16.3",
]
# Pickles of frames do not cross versions of pandas, so rows travel as text.
SERVER = """
import json, sys, warnings
from pathlib import Path

import joblib, numpy as np, pandas as pd
from sklearn.exceptions import InconsistentVersionWarning

warnings.simplefilter("error", UserWarning)
warnings.simplefilter("ignore", InconsistentVersionWarning)

def answer(path):
    model, rows = joblib.load(path), json.loads(path.with_suffix(".json").read_text())
    call = model.predict_proba if hasattr(model, "predict_proba") else model.predict
    tables = [pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes()]
    for gap in (None, np.nan, pd.NA):
        filled = [{k: gap if v is None else v for k, v in row.items()} for row in rows]
        tables.append(pd.DataFrame(filled, dtype=object))
    scores = [call(table).tolist() for table in tables]
    scores.append([call(pd.DataFrame([row]))[0].tolist() for row in rows])
    try:
        model.fit(tables[0], model.predict(tables[0]))
    except ValueError as error:
        refit = str(error)
    names = model[:-1].get_feature_names_out().tolist()
    shown = repr(model), model._repr_html_()
    return dict(scores=scores, named=model.predict(tables[0]).tolist(), names=names, refit=refit)

found = {}
for path in Path().glob("*.joblib"):
    try:
        found[path.stem] = answer(path)
    except Exception as error:
        found[path.stem] = repr(error)
json.dump(found, sys.stdout)
"""


def models(folder):
    """Each choice by name, with rows to predict."""
    rows = simulated(1)[FEATURES].head(12).astype({"day": "str", "member": object})
    rows = rows.mask(np.eye(*rows.shape, dtype=bool))
    assert "None" in set(rows[COLOR]) and rows[COLOR].isna().any()
    for name in (*BUILT_IN, "cutoff"):
        yield name, chosen(name)[1], rows
    known = simulated(0)[[*FEATURES, "site", "count"]]
    for model in CLASSES:
        study = quick(known, target="count", per_side=True, model=model, max_models=4)
        yield f"{model}-sides", study.pick({"too high": 1}), rows.assign(site="north")
    for loss in ("gamma", "tweedie:1.5"):
        study = quick(known.assign(count=known["count"] + 1), target="count", per="site", loss=loss)
        yield loss[:5], study.pick(), rows
    words = np.array(["None", "late again", "thank\xa0you", "grün"])[known["count"] % 4]
    notes = known.assign(**{COLOR: [f"{it} {at}" for at, it in enumerate(words)]})
    study = quick(notes, target="count", per="site", free_text=COLOR, ignore=SIZE, max_models=4)
    yield "free text", study.pick(), rows
    for name, (cells, options) in COLUMNS.items():
        path, choice, _ = fitted(folder, cells, **options)
        yield name, choice, pd.read_csv(path).head(len(cells))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder, expected = tmp_path_factory.mktemp("exports"), {}
    for name, choice, rows in models(folder):
        choice.export(folder / f"{name}.joblib")
        rows.to_json(folder / f"{name}.json", orient="records", double_precision=15)
        pipeline = choice.pipeline
        scores = getattr(pipeline, "predict_proba", pipeline.predict)(rows)
        expected[name] = scores, pipeline.predict(rows), pipeline[:-1].get_feature_names_out()
    return folder, expected


@pytest.mark.parametrize("pins", ENVIRONMENTS)
def test_every_class_link_and_kind_of_cell_predicts_the_same(exported, tmp_path, pins):
    (folder, expected), uv = exported, Path(sys.executable).with_name("uv")
    python = tmp_path / "bin" / "python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, tmp_path], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *pins.split()], check=True)
    found = json.loads(subprocess.check_output([python, "-I", "-c", SERVER], cwd=folder))
    assert {name: it for name, it in found.items() if isinstance(it, str)} == {}
    for name, (scores, named, names) in expected.items():
        for each in found[name]["scores"]:
            np.testing.assert_allclose(each, scores, rtol=1e-7, atol=1e-9, err_msg=name)
        assert found[name]["named"] == pytest.approx(named.tolist()), name
        assert found[name]["names"] == names.tolist()
        assert "a refit would lose" in found[name]["refit"]
