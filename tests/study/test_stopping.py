"""What stops a model from being shipped or used: a rule that it does not keep, or a lost column."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError
from mol_core.cli import main
from mol_core.tables import limits
from tests.simulations import quick

RULE = "recall>=0.8 of yes"


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    age, smoker = rng.integers(20, 80, rows) * 1.0, rng.choice(["never", "daily"], rows)
    ill = rng.logistic(size=rows) < (age - 50) / 10 + (smoker == "daily")
    table = pd.DataFrame({"age": age, "smoker": smoker, "unit": 1.0})
    return table.assign(
        lab=np.where(rng.random(rows) < 0.8, np.nan, rng.normal(size=rows)),
        weight=np.where(rng.random(rows) < 0.4, np.nan, rng.normal(size=rows)),
        site=rng.choice(["north", "south"], rows),
        y=np.where(ill, "yes", "no"),
    )


@pytest.fixture(scope="module")
def study():
    return quick(simulated(500, 0), target="y", per="site", max_models=6)


@pytest.fixture
def run(study, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study.save("s")
    simulated(100, 1).to_csv("t.csv", index=False)

    def command(*arguments, status=0):
        assert main([str(each) for each in arguments]) == status
        return capsys.readouterr()

    return command


@pytest.mark.parametrize("suffix", ["joblib", "skops", "onnx", "zip"])
def test_a_model_that_breaks_a_rule_is_not_written(run, study, suffix):
    Path(out := f"model.{suffix}").write_text("the earlier model")
    named = study.at_cutoff(0.9).id
    said = run("export", "s", "--id", named, "--rule", RULE, "--out", out, status=2).err
    assert "broken" in said and "Let the rules pick" in said and "--confidence" not in said
    with pytest.raises(InputError, match="does not keep its rules"):
        study.choice(named, rules=RULE).export(out)
    assert Path(out).read_text() == "the earlier model"


def test_nor_does_it_predict_but_it_is_reported_on(run, study):
    asked = ["--cutoff", 0.9, "--rule", RULE]
    assert run("predict", "s", "t.csv", *asked, status=2).out == ""
    assert "broken" in run("scores", "s", *asked).err
    assert "broken" in run("check", "s", "t.csv", *asked, status=1).out
    run("export", "s", *asked, "--out", "page.html")
    choice = study.choice(study.at_cutoff(0.9).id, rules=RULE)
    for use in (lambda: choice.pipeline, lambda: choice.predict("t.csv")):
        with pytest.raises(InputError, match="does not keep its rules"):
            use()
    assert study.show(choice) and choice.rules["state"][0] == "broken"


def test_a_rule_has_to_be_kept_in_the_way_that_was_asked_for(run, study):
    named = study.at_cutoff(0.5).id
    measured = study.choice(named, rules=RULE).rules["value"][0]
    asked = ["--id", named, "--rule", f"recall>={measured - 0.001} of yes", "--out", "m.joblib"]
    assert "--confidence none" in run("export", "s", *asked, status=2).err
    assert not Path("m.joblib").exists()
    run("export", "s", *asked, "--confidence", "none")
    run("export", "s", "--id", study.pick(rules=RULE).id, "--rule", RULE, "--out", "m.joblib")


@pytest.mark.parametrize("cell", ["", "#REF!"])
@pytest.mark.parametrize("name", ["age", "smoker", "weight"])
def test_a_feature_that_is_lost_stops_everything(run, study, name, cell, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 20)
    rows = simulated(100, 1).assign(**{name: cell})
    rows.to_csv("t.csv", index=False)
    for command in ("predict", "check"):
        said = run(command, "s", "t.csv", status=2)
        assert said.out == "" and f"needs '{name}'" in said.err and f"--ignore {name}" in said.err
    for use in (study.pick().predict, study.pick().check):
        with pytest.raises(InputError, match=f"needs '{name}'"):
            use(rows)


@pytest.mark.parametrize(
    ("name", "empty", "rows"),
    [("age", 1, 1), ("smoker", 4, 4), ("weight", 6, 6), ("lab", 100, 100), ("age", 60, 100)],
)
def test_few_rows_some_rows_or_a_sparse_column_get_a_notice(run, name, empty, rows, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_ROWS", 20)
    table = simulated(rows, 1)
    table.assign(**{name: table[name].mask(table.index < empty)}).to_csv("t.csv", index=False)
    said = run("predict", "s", "t.csv")
    assert len(said.out.splitlines()) == rows + 1 and f"'{name}' is empty in" in said.err


def test_usual_gaps_and_a_column_that_never_varied_go_without_a_word(study):
    with warnings.catch_warnings(action="error"):
        study.pick().predict(simulated(100, 1).assign(unit=np.nan))
        study.pick().predict(simulated(3, 1).assign(lab=np.nan, weight=0.0))


def test_python_predicts_as_the_pipeline_does_and_warns(study):
    rows, choice = simulated(50, 1).iloc[::-1].assign(age=520), study.pick()
    with pytest.warns(UserWarning, match="'age' lies outside the training range"):
        found = choice.predict(rows)
    assert found.index.equals(rows.index)
    assert list(found["probability.yes"]) == pytest.approx(
        choice.pipeline.predict_proba(rows)[:, 1]
    )
