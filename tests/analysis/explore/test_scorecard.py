import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from benchmarks.internals import store_of
from mol_core import InputError, learn
from mol_core.analysis.explore import sampling, teacher_curves
from mol_core.analysis.explore.knee import knee
from mol_core.analysis.explore.scorecard import Scorecard
from mol_core.measures import held_out
from mol_core.measures.cutoffs import CUTOFFS
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidates
from mol_core.study.study import record_of

QUICK = {"model": "linear", "teacher": "linear", "progress": False}


def simulated(seed, rows=600):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    site = rng.choice(["north", "south"], rows)
    signal = x + np.where(site == "north", z, -z)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "site": site,
            "amount": signal + rng.normal(size=rows),
            "sick": np.where(rng.logistic(size=rows) < 2 * signal, "ill", "fine"),
            "grade": np.array(["low", "mid", "top"])[
                np.digitize(x + z * rng.random(rows), [-1, 1])
            ],
        }
    )


def learned(target, rows=600, **keywords):
    """On a test table, measured values are those of the exported model."""
    columns = ["x", "z", target, *(["site"] if "per" in keywords else [])]
    table, test = simulated(0, rows)[columns], simulated(1, rows)[columns]
    study = learn(table, target=target, test=test, **QUICK, **keywords)
    models = Candidates.product(np.arange(len(record_of(study).models.ids)))
    return study, Scorecard(Evaluator(store_of(study)), models), test


@pytest.fixture(scope="module")
def screening():
    return learned("sick", per="site", per_class=True, positive="ill")


@pytest.fixture(scope="module")
def amounts():
    return learned("amount", per="site")


def balanced(study):
    choice = study.pick()
    return choice.pipeline, record_of(study).models.index[choice.id]


def test_measures_of_two_classes_are_those_of_the_exported_model(screening):
    study, card, test = screening
    pipeline, model = balanced(study)
    south = test[test.site == "south"]
    truth, flags = south.sick == "ill", pipeline.predict(south) == "ill"
    expected = {
        "recall": reference.recall_score(truth, flags),
        "precision": reference.precision_score(truth, flags),
        "auc": reference.roc_auc_score(truth, pipeline.predict_proba(south)[:, 1]),
        "selection_rate": (pipeline.predict(simulated(0).query("site == 'south'")) == "ill").mean(),
        "error_rate": 1 - reference.recall_score(truth, flags),
        "count": (truth & ~flags).sum(),
        "money": 1000 * np.mean(7 * (truth & ~flags) + 2 * (~truth & flags)),
    }
    for measure, value in expected.items():
        assert card.scores(measure, (7, 2))[-1].measured.value[model] == pytest.approx(value)


def test_cutoffs_have_the_error_rates_of_the_exported_model(screening):
    study, card, test = screening
    pooled = card.record.models.index[study.presets["Pooled"]]
    card = Scorecard(card.evaluator, Candidates.product([pooled], CUTOFFS))
    chance = study.choice(study.presets["Pooled"]).pipeline.predict_proba(test)[:, 1:]
    flags = chance >= [cutoff.threshold for cutoff in CUTOFFS]
    wrong = flags != (test.sick == "ill").to_numpy()[:, None]
    for name, score in zip(study.names, card.scores("error_rate"), strict=True):
        expected = wrong[test.site + "/" + test.sick == name].mean(axis=0)
        np.testing.assert_allclose(score.measured.value, expected, atol=1e-12)


def test_estimated_error_rates_are_near_the_measured_ones_when_the_teacher_is_right():
    # 1,500 cases per objective on each side: 0.05 is three standard errors of the difference.
    study, card, _ = learned("sick", rows=6000, per="site", per_class=True)
    model = balanced(study)[1]
    for score in card.scores("error_rate"):
        assert score.estimated[model] == pytest.approx(score.measured.value[model], abs=0.05)


def test_chunks_of_models_change_nothing(screening, monkeypatch):
    _, card, _ = screening
    whole, flagged = (card.scores(it)[0].measured.low for it in ("precision", "selection_rate"))
    monkeypatch.setattr(held_out, "CELLS", 5_000)
    chunked = Scorecard(Evaluator(card.evaluator.store), card.candidates)
    np.testing.assert_allclose(chunked.scores("precision")[0].measured.low, whole)
    np.testing.assert_allclose(chunked.scores("selection_rate")[0].measured.low, flagged)


def test_each_of_three_classes_has_its_recall():
    study, card, test = learned("grade", per_class=True)
    pipeline, model = balanced(study)
    expected = reference.recall_score(test.grade, pipeline.predict(test), average=None)
    assert [it.measured.value[model] for it in card.scores("recall")] == pytest.approx(expected)


def test_errors_of_a_number_are_those_of_the_exported_model(amounts):
    study, card, test = amounts
    pipeline, model = balanced(study)
    north = test[test.site == "north"]
    errors = np.abs(pipeline.predict(north) - north.amount)
    assert card.scores("mae")[0].measured.value[model] == pytest.approx(errors.mean())
    assert card.scores("rmse")[0].measured.value[model] == pytest.approx((errors**2).mean() ** 0.5)
    with pytest.raises(InputError, match="no measure 'recall'"):
        card.scores("recall")


def test_a_corner_follows_its_teacher_along_the_disputed_feature(amounts):
    _, card, _ = amounts
    record = card.record
    assert teacher_curves.most_disputed(record.problem, record.pool()) == "z"
    curves = teacher_curves.curves(card.evaluator.store, record.pool(), "z", len(card.candidates))
    np.testing.assert_allclose(curves.models[:2], curves.teachers, atol=0.4)
    assert curves.teachers[0, -1] > 1 and curves.teachers[1, -1] < -1


def test_a_sample_of_the_pool_keeps_each_objectives_mean(amounts, monkeypatch):
    record = amounts[1].record
    monkeypatch.setattr(sampling, "MOST_ROWS", 300)
    sample, pool = sampling.pool_sample(record), record.pool()
    assert len(sample) < 400
    means = [(it.mass * it.label[..., 0]).sum(axis=0) for it in (sample, pool)]
    np.testing.assert_allclose(*means, atol=0.25)


def test_the_knee_is_where_the_front_bends_in_any_units():
    front = np.array([[0, 10], [10, 0], [0.5, 6], [1, 2], [6, 0.8]]) * [1, 1000]
    assert knee(front, front[:2]) == 3
