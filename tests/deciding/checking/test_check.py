"""Whether a shipped model still holds on new rows."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import recall_score

from mol_core import InputError, Study
from mol_core.cli import main
from tests.simulations import clinic, groups, quick

RULE = "recall>=0.8 by sex"


@pytest.fixture(scope="module")
def amounts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts") / "study"
    quick(groups(2, 150, 400), target="y", per="group", max_models=8).save(folder)
    return folder


@pytest.fixture(scope="module")
def screening():
    options = {"per": "site", "per_class": True, "ignore": "sex", "max_models": 40}
    study = quick(clinic(900, 1500), target="sick", **options)
    return study.pick(rules=[RULE], best="accuracy")


def fresh(draw=1):
    return groups(2, 150, 150, draw=draw)


def failures(found):
    return set(map(tuple, found.loc[~found["holds"].fillna(True), ["measure", "group"]].to_numpy()))


def test_risks_are_the_exports_own_beside_the_promised(amounts):
    choice, table = Study.load(amounts).pick(), fresh()
    risks = choice.check(table).query("measure == 'risk'").set_index("group")
    errors = (choice.pipeline.predict(table) - table["y"]) ** 2
    assert risks["value"].to_numpy() == pytest.approx(errors.groupby(table["group"]).mean())
    assert risks["promised"].to_numpy() == pytest.approx(choice.measured)
    assert risks["holds"].all() and (risks["cases"] == 150).all()


def test_a_group_whose_labels_moved_no_longer_holds(amounts):
    table = fresh()
    table.loc[table["group"] == "g1", "y"] += 3
    assert failures(Study.load(amounts).pick().check(table)) == {("risk", "g1")}


@pytest.mark.parametrize("dropped", [["y"], ["y", "group"]])
def test_without_labels_the_drift_decides(amounts, dropped):
    choice, table = Study.load(amounts).pick(), fresh().drop(columns=dropped)
    assert not failures(choice.check(table))
    found = choice.check(table.assign(x1=1.8 * table["x1"] + 32))
    assert failures(found) == {("drift", "x1")}
    assert set(found["measure"]) == {"drift", "mean_prediction"}
    emptied = table.assign(x2=table["x2"].where(table.index % 2 == 0))
    assert failures(choice.check(emptied)) == {("drift", "x2")}


def test_a_rule_is_measured_at_the_choices_cutoff(screening):
    table = clinic(900, 900, draw=1)
    found = screening.check(table)
    lines = found[found["measure"].str.contains(">=")].set_index("group")
    for sex, rows in table.groupby("sex"):
        recall = recall_score(rows["sick"], screening.pipeline.predict(rows), pos_label="yes")
        assert lines.loc[sex, "value"] == pytest.approx(recall)
    assert not failures(found)
    table.loc[table["sex"] == "f", "x"] -= 1.5
    broken = screening.check(table).query("state == 'broken'")
    assert list(broken["group"]) == ["f"]


def test_what_cannot_be_measured_does_not_pass_for_holding(screening):
    table = clinic(600, 600, draw=1)
    for rows in (table.drop(columns="sick"), table.drop(columns="sex")):
        found = screening.check(rows)
        assert set(found.loc[found["measure"].str.contains(">="), "state"]) == {
            "cannot be measured"
        }
    north = screening.check(table[table["site"] == "north"]).query("measure == 'risk'")
    assert list(north["holds"].isna()) == [False, False, True, True]


def test_false_alarms_are_rare(amounts, screening):
    choice = Study.load(amounts).pick()
    alarms = [bool(failures(choice.check(fresh(draw)))) for draw in range(1, 21)]
    alarms += [bool(failures(screening.check(clinic(400, 400, draw)))) for draw in range(1, 11)]
    assert np.mean(alarms) <= 0.1


def test_a_table_that_does_not_fit_is_refused(amounts, screening):
    choice = Study.load(amounts).pick()
    for table, said in (
        (fresh().drop(columns="x0"), "'x0'"),
        (fresh().drop(columns="group"), "labels but no 'group'"),
        (fresh().assign(group="other"), "belongs to an objective"),
    ):
        with pytest.raises(InputError, match=said):
            choice.check(table)
    with pytest.raises(InputError, match="maybe"):
        screening.check(clinic(50, 50).replace({"sick": {"yes": "maybe"}}))


@pytest.mark.parametrize(
    "options",
    [{"model": Ridge()}, {"time": "day"}, {"keep_together": "day"}, {"test": fresh(7)}],
    ids=lambda it: next(iter(it)),
)
def test_other_kinds_of_study(options):
    table, new = groups(2, 150, 150).assign(day=np.arange(300) % 150), fresh()
    table = table if "day" in map(str, options.values()) else table.drop(columns="day")
    choice = quick(table, target="y", per="group", max_models=4, **options).pick()
    new["day"] = 150 + np.arange(300) % 150
    assert not failures(choice.check(new))
    assert failures(choice.check(new.assign(y=-new["y"] + 5))) == {("risk", "g0"), ("risk", "g1")}


def test_the_command_agrees_and_fails_when_the_model_does(amounts, tmp_path, capsys):
    path = tmp_path / "new.csv"
    for table, status in ((fresh(), 0), (fresh().eval("y = y + 3"), 1)):
        table.to_csv(path, index=False)
        assert main(["check", str(amounts), str(path)]) == status
        said = capsys.readouterr()
        assert ("no longer holds" if status else "still holds") in said.err
        expected = Study.load(amounts).pick().check(table)["value"].to_numpy()
        written = pd.read_csv(io.StringIO(said.out))["value"].tolist()
        assert written == [float(f"{value:.4g}") for value in expected]
        assert ("Learn the study again" in said.err) == bool(status)


def test_predict_names_a_column_outside_its_range(amounts, tmp_path, capsys):
    for table, warned in ((fresh(), False), (fresh().eval("x1 = 1.8 * x1 + 32"), True)):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert main(["predict", str(amounts), str(tmp_path / "new.csv")]) == 0
        assert ("'x1' lies outside the training range" in capsys.readouterr().err) == warned
