"""Scoring a typed row and a table, against the exported pipelines."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, learn
from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.compare.trials import score_row, score_table, typical_row
from mol_core.deciding.checking.new_rows import open_for
from mol_core.export.pipeline import pipeline_of
from mol_core.study.study import evaluator_of


@pytest.fixture(scope="module")
def every_kind():
    rng, rows = np.random.default_rng(0), 121
    table = pd.DataFrame(
        {
            "dose": np.arange(rows) / 8,
            "smokes": rng.random(rows) < 0.8,
            "day": pd.date_range("2024-01-01", periods=rows),
            "ward": rng.choice(["a", "b"], rows, p=[0.2, 0.8]),
            "site": rng.choice(["north", "south"], rows),
        }
    )
    table["y"] = table.smokes + table.dose * (table.site == "north") + rng.normal(size=rows)
    quick = {"model": "linear", "teacher": "linear", "max_models": 10, "progress": False}
    study = learn(table, target="y", per="site", **quick)
    return Comparison(evaluator_of(study), list(study.front.model.iloc[[0, -1]]))


def test_a_typical_row_has_medians_and_the_most_common_categories(every_kind):
    expected = {"dose": 7.5, "smokes": True, "day": "2024-03-01", "ward": "b"}
    assert typical_row(every_kind.record.problem) == expected


@pytest.mark.parametrize(
    "typed",
    [{}, {"dose": 1.234}, {"dose": None}, {"smokes": None}, {"day": None}, {"ward": "unseen"}],
)
def test_a_typed_row_gets_the_pipelines_predictions(every_kind, typed):
    cells = typical_row(every_kind.record.problem) | typed
    row = pd.DataFrame([cells]).assign(day=lambda it: pd.to_datetime(it.day))
    expected = [
        pipeline_of(every_kind.evaluator, each).predict(row)[0] for each in every_kind.candidates
    ]
    assert list(score_row(every_kind, cells)[0].prediction) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"dose": 520}, "In this row, 'dose' lies outside the training range of 0 to 15"),
        ({"ward": "unseen"}, "does not know the 'ward' of this row"),
        ({"dose": None}, "'dose' is empty in this row"),
    ],
)
def test_a_typed_row_gets_the_notices_of_a_table(every_kind, typed, said):
    typical = typical_row(every_kind.record.problem)
    assert score_row(every_kind, typical)[1] == []
    (notice,) = score_row(every_kind, typical | typed)[1]
    assert said in notice


def test_a_typed_date_that_is_none_is_refused(every_kind):
    with pytest.raises(InputError, match="'day'"):
        score_row(every_kind, typical_row(every_kind.record.problem) | {"day": "soon"})


def test_a_table_gets_each_models_predictions_and_keeps_its_cells(binary_trial):
    comparison, rows = (
        binary_trial.comparison,
        binary_trial.test.assign(**{"p: prediction": "mine"}),
    )
    scored, _ = score_table(comparison, ["p", "q", "r"], open_for(comparison.record, rows))
    for name, said in zip("pqr", binary_trial.said, strict=True):
        assert list(scored[f"{name}: prediction"]) == list(said)
    assert set(scored["input.p: prediction"]) == {"mine"}
