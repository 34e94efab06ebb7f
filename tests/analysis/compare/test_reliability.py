"""Confusion and calibration against scikit-learn."""

import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from mol_core.measures.quantity import Quantity
from mol_core.measures.reliability import calibration, confusion


@pytest.mark.parametrize("name", ["binary_trial", "three_class_trial"])
def test_confusion_and_calibration_are_scikit_learns(request, name):
    trial = request.getfixturevalue(name)
    comparison, test = trial.comparison, trial.test
    rows, (everyone,) = comparison.evaluator.held_out, comparison.table(Quantity("accuracy")).groups
    (counts,) = confusion(rows, [everyone], comparison.candidates)
    curves = [calibration(rows, everyone, model, 1) for model in comparison.models]
    for model, pipeline in enumerate(trial.pipelines):
        assert (counts[..., model] == confusion_matrix(test.y, pipeline.predict(test))).all()
        truth, score = test.y == comparison.classes[1], pipeline.predict_proba(test)[:, 1]
        share, mean = calibration_curve(truth, score, n_bins=10, strategy="quantile")
        assert curves[model].share.value == pytest.approx(share)
        assert curves[model].score == pytest.approx(mean, rel=1e-4)
