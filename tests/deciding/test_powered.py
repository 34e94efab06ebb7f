"""The pool sharpens a test of two classes, and adds no bias."""

import numpy as np
import pytest
from scipy.special import expit

from mol_core.deciding.powered import powered
from mol_core.learning.measuring.baselines import TEACHER
from mol_core.measures.policies import Candidate, Candidates, Cutoff
from mol_core.measures.quantity import Quantity
from mol_core.study.study import evaluator_of
from tests.simulations import groups, quick

KEYS = {"target": "y", "per": "group", "max_models": 4}


def table_of(study, key="recall", of_class=None):
    evaluator = evaluator_of(study)
    of_class = None if key == "accuracy" else str(evaluator.problem.classes[of_class or 0])
    one = Candidates.of([Candidate(evaluator.record.models.index[study.pick().id], Cutoff(0.45))])
    return evaluator, evaluator.table(Quantity(key, of_class=of_class), one)


@pytest.mark.parametrize("per_class", [False, True])
@pytest.mark.parametrize(("key", "sought"), [("recall", 1), ("precision", 0), ("accuracy", 1)])
def test_it_is_the_regression_estimate_worked_out_row_by_row(key, sought, per_class):
    study = quick(groups(2, 200, 1200, classes=2), **KEYS, per_class=per_class)
    evaluator, table = table_of(study, key, sought)
    record, problem, model = evaluator.record, evaluator.problem, table.candidates.models

    def parts(y, flagged):
        y, flagged = (y, flagged) if sought else (1 - y, 1 - flagged)
        right = y * flagged + (1 - y) * (1 - flagged) * (key == "accuracy")
        return right, {"recall": y, "precision": flagged, "accuracy": 1 + 0 * y}[key]

    def influence(y, flagged):
        above, below = parts(y, flagged)
        return above - value * below

    y, own = problem.labels["y"][record.held_out.rows, 0], table.groups[0]
    flagged = 1.0 * (expit(evaluator.held_out.raw(model)[:, 0, 0]) >= 0.45)
    value = np.divide(*np.sum(parts(y, flagged), axis=1))
    guess = influence(expit(evaluator.held_out.baseline(TEACHER, own)[:, 0, 0]), flagged)
    pool = np.concatenate(
        [
            influence(
                each.subject(own).label[:, 1], 1.0 * (expit(each.raw(model)[:, 0, 0]) >= 0.45)
            )
            for each in evaluator.fold_pools
        ]
    )
    truth = influence(y, flagged)
    covariance = np.cov(truth, guess, bias=True)[0, 1]
    factor = min(covariance / (guess.var() + pool.var() * len(y) / len(pool)), 1)
    found = powered(evaluator, table)
    assert len(pool) == 2000
    shift = factor * (pool.mean() - guess.mean()) / parts(y, flagged)[1].mean()
    assert found.value.item() == pytest.approx(value + shift, abs=1e-6) and abs(shift) > 1e-4
    left = found.variance.item() / table.measured.variance.item()
    assert left == pytest.approx(1 - factor * covariance / truth.var(), abs=1e-6) and left < 1


@pytest.mark.slow
def test_it_is_nearer_to_the_truth_and_as_near_as_it_says():
    fresh, errors = groups(2, 20_000, 20_000, classes=2, draw=999), []
    for draw in range(60):
        study = quick(groups(2, 150, 1500, classes=2, draw=draw), **KEYS)
        evaluator, table = table_of(study, "recall", 1)
        rows = fresh[fresh["y"] == evaluator.problem.classes[1]]
        # The folds' models are what both values are of.
        store, splits, model = evaluator.store, evaluator.problem.splits, table.candidates.models
        raw = [store.joint(s.name).predict(store.parameters(model, s.name), rows) for s in splits]
        truth, sharp = np.mean(expit(raw) >= 0.45), powered(evaluator, table)
        errors.append([table.measured.value - truth, sharp.value - truth, np.sqrt(sharp.variance)])
    plain, sharper, said = np.sqrt(np.mean(np.square(errors), axis=0)).ravel()
    assert sharper < plain and sharper < 1.2 * said


def test_a_test_table_is_left_as_it_is():
    table = groups(2, 200, 1200, classes=2)
    evaluator, own = table_of(quick(table, test=groups(2, 300, 300, classes=2, draw=1), **KEYS))
    assert powered(evaluator, own) is own.measured
