"""A study or a choice that is pickled or copied is whole, and on its own."""

import copy
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from mol_core import Choice, InputError, Study
from tests.simulations import clinic, groups, quick, reviews

ODD = {"north": 0.377, "south": 0.623}


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.fixture(scope="module")
def updated():
    """With a kept decision, an earlier study's model, and an exact solve that is not measured."""
    study = quick(clinic(300, 500), target="sick", per="site", max_models=12)
    study.keep("launch", old := study.pick(rules=["recall>=0.8 by site"], best="accuracy"))
    newer = study.update(clinic(100, 100, draw=1), progress=False)
    return newer, old.id, newer.pick(ODD, exact=True).id


def assert_alike(one, other, table):
    assert (one.id, one.warnings) == (other.id, other.warnings)
    pd.testing.assert_frame_equal(one.predict(table), other.predict(table))
    pd.testing.assert_frame_equal(one.rules, other.rules)
    pd.testing.assert_series_equal(one.measured, other.measured)


@pytest.mark.parametrize("copied", [pickled, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("loaded", [False, True])
def test_a_copy_has_every_model_and_decision(updated, copied, loaded, tmp_path):
    (study, earlier, exact), table = updated, clinic(0, 50, draw=2)
    source = study
    if loaded:
        copy.copy(study).save(tmp_path / "study")
        source = Study.load(tmp_path / "study")
    twin = copied(source)
    shutil.rmtree(tmp_path / "study", ignore_errors=True)
    pd.testing.assert_frame_equal(twin.front, study.front)
    assert str(twin.last_update) == str(study.last_update)
    assert_alike(twin.decisions["launch"], study.decisions["launch"], table)
    for id in (earlier, exact):
        assert_alike(twin.choice(id), study.choice(id), table)

    solved = twin.pick({"north": 0.123, "south": 0.877}, exact=True)
    twin.keep("own", solved)
    assert list(study.decisions) == ["launch"]
    assert solved.id not in set(study.front["model"])
    twin.save(tmp_path / "twin")
    assert_alike(Study.load(tmp_path / "twin").decisions["own"], solved, table)


def test_a_copy_writes_to_the_studys_folder_only_when_it_is_saved(updated, tmp_path):
    copy.copy(updated[0]).save(folder := tmp_path / "study")
    before, twin = (folder / "manifest.json").read_bytes(), pickled(Study.load(folder))
    twin.pick({"north": 1}).export(tmp_path / "model.joblib")
    assert (folder / "manifest.json").read_bytes() == before
    twin.keep("own", "Balanced")
    twin.save(folder)
    assert list(Study.load(folder).decisions) == ["launch", "own"]


@pytest.mark.parametrize("copied", [pickled, copy.deepcopy])
def test_any_choice_can_be_copied_after_use(updated, copied, tmp_path):
    study, table = copy.copy(updated[0]), clinic(50, 50, draw=2)
    study.decisions["launch"].export(tmp_path / "bundle.zip")
    choices = [
        study.decisions["launch"],
        study.choice(updated[1]),
        Choice.load(tmp_path / "bundle.zip"),
        study.pick(scalarizer=lambda risks: (risks**2).sum()),
        study.pick(rules=["accuracy>=0.85"], best="review_rate", review_label="ask"),
        study.pick(best="money(5,1)", costs=(5, 1)),
    ]
    for choice in choices:
        predicted, checked = choice.pipeline.predict(table), choice.check(table)
        assert_alike(twin := copied(choice), choice, table)
        assert (twin.pipeline.predict(table) == predicted).all()
        pd.testing.assert_frame_equal(twin.check(table), checked)


@pytest.mark.parametrize(
    ("table", "keywords"),
    [
        (groups(), {"target": "y", "per": "group", "model": Ridge(), "max_models": 7}),
        (groups(), {"target": "y", "per": "group", "model": "trees", "loss": "square"}),
        (groups(1).drop(columns="group"), {"target": "y", "max_models": 7}),
        (reviews(), {"target": "stars", "per": "site", "free_text": "text", "ignore": "mood"}),
    ],
)
def test_a_pickled_study_solves_and_updates_as_the_original_does(table, keywords):
    study = quick(table, **keywords)
    weights = dict(zip(study.names, ODD.values(), strict=True))
    twin = pickled(study)
    assert_alike(twin.pick(weights, exact=True), study.pick(weights, exact=True), table)
    assert twin.update(progress=False).model == study.model


def test_a_pickle_is_trusted_no_more_than_its_study(tmp_path):
    quick(groups(), target="y", per="group", model=Ridge(), max_models=7).save(tmp_path)
    with pytest.raises(InputError, match="trust"):
        pickled(Study.load(tmp_path)).pick().predict(groups())
    assert len(pickled(Study.load(tmp_path, trust=True)).pick().predict(groups())) == 240


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_study_of_each_format_can_be_pickled(number):
    manifests = sorted((Path(__file__).parent / f"format-{number}").rglob("manifest.json"))
    study = Study.load(manifests[0].parent)
    pd.testing.assert_frame_equal(pickled(study).front, study.front)
