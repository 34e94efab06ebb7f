"""Weights beyond the corners get the model that they ask for, or word that the labels cannot."""

import zipfile

import numpy as np
import pytest
from scipy import stats

from mol_core import Study
from mol_core.cli import main
from mol_core.study.choice import assessment_of
from tests.choices import raw_scores
from tests.simulations import groups, quick

FAR = {"too low": 999, "too high": 1}


def sides(labels):
    return quick(groups(1, labels, labels + 100).drop(columns="group"), target="y", per_side=True)


def said(choice):
    return " ".join(assessment_of(choice).warnings())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    sides(4000).save(folder := tmp_path_factory.mktemp("sides") / "s")
    return folder


@pytest.mark.parametrize(
    "asked",
    [
        {"weights": FAR, "exact": True},
        {"weights": FAR},
        {"weights": FAR, "rules": "coverage>=0.9"},
        {"best": "money(999,1)"},
    ],
    ids=["exact", "cached", "under a rule", "money"],
)
def test_costs_of_999_to_1_give_that_level(saved, asked):
    choice, truth = Study.load(saved).pick(**asked), groups(1, 5000, 5000, noise=0, draw=1)
    assert choice.weights["too low"] == pytest.approx(0.999)
    missed = stats.norm.sf(choice.pipeline.predict(truth), truth["y"], 0.5).mean()
    assert 0.0002 < missed < 0.002
    assert not said(choice)


def test_the_command_keeps_the_model_and_its_card_names_the_level(tmp_path):
    sides(200).save(tmp_path / "s")
    weights = ["--weights", "too low=9999,too high=1"]
    main(["export", str(tmp_path / "s"), *weights, "--out", str(tmp_path / "m.zip")])
    with zipfile.ZipFile(tmp_path / "m.zip") as bundle:
        text = "".join(bundle.read(n).decode() for n in bundle.namelist() if n.endswith(".md"))
    assert "aims to cover 99.99% of the rows" in text and "0.01% on" in text
    assert Study.load(tmp_path / "s").front["weight.too low"].max() == pytest.approx(0.9999)


def test_a_level_that_the_labels_cannot_show_is_not_given_in_silence(saved):
    study = sides(200)
    assert "level of 99.9%, which 200 labels cannot show" in said(study.pick(FAR))
    assert "level of 0.1%, which 200" in said(study.pick({"too low": 1, "too high": 999}))
    assert not said(study.pick({"too low": 99, "too high": 1}))
    assert "only from 0.05% to 99.95%" in said(Study.load(saved).pick(best="money(3000,1)"))


def test_each_group_is_solved_at_its_level():
    study = quick(groups(2, 100, 150), target="y", per="group", per_side=True, max_models=20)
    weights = {name: 99 if "low" in name else 1 for name in study.names}
    solved = study.pick(weights, exact=True).weights.to_numpy()
    assert np.sort(solved) == pytest.approx([0.005, 0.005, 0.495, 0.495])


@pytest.mark.parametrize("exact", [False, True])
def test_odds_between_classes_move_the_scores_by_their_logarithm(exact):
    table = groups(1, 2000, 2500, classes=2).drop(columns="group")
    study = quick(table, target="y", per_class=True, max_models=8)

    def log_odds(odds):
        choice = study.pick({"c0": 1, "c1": odds}, exact=exact or odds == 1)
        return np.diff(np.log(raw_scores(choice, table))).mean(), said(choice)

    (even, _), (far, warning) = log_odds(1), log_odds(999)
    assert far - even == pytest.approx(np.log(999), abs=0.3) and not warning
    assert "odds of 9,999 to 1, which 2,000 labels cannot show" in log_odds(9999)[1]


def test_an_objective_without_weight_stays_below_those_that_have_one():
    study = quick(groups(3), target="y", per="group", max_models=10)
    alone = study.pick({"g0": 1}, scale="raw", exact=True).weights
    assert alone.to_numpy() == pytest.approx([0.98, 0.01, 0.01])
    far = study.pick({"g0": 999, "g1": 1}, scale="raw").weights
    assert far["g0"] / far["g1"] == pytest.approx(999) and 0 < far["g2"] < far["g1"]
