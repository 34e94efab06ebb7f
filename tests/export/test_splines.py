"""Smooth models of formats 1 and 2 have splines, which no new study fits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import SplineTransformer

from benchmarks.internals import store_of
from mol_core import Study
from mol_core.learning.features.feature_map import Splines
from mol_core.learning.models import selection
from tests.choices import by_onnx
from tests.simulations import FEATURES, groups, quick


def test_a_saved_study_with_splines_predicts_exports_solves_and_explains(monkeypatch, tmp_path):
    knots, table = np.outer(np.linspace(-2, 2, 5), [1, 0.5]), groups()
    splines, features = Splines(np.array([0, 2]), knots), selection.BuiltInClass._features
    monkeypatch.setitem(selection.CLASSES, "smooth", ("splines", "kernel"))
    monkeypatch.setattr(
        selection.BuiltInClass,
        "_features",
        lambda *given: replace(features(*given), splines=splines),
    )
    quick(table, target="y", per="group", model="smooth", max_models=8).save(tmp_path)
    monkeypatch.undo()

    study = Study.load(tmp_path)
    choice, store = study.pick({"g0": 2, "g1": 1}, exact=True), store_of(study)
    encoded = store.record.encoder.transform(table)
    expected = SplineTransformer(knots=knots).fit_transform(encoded[:, [0, 2]])
    assert store.feature_map().splines.transform(encoded) == pytest.approx(expected)
    predicted = store.predict([store.record.models.index[choice.id]], table).ravel()
    assert choice.pipeline.predict(table) == pytest.approx(predicted)
    assert by_onnx(choice, table)[0] == pytest.approx(predicted)
    assert choice.reasons(table[FEATURES][:5]).sum(axis=1).tolist() == pytest.approx(predicted[:5])
