"""Probabilities hold no trade-off, and a model's classes still do."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

from mol_core import Choice, InputError, Objective
from mol_core.study.choice import assessment_of, to_bytes
from tests.choices import bundle, by_onnx, raw_scores
from tests.simulations import clinic, groups, quick

FRESH = clinic(20_000, 20_000, draw=1)


def error(chance, truth, bins=10):
    frame = pd.DataFrame({"gap": np.asarray(truth) - chance})
    return frame.groupby(pd.qcut(chance, bins, duplicates="drop"))["gap"].sum().abs().sum() / len(
        frame
    )


@cache
def study_of(use_group):
    keywords = {"per": "site", "per_class": True, "model": "additive", "max_models": 16}
    return quick(clinic(1500, 3000), target="sick", use_group=use_group, **keywords)


def test_every_trade_off_gives_true_probabilities_and_keeps_its_classes():
    study, truth, before = study_of(False), FRESH["sick"] == "yes", []
    for choice in map(study.choice, study.front["model"]):
        raw, pipeline = raw_scores(choice, FRESH)[:, 1], choice.pipeline
        assert error(pipeline.predict_proba(FRESH)[:, 1], truth) < 0.035
        assert ((pipeline.predict(FRESH) == "yes") == (raw > 0.5)).all()
        before.append(error(raw, truth))
    assert max(before) > 0.3


def test_a_bend_mends_what_a_line_cannot_where_a_trade_off_favors_one_group():
    choice = study_of(True).choice(bent_choice(study_of(True)))
    chances = (
        expit(choice.pipeline.decision_function(FRESH)),
        choice.pipeline.predict_proba(FRESH)[:, 1],
    )
    straight, bent = (log_loss(FRESH["sick"], own) for own in chances)
    assert bent < 0.99 * straight


def bent_choice(study):
    choices = map(assessment_of, map(study.choice, study.front["model"]))
    return next(c.id for c in choices if c.evaluator.calibration(c.candidate.model).bend.size)


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("policy", ["", "-at-0.3", "-at-0.2-to-0.7"])
def test_all_exports_agree_on_probabilities_that_bend(policy, tmp_path):
    study = study_of(True)
    choice, rows = study.choice(bent_choice(study) + policy), FRESH[:500]
    expected, data = choice.predict(rows), to_bytes(choice, "skops")
    loaded = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    choice.export(tmp_path / "bundle.zip")
    pipelines = (choice.pipeline, loaded, Choice.load(tmp_path / "bundle.zip").pipeline)
    for named, chances in [
        by_onnx(choice, rows),
        *((p.predict(rows), p.predict_proba(rows)) for p in pipelines),
    ]:
        assert named.tolist() == expected["prediction"].tolist()
        assert chances == pytest.approx(expected.iloc[:, 1:].to_numpy(), abs=1e-9)
    chance = expected["probability.yes"]
    if choice.review:
        assert chance.between(*choice.review).tolist() == (named == "review").tolist()
    elif policy:
        assert (chance >= choice.cutoff).tolist() == (named == "yes").tolist()
    assert "a chance of" in bundle(choice).read("scorecard.csv").decode()


def test_held_out_labels_correct_an_overconfident_estimator_and_its_cutoffs():
    def doubled(table):
        return table.assign(**{f"x{n}": table["x"] + 0.01 * table["z"] * n for n in range(4)})

    table, fresh = doubled(clinic(1500, 1500)), doubled(FRESH)
    study = quick(
        table, target="sick", ignore=["site", "sex"], model=GaussianNB(), method="supervised"
    )
    choice, truth = study.at_cutoff(0.2), FRESH["sick"] == "yes"
    chance = choice.pipeline.predict_proba(fresh)[:, 1]
    assert error(raw_scores(choice, fresh)[:, 1], truth) > 0.1 > 0.04 > error(chance, truth)
    assert choice.cutoff == 0.2 and not choice.id.endswith("-at-0.2")
    assert ((choice.pipeline.predict(fresh) == "yes") == (chance >= 0.2)).all()


def test_among_three_classes_the_trade_off_shows_in_predict_alone():
    study = quick(
        groups(1, 1500, 2000, classes=3), target="y", per_class=True, ignore="group", max_models=12
    )
    fresh = groups(1, 8000, 8000, classes=3, draw=1)
    pipeline = study.pick({"c0": 20, "c1": 1, "c2": 1}, scale="raw", exact=True).pipeline
    assert (pipeline.predict(fresh) == "c0").mean() > 1.5 * (fresh["y"] == "c0").mean()
    for name, chance in zip(pipeline.classes_, pipeline.predict_proba(fresh).T, strict=True):
        assert error(chance, fresh["y"] == name) < 0.03
    assert pipeline.score(fresh, fresh["y"]) == (pipeline.predict(fresh) == fresh["y"]).mean()


def test_a_test_tables_labels_shape_no_probability():
    test, table = clinic(400, 400, draw=2), clinic(300, 600)
    swapped = test.assign(sick=test["sick"].to_numpy()[::-1])
    studies = (
        quick(table, target="sick", per_class=True, test=own, method="pseudo-label")
        for own in (test, swapped)
    )
    first, second = (study.pick().pipeline.predict_proba(test) for study in studies)
    assert (first == second).all()


def test_what_cannot_be_a_probability_is_called_a_score():
    table = groups(1, 200, 300, classes=3).drop(columns="group")
    some = quick(table, objectives=[Objective(name, "y", of_class=name) for name in ("c0", "c1")])
    both = quick(table.assign(z=table["y"].shift()), target=["y", "z"])
    for choice, why in ((some.pick(), "in no objective"), (both.pick(), "between targets")):
        assert list(choice.predict(table))[1:] == ["score.c0", "score.c1", "score.c2"]
        assert why in choice.note


def test_calibration_error_is_measured_by_group_ruled_on_and_on_the_card():
    # At one site, cases are far likelier than the model has learned.
    test, rng = clinic(6000, 6000, draw=3), np.random.default_rng(0)
    more = (test["site"] == "south") & (rng.random(6000) < expit(test["x"] - 1))
    test["sick"] = test["sick"].mask(more, "yes")
    study = quick(clinic(1500, 2000), target="sick", per_class=True, test=test, max_models=8)
    choice = study.pick({"yes": 5, "no": 1})
    scores = (
        choice.scores("site").set_index(["measure", "group"]).sort_index().loc["calibration_error"]
    )
    for site, rows in test.groupby("site"):
        own = error(choice.pipeline.predict_proba(rows)[:, 1], rows["sick"] == "yes")
        assert scores["value"][site] == pytest.approx(own)
    assert scores["low"]["north"] == 0 and scores["low"]["south"] > 0.05
    kept = study.pick(rules=["calibration_error<=0.06 where site=north"])
    assert kept.rules["state"].tolist() == ["holds with confidence"]
    with pytest.raises(InputError, match="calibration_error"):
        study.pick(rules=["calibration_error<=0.06 by site"])
    assert "| `calibration_error` |" in bundle(choice).read("MODEL_CARD.md").decode()
