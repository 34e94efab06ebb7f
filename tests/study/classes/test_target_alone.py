"""A study with one objective, and so one model."""

import joblib
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from mol_core import InputError, Objective, Study
from mol_core.cli import main
from mol_core.study.study import record_of
from tests.simulations import FEATURES, clinic, groups, quick

KINDS = {
    "two classes": (2, {}),
    "four classes": (4, {}),
    "a number": (0, {"loss": "square"}),
    "an own estimator": (2, {"model": LogisticRegression()}),
}


@pytest.fixture(scope="module", params=KINDS)
def learned(request, tmp_path_factory):
    """Saved and loaded again, with fresh rows."""
    (classes, keywords), folder = KINDS[request.param], tmp_path_factory.mktemp("alone") / "study"
    quick(groups(labels=70, classes=classes), target="y", **keywords).save(folder)
    return Study.load(folder, trust=True), groups(labels=120, classes=classes, draw=1)


def test_the_front_is_one_model_that_every_pick_gives(learned):
    study, _ = learned
    [model] = study.front["model"]
    assert study.names == ("y",)
    assert {*study.presets.values(), study.pick().id, study.pick({"y": 3}).id} == {model}
    assert study.pick(scalarizer="max", limits={"y": 9}).id == model


def test_nothing_speaks_of_a_balance(learned):
    study, _ = learned
    assert study.verdict.startswith("The model measures")
    said = " ".join([study.verdict, *study.warnings, str(study.bound)])
    assert not any(word in said for word in ("Balanced", "trade off", "weighted sum"))


def test_it_is_exported_checked_and_audited(learned, tmp_path):
    study, fresh = learned
    (choice := study.pick()).export(tmp_path / "model.joblib")
    predicted = joblib.load(tmp_path / "model.joblib").predict(fresh)
    own = choice.predict(fresh).iloc[:, 0].tolist()
    assert predicted.tolist() == pytest.approx(own)
    assert len(choice.check(fresh))
    assert {"g0", "g1"} <= set(study.audit(choice, by="group")["group"])


def test_the_model_is_a_logistic_fit_to_its_pseudo_labels():
    table = groups(labels=70, classes=2)
    study = quick(table, target="y", ignore="group")
    record = record_of(study)
    pool, rows = record.pool(), record.problem.table
    encoded, chance = record.encoder.transform(rows.iloc[pool.rows]), pool.label[:, 0, 0]
    peer = LogisticRegression(C=1 / (2 * record.summary.fits["full"]["penalty"]), tol=1e-10)
    mass = np.tile(pool.mass[:, 0], 2) * np.r_[1 - chance, chance]
    peer.fit(np.vstack([encoded] * 2), np.repeat([0, 1], len(chance)), sample_weight=mass)
    ours = study.pick().pipeline.predict_proba(rows[FEATURES])
    assert ours == pytest.approx(peer.predict_proba(record.encoder.transform(rows)), abs=1e-4)
    assert study.bound.epsilon < 1e-3
    assert study.pick(exact=True).estimated["y"] == pytest.approx(study.front["estimated.y"][0])


def test_a_rule_moves_the_cutoff_and_holds_on_new_rows():
    study, fresh = quick(clinic(600, 1200), target="sick"), clinic(4000, 4000, draw=1)
    choice = study.pick(rules=["recall>=0.9"], best="accuracy")
    recall = (choice.pipeline.predict(fresh[fresh["sick"] == "yes"]) == "yes").mean()
    assert choice.cutoff < 0.4
    assert 0.89 < recall < 0.97


def test_a_decision_is_kept_through_more_labels():
    table = clinic(900, 900)
    study = quick(table.assign(sick=table["sick"][:300]), target="sick")
    study.keep("launch", study.pick(rules=["recall>=0.8"], best="accuracy"))
    assert len(study.to_label(20)) == 20
    newer = study.update(table[300:500], progress=False)
    assert newer.names == ("sick",)
    assert newer.decisions["launch"].rules["state"][0] == "holds with confidence"


def test_a_number_gets_its_two_sides_unless_a_loss_is_named():
    alone, asked = (quick(groups(), target="y", **more) for more in ({}, {"per_side": True}))
    assert alone.front.equals(asked.front)
    [note] = set(alone.warnings) - set(asked.warnings)
    assert "too high against too low" in note
    assert "loss='square'" in note
    assert quick(groups(), target="y", loss="square").names == ("y",)


def test_a_recipe_may_list_one_objective_unless_it_is_of_one_class():
    table, north = clinic(200, 400), Objective("north", "sick", rows={"site": "north"})
    assert quick(table, objectives=[north]).names == ("north",)
    with pytest.raises(InputError, match="always predicting it"):
        quick(table, objectives=[Objective("missed", "sick", of_class="yes")])


def test_the_command_needs_only_a_target(tmp_path, capsys):
    clinic(100, 200).to_csv(table := tmp_path / "clinic.csv", index=False)
    flags = ["--target", "sick", "--model", "linear", "--teacher", "linear", "--jobs", "1"]
    main(["fit", str(table), *flags, "--out", str(tmp_path / "study")])
    assert "The model measures accuracy" in capsys.readouterr().err
    assert Study.load(tmp_path / "study").names == ("sick",)
