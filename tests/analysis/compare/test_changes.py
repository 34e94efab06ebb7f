"""What changes between models, against the exported pipelines."""

import numpy as np
import pandas as pd
import pytest

from mol_core.analysis.compare import changes


def test_reliance_is_the_mean_move_under_a_shuffle(number_trial):
    found, train = changes.reliance(number_trial.comparison), number_trial.train
    assert (found.features[0], found.features[-1]) == ("x", "noise")
    rng = np.random.default_rng(0)
    many = pd.concat([train] * 20, ignore_index=True)
    for model, pipeline in enumerate(number_trial.pipelines):
        for name, moves in zip(found.features, found.moves, strict=True):
            shuffled = many.assign(**{name: rng.permutation(many[name])})
            expected = np.abs(pipeline.predict(shuffled) - pipeline.predict(many)).mean()
            assert moves[model] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("feature", ["x", "ward"])
def test_a_response_is_the_pipelines_mean_prediction(three_class_trial, feature):
    comparison, pipeline = three_class_trial.comparison, three_class_trial.pipelines[1]
    scores, shares = (
        changes.response(comparison, feature, decisions) for decisions in (False, True)
    )
    for at in (0, -1):
        rows = three_class_trial.train.assign(**{feature: scores.at[at]})
        assert scores.means[at, :, 1] == pytest.approx(pipeline.predict_proba(rows).mean(axis=0))
        assert shares.means[at, 2, 1] == pytest.approx(np.mean(pipeline.predict(rows) == "top"))


def test_the_rows_that_move_most_lead(number_trial):
    rows = pd.concat([number_trial.train, number_trial.test], ignore_index=True)
    first, second = (pipeline.predict(rows) for pipeline in number_trial.pipelines)
    order = np.argsort(-np.abs(second - first))[: changes.MOVERS]
    found = changes.movers(number_trial.comparison, ["p", "q"], 0, 1)
    assert found.moved == pytest.approx(np.abs(second - first).mean())
    assert list(found.table.x) == list(rows.x[order])
    assert list(found.table.Change) == pytest.approx((second - first)[order])


def test_rows_that_change_class_are_counted_and_no_name_hides_a_column(binary_trial):
    rows = pd.concat([binary_trial.train, binary_trial.test])
    first, _, cut = (pipeline.predict(rows) for pipeline in binary_trial.pipelines)
    found = changes.movers(binary_trial.comparison, ["x", "q", "x: score"], 0, 2)
    assert found.moved == (first != cut).sum()
    assert found.table.columns.is_unique and found.table.shape[1] == 4 + rows.shape[1]
    assert (found.table.iloc[:, 0] != found.table.iloc[:, 1]).all()
