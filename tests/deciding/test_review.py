"""Handing doubtful cases to a person: the measures, the pick, and every way out."""

import io
import zipfile

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skops.io
from sklearn.metrics import accuracy_score, f1_score, precision_score
from sklearn.tree import DecisionTreeClassifier

from mol_core import Choice, InputError, Study
from mol_core.cli import main
from mol_core.measures.quantity import Quantity
from mol_core.study.choice import assessment_of
from mol_core.study.study import evaluator_of
from tests.simulations import clinic, groups, quick

ASKED = {"rules": ["accuracy>=0.88"], "best": "review_rate"}


def many(labels, rows, draw=0):
    table = groups(2, labels // 2, rows // 2, classes=4, draw=draw)
    # A second draw of the labels sharpens them, so that some cases are clear.
    return table.assign(y=table["y"].where(table["x0"] < 0.3, "c0").where(table["y"].notna()))


TABLES = {
    "two": (clinic, {"target": "sick", "per_class": True, "max_models": 20}),
    "many": (many, {"target": "y", "per": "group", "max_models": 5}),
}


@pytest.fixture(scope="module", params=TABLES)
def case(request):
    table, recipe = TABLES[request.param]
    study = quick(table(800, 2000), **recipe)
    fresh = table(6000, 6000, 1)
    return study, study.pick(**ASKED), fresh, fresh[recipe["target"]]


def test_the_rule_holds_on_fresh_rows_at_the_share_that_was_said(case):
    study, choice, fresh, truth = case
    predicted = choice.pipeline.predict(fresh)
    decided = predicted != "review"
    assert 0.88 < accuracy_score(truth[decided], predicted[decided]) < 0.95
    rate = choice.scores().set_index("measure")["value"]["review_rate"]
    assert 0.1 < rate == pytest.approx(1 - decided.mean(), abs=0.035)
    assert study.choice(choice.id, rules=ASKED["rules"]).rules.equals(choice.rules)
    with pytest.raises(InputError, match="No model"):
        study.pick(rules=ASKED["rules"], best="accuracy")


def test_nothing_changes_for_a_decision_that_does_not_ask(case):
    choice = case[0].pick(best="accuracy")
    assert choice.review is None and "review_rate" not in set(choice.scores()["measure"])


def test_measures_are_scikit_learns_on_the_cases_that_they_are_about():
    study = quick(clinic(400, 400), target="sick", per_class=True, max_models=5)
    choice = study.choice(study.presets["Pooled"] + "-at-0.25-to-0.7", costs=(5, 2, 0.5))
    rows = evaluator_of(study).held_out
    p = 1 / (1 + np.exp(-rows.raw([assessment_of(choice).candidate.model])[:, 0, 0]))
    y, flagged, decided = rows.labels(0)[:, 0] == 1, p >= 0.7, (p < 0.25) | (p >= 0.7)
    missed, alarms = y & (p < 0.25), ~y & flagged
    expected = {
        "accuracy": accuracy_score(y[decided], flagged[decided]),
        "error_rate": 1 - accuracy_score(y[decided], flagged[decided]),
        "precision": precision_score(y, flagged),
        "f1": f1_score(y[decided], flagged[decided]),
        "recall": 1 - missed.sum() / y.sum(),
        "false_alarm_rate": alarms.sum() / (~y).sum(),
        "money(5,2,0.5)": 1000 * np.mean(5 * missed + 2 * alarms + 0.5 * ~decided),
        "false_negatives": missed.sum(),
        "true_positives": (y & flagged).sum(),
        "yes reviewed": (y & ~decided).sum(),
    }
    found = choice.scores().set_index("measure")
    assert found["value"][list(expected)].to_dict() == pytest.approx(expected)
    assert found["cases"]["accuracy"] == decided.sum()


@pytest.mark.parametrize("kind", ["two", "many", "units", "by class", "time"])
def test_the_sums_of_all_bands_are_those_of_each_alone(kind):
    table, recipe = TABLES.get(kind, TABLES["two"])
    table = table(300, 700)
    if kind == "units":
        table, recipe = (
            table.assign(patient=table.index // 3),
            recipe | {"keep_together": "patient"},
        )
    elif kind == "by class":
        table = clinic(2000, 2000)
        table["sick"] = table["sick"].where(
            table.groupby("sick").cumcount() < np.where(table["sick"] == "no", 60, 240)
        )
    elif kind == "time":
        table, recipe = (
            table.assign(t=np.random.default_rng(0).permutation(700)),
            recipe | {"time": "t"},
        )
    evaluator = evaluator_of(quick(table, **recipe))
    every = evaluator.everything(reviews=True)
    some = every.take(np.random.default_rng(0).choice(len(every), 60))
    of = "c1" if kind == "many" else "no"
    for text in (
        "accuracy",
        "review_rate",
        f"recall of {of}",
        f"f1 of {of}",
        f"money(3,1,0.4) of {of}",
    ):
        found = evaluator.table(Quantity.parse(text), some)
        for rows in (found.rows, evaluator.pseudo):
            subjects = list(map(rows.subject, found.groups))
            fast, slow = found._moments(rows, subjects), found._one_by_one(rows, subjects, some)
            known = slice(None) if rows is found.rows else 0
            np.testing.assert_allclose(fast[known], slow[known], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("rules", "best"),
    [
        (["review_rate<=0.2"], "accuracy"),
        (["review_rate<=0.3", "review_rate_gap<=0.08 by sex"], "accuracy"),
        (["precision>=0.85", "recall>=0.9 by site"], "review_rate"),
        (["accuracy>=0.85", "review_rate<=0.6"], None),
        ([], "money(4,4,1)"),
    ],
)
def test_it_works_with_other_rules(rules, best):
    study = quick(clinic(1000, 4000), target="sick", per="site", max_models=10)
    choice = study.pick(rules=rules, best=best)
    assert choice.review and choice.rules["state"].eq("holds with confidence").all()
    assert choice.check(clinic(5000, 5000, 1))["verdict"][0] != "fails"
    if not rules:
        # Review pays where neither class has a chance of 1 - 1/4.
        assert choice.review == pytest.approx((0.25, 0.75), abs=0.08)


def test_a_rule_that_needs_no_review_gets_the_most_accurate_model_without(case):
    study = case[0]
    choice = study.pick(rules=["accuracy>=0.3"], best="review_rate")
    found, best = (
        each.scores().set_index("measure")["value"]
        for each in (choice, study.pick(best="accuracy"))
    )
    assert choice.review is None
    assert found["review_rate"] == 0 and found["accuracy"] > best["accuracy"] - 0.02


@pytest.mark.parametrize("label", [None, "ask a nurse"])
def test_every_export_predicts_as_the_study_does(case, label, tmp_path):
    study, choice, fresh, _ = case
    expected = study.pick(**ASKED, review_label=label or "review").predict(fresh)
    chances = expected.filter(like="probability.").to_numpy()
    assert (label or "review") in set(expected["prediction"])
    for suffix in ("joblib", "skops", "onnx", "zip"):
        choice.export(path := tmp_path / f"model.{suffix}", review_label=label)
        if suffix == "onnx":
            session = onnxruntime.InferenceSession(path)
            cells = {each.name: fresh[each.name].to_numpy() for each in session.get_inputs()}
            predicted, scores = session.run(None, cells)
        elif suffix == "zip":
            found = Choice.load(path).predict(fresh)
            predicted, scores = found["prediction"], found.filter(like="probability.")
            card = zipfile.ZipFile(path).read("MODEL_CARD.md").decode()
            assert f"predicts `{label or 'review'}`" in card and "rightly handled" in card
        else:
            trusted = suffix == "skops" and skops.io.get_untrusted_types(file=path)
            assert not any("mol_core" in name for name in trusted or ())
            model = (
                joblib.load(path) if suffix == "joblib" else skops.io.load(path, trusted=trusted)
            )
            predicted, scores = model.predict(fresh), model.predict_proba(fresh)
            assert len(model.classes_) == chances.shape[1]
        assert list(predicted) == list(expected["prediction"])
        np.testing.assert_allclose(scores, chances, atol=1e-9)


def test_numbered_classes_and_an_estimator_of_ones_own_meet_the_bands_ends(tmp_path):
    table = clinic(400, 400).pipe(lambda rows: rows.assign(sick=1 * (rows["sick"] == "yes")))
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    study = quick(table, target="sick", per="site", model=tree, max_models=3)
    model = study.presets["Pooled"]
    scores = study.choice(model).pipeline.predict_proba(table)[:, 1]
    low, high = np.unique(scores)[[1, -1]].round(6) - 1e-6
    study.choice(f"{model}-at-{low}-to-{high}").export(tmp_path / "model.joblib")
    expected = [1 if p >= high else "review" if p >= low else 0 for p in scores]
    assert joblib.load(tmp_path / "model.joblib").predict(table).tolist() == expected


def test_a_word_that_is_a_class_is_refused(tmp_path):
    table = clinic(500, 500).replace({"sick": {"no": "Review"}})
    choice = quick(table, target="sick", per="site", max_models=3).pick(**ASKED)
    for use in (
        lambda: choice.pipeline,
        lambda: choice.predict(table),
        lambda: choice.export(tmp_path / "m.onnx"),
    ):
        with pytest.raises(InputError, match="review_label"):
            use()
    with pytest.raises(InputError, match="'yes' is a class"):
        choice.export(tmp_path / "m.zip", review_label="yes")
    assert not list(tmp_path.iterdir())


def test_a_number_has_no_review():
    study = quick(groups(), target="y", per="group", max_models=3)
    for asked in ({"best": "review_rate"}, {"best": "money(1,1,1)"}, {"costs": (1, 1, 1)}):
        with pytest.raises(InputError, match=r"predicts a number|Only cases of classes"):
            study.pick(**asked)
    with pytest.raises(InputError, match="No policy"):
        study.choice(study.presets["Balanced"] + "-at-0-to-0.5")


def test_the_audit_and_a_comparison_have_the_review_rate(case):
    study, choice, fresh, _ = case
    by = "sex" if "sex" in fresh else "group"
    audited = study.audit(choice, by).query("measure == 'Review rate' and statistic == 'value'")
    scored = choice.scores(by).query("measure == 'review_rate' and group != '(all)'")
    assert set(audited["measured"]) == set(scored["value"])
    compared = study.compare(["Pooled", choice]).query("measure == 'review_rate'")
    assert set(compared["finding"]) == {"reference", "worse"}


def test_a_kept_decision_keeps_its_word_and_reviews_after_an_update(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    quick(clinic(500, 900), target="sick", per="site", max_models=5).save("s")
    clinic(500, 500, 1).to_csv("new.csv", index=False)
    asked = ["--rule", "accuracy>=0.88", "--best", "review_rate", "--review-label", "=ask"]
    assert main(["keep", "s", "launch", *asked]) == 0
    old = Study.load("s").decisions["launch"]
    predicted = old.predict("new.csv")
    assert main(["update", "s", "new.csv"]) == 0
    assert "In review_rate" in capsys.readouterr().err
    assert main(["predict", "s", "new.csv", "--decision", "launch"]) == 0
    said = capsys.readouterr()
    assert set(pd.read_csv(io.StringIO(said.out))["prediction"]) == {"yes", "no", "'=ask"}
    assert "A person takes" in said.err and "cases that the model decides" in said.err
    assert Study.load("s").choice(old.id).predict("new.csv").equals(predicted)


def test_a_model_that_gets_all_its_training_labels_right_still_knows_its_doubtful_cases():
    rng = np.random.default_rng(0)
    place = rng.integers(5, size=3400)
    cells = 3 * np.eye(5, 100)[place] + rng.normal(size=(3400, 100))
    table = pd.DataFrame(cells).add_prefix("x").assign(y=[f"c{at}" for at in place])
    study = quick(table[:400], target="y", method="supervised")
    assert (study.pick().pipeline.predict(table[:400]) == table["y"][:400]).mean() > 0.99
    predicted = study.pick(rules=["accuracy>=0.95"], best="review_rate").pipeline.predict(
        table[400:]
    )
    decided = predicted != "review"
    assert decided.mean() > 0.15 and (predicted == table["y"][400:])[decided].mean() > 0.95
