"""Kept decisions through an update: made again, and set beside the old model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from mol_core import InputError, Objective, Study
from mol_core.study.choice import assessment_of
from mol_core.study.study import evaluator_of, record_of
from tests.simulations import clinic, groups, quick, reviews, sentence_model, stores

ASKED = {"target": "sick", "per_class": True}


def outcome(study):
    return study.last_update.decisions.iloc[0]


def kept(study, **asked):
    study.keep("launch", study.pick(**asked))
    return study


def turned(rows):
    return rows.assign(x=-rows["x"])


@pytest.mark.parametrize("asked", [{}, {"best": "accuracy"}, {"rules": ["recall>=0.7 by site"]}])
def test_it_says_switch_when_the_world_has_changed(asked):
    study = kept(quick(clinic(200, 400), **ASKED), **asked)
    newer = study.update(turned(clinic(900, 900, 1)), progress=False)
    assert outcome(newer)["verdict"] == "switch"
    assert f"from {study.decisions['launch'].id} to {newer.decisions['launch'].id}" in str(
        newer.last_update
    )
    before, now = (assessment_of(each.decisions["launch"]).decision for each in (study, newer))
    assert (now.rules, now.best, now.weights) == (before.rules, before.best, before.weights)
    assert newer.decisions["launch"].id == newer.pick(**asked).id


def test_it_says_stay_when_the_new_model_is_worse():
    study = kept(quick(clinic(400, 600), **ASKED), best="accuracy")
    assert outcome(study.update(ignore="x", progress=False))["verdict"] == "stay"


def test_a_few_more_rows_cannot_tell_and_none_give_the_same_model():
    study = kept(quick(clinic(400, 600), **ASKED), best="accuracy")
    assert outcome(study.update(clinic(20, 20, 1), progress=False))["verdict"] == "cannot tell"
    assert outcome(study.update(progress=False))["verdict"] == "same model"


def test_the_difference_is_a_paired_one_of_predictions_that_saw_no_label():
    study = kept(quick(clinic(200, 400), **ASKED), best="accuracy")
    old, more = study.decisions["launch"], clinic(150, 150, 1)
    newer = study.update(more, progress=False)

    def right(study, choice):
        rows, own = evaluator_of(study).held_out, assessment_of(choice)
        return next(rows.predictions(own.alone))[:, 0] == rows.labels(0)[:, 0]

    before = np.r_[right(study, old), old.predict(more)["prediction"] == more["sick"]]
    now = right(newer, newer.decisions["launch"])
    line = newer.last_update.measures.iloc[0]
    assert (line["old"], line["new"]) == pytest.approx((before.mean(), now.mean()))
    expected = stats.ttest_rel(1.0 * now, 1.0 * before).confidence_interval()
    assert (line["low"], line["high"]) == pytest.approx(expected, abs=0.001)


def test_a_model_that_memorized_its_rows_is_not_flattered(tmp_path):
    noise = clinic(400, 400).assign(sick=np.random.default_rng(0).choice(["yes", "no"], 400))
    tree = DecisionTreeClassifier(random_state=0)
    study = kept(
        quick(noise[:200], **ASKED, model=tree, method="supervised", max_models=3), best="accuracy"
    )
    study.save(tmp_path / "study")
    for part in (noise[200:300], noise[300:]):
        with pytest.raises(InputError, match="trust"):
            Study.load(tmp_path / "study").update(part, progress=False)
        study = Study.load(tmp_path / "study", trust=True).update(part, progress=False)
        study.save(tmp_path / "study")
        assert study.model == record_of(Study.load(tmp_path / "study")).joint_class != "linear"
        assert (study.last_update.measures["old"] < 0.6).all()


def test_the_model_in_use_stays_the_one_to_beat_until_another_is_exported(tmp_path):
    study = kept(quick(clinic(100, 300), **ASKED), best="accuracy")
    first = study.decisions["launch"].id
    for draw in (1, 2, 3):
        study = study.update(clinic(100, 100, draw), progress=False)
        assert (outcome(study)["old"], outcome(study)["rows"]) == (first, 100 + 100 * draw)
    (second := study.decisions["launch"]).export(tmp_path / "model.joblib")
    assert study.update(clinic(50, 50, 4), progress=False).last_update.decisions[
        "old"
    ].tolist() == [second.id]


def test_after_a_new_fit_only_the_labels_since_are_compared(tmp_path):
    kept(quick(clinic(200, 400), **ASKED), best="accuracy").save(tmp_path / "study")
    quick(clinic(300, 500, 1), **ASKED).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    assert outcome(study.update(clinic(80, 80, 2), progress=False))["rows"] == 80
    assert "Too few" in outcome(study.update(clinic(5, 5, 2), progress=False))["reason"]


def test_new_rows_of_a_patient_that_the_old_model_knows_are_not_compared():
    table = clinic(400, 400).assign(patient=np.r_[np.arange(200) // 2, np.arange(200) // 2 + 50])
    study = kept(quick(table[:200], **ASKED, keep_together="patient"), best="accuracy")
    assert outcome(study.update(table[200:], progress=False))["rows"] == 300
    with pytest.raises(InputError, match="lack 'patient'"):
        study.update(table[200:].drop(columns="patient"), progress=False)


def test_a_decision_that_has_no_answer_now_stays_as_it_was(tmp_path):
    study = kept(quick(clinic(400, 600), **ASKED), rules=["accuracy>=0.7"], best="recall")
    study.update(turned(clinic(400, 400, 1)), progress=False).save(tmp_path / "study")
    newer = Study.load(tmp_path / "study")
    assert outcome(newer)["verdict"] == "no answer"
    assert "No model can be vouched for" in outcome(newer)["reason"]
    assert "The old model breaks 'accuracy>=0.7'" in outcome(newer)["reason"]
    assert newer.decisions["launch"].id == study.decisions["launch"].id


def test_each_way_to_choose_is_made_again_in_its_own_way():
    study = quick(clinic(300, 600), target="sick", per="site")
    weights = {"north": 3, "south": 1}
    choices = {
        "cutoff": study.at_cutoff(0.3),
        "preset": study.choice(study.presets["Balanced"], costs=(4, 1)),
        "exact": study.pick(weights, exact=True),
        "max": study.pick(weights, scalarizer="max"),
        "function": study.pick(scalarizer=lambda risks: risks.max()),
        "id": study.choice(study.front["model"][3] + "-at-0.4"),
        "limit": study.pick(limits={"north": 0.6}),
    }
    for name, choice in choices.items():
        study.keep(name, choice)
    newer = study.update(clinic(100, 100, 1), progress=False)
    again = newer.decisions
    assert again["cutoff"].id == newer.at_cutoff(0.3).id
    assert again["preset"].id == newer.presets["Balanced"]
    assert assessment_of(again["preset"]).decision.costs == (4, 1)
    assert again["exact"].id == newer.pick(weights, exact=True).id
    assert again["max"].id == newer.pick(weights, scalarizer="max").id
    assert again["limit"].id == newer.pick(limits={"north": 0.6}).id
    assert again["id"].cutoff == pytest.approx(choices["id"].cutoff)
    for name in ("id", "function"):
        assert np.allclose(again[name].weights, choices[name].weights, atol=0.05)


def test_a_new_group_becomes_an_objective_of_a_decision_with_equal_weights():
    table = groups(3)
    study = kept(quick(table[table["group"] != "g2"], target="y", per="group"))
    newer = study.update(table, progress=False)
    assert newer.decisions["launch"].id == newer.pick().id
    assert "new objective, 'g2'" in str(newer.last_update)


def test_another_target_is_not_compared():
    study = kept(quick(clinic(200, 200), target="x", per="site", ignore="sick"))
    assert "same thing" in outcome(study.update(target="z", progress=False))["reason"]


def test_a_teacher_of_ones_own_is_kept_in_memory_and_asked_for_after_a_reload(tmp_path):
    study = quick(clinic(150, 300), **ASKED, teacher=LogisticRegression())
    assert study.update(progress=False).front.equals(study.front)
    study.save(tmp_path / "study")
    with pytest.raises(InputError, match="taught by a LogisticRegression"):
        Study.load(tmp_path / "study").update(progress=False)
    again = Study.load(tmp_path / "study").update(teacher=LogisticRegression(), progress=False)
    assert again.front.equals(study.front)


def kinds(folder):
    sales = stores(4, 70).sort_values("date", kind="stable", ignore_index=True)
    texts, two = reviews(300, 300), groups(2, 200, 200).sample(frac=1, random_state=0)
    sentence_model(folder / "sentences")
    listed = [
        Objective("g0", "y", rows={"group": "g0"}),
        Objective("high", "y", side="high"),
        Objective("low", "y", side="low"),
    ]
    by_text = {"target": "mood", "per": "site", "free_text": "text", "ignore": "stars"}
    return {
        "time and sides": (
            sales,
            {"target": "sales", "per_side": True},
            {"rules": ["coverage>=0.7"]},
        ),
        "text": (
            texts,
            by_text | {"sentence_model": folder / "sentences"},
            {"best": "f1 of good by site"},
        ),
        "teacher only": (
            two,
            {"target": "y", "per": "group", "teacher_only": "x2"},
            {"best": "rmse by group"},
        ),
        "targets": (two, {"target": ["y", "x0"], "ignore": "group"}, {}),
        "objectives": (two, {"objectives": listed}, {"best": "bias"}),
        "test table": (
            two[100:],
            {"target": "y", "per": "group", "test": two[:100]},
            {"best": "mae_gap by group"},
        ),
        "classes": (
            groups(1, 300, 300, classes=3),
            {"target": "y", "per_class": True, "max_models": 20},
            {"best": "accuracy"},
        ),
    }


@pytest.mark.parametrize(
    "kind",
    ["time and sides", "text", "teacher only", "targets", "objectives", "test table", "classes"],
)
def test_each_kind_of_study_updates_to_the_one_of_all_its_rows(kind, tmp_path):
    table, recipe, asked = kinds(tmp_path)[kind]
    first = len(table) * 4 // 5
    study = kept(quick(table[:first], **recipe), **asked)
    old, predicted = study.decisions["launch"], study.decisions["launch"].pipeline.predict(table)
    study.save(tmp_path / "study")
    Study.load(tmp_path / "study").update(table[first:], progress=False).save(tmp_path / "study")
    newer = Study.load(tmp_path / "study")
    pd.testing.assert_frame_equal(newer.front, quick(table, **recipe).front)
    assert np.array_equal(newer.choice(old.id).pipeline.predict(table), predicted)
    assert outcome(newer)["rows"] > 50
    lines = newer.last_update.measures
    assert (lines["low"] <= lines["new"] - lines["old"]).all()
    assert (lines["new"] - lines["old"] <= lines["high"]).all()


def test_a_model_that_was_never_vouched_for_is_left_even_if_it_measures_better():
    study, asked = quick(clinic(60, 600), **ASKED), {"rules": ["recall>=0.75"], "best": "accuracy"}
    study.keep("launch", study.choice(study.pick(**asked, confidence=None).id, **asked))
    assert study.decisions["launch"].rules["state"][0] == "holds as measured"
    for draw in (1, 2):
        study = study.update(clinic(60, 60, draw), progress=False)
        assert outcome(study)["verdict"] == "switch"
        assert outcome(study)["reason"].startswith("Only the new model")


def test_a_rule_that_the_pool_settled_is_not_broken_by_the_luck_of_the_labels():
    study = kept(quick(clinic(150, 4000), **ASKED), rules=["selection_rate<=0.3"], best="recall")
    newer = [study.update(clinic(10, 10, draw), progress=False) for draw in range(1, 4)]
    lines = pd.concat(each.last_update.measures for each in newer)
    assert lines.query("measure == 'selection_rate of yes'")["old"].max() > 0.3
    assert {outcome(each)["verdict"] for each in newer} == {"cannot tell"}


def test_an_estimator_that_never_left_memory_needs_no_trust():
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    study = kept(quick(clinic(100, 100), target="sick", model=tree))
    old = study.decisions["launch"]
    for draw in (1, 2):
        study = study.update(clinic(30, 30, draw), progress=False)
    assert study.choice(old.id).predict(clinic(9, 9)).equals(old.predict(clinic(9, 9)))
