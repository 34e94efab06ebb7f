"""Kept decisions, and models that outlast their study."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.record import folder as folders
from mol_core.study.choice import assessment_of
from mol_core.study.study import record_of
from tests.simulations import clinic, quick

ASKED = {"target": "sick", "per": "site", "per_class": True, "max_models": 40}
LAUNCH = {"rules": ["recall>=0.7 by sex"], "best": "accuracy", "costs": (5, 1), "confidence": 0.8}
FRESH = clinic(200, 200, 99)
FIXTURES = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    quick(clinic(400, 900), **ASKED).save(folder := tmp_path_factory.mktemp("kept") / "study")
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return Path(shutil.copytree(saved, tmp_path / "study"))


def decision(choice):
    return assessment_of(choice).decision


def test_a_decision_comes_back_whole_once_it_is_saved(folder):
    study = Study.load(folder)
    choices = {"launch": study.pick(**LAUNCH), "=1+1 ünï": study.at_cutoff(0.3)}
    choices["solved"] = study.pick({"north/yes": 2, "south/no": 1}, exact=True)
    for name, choice in choices.items():
        study.keep(name, choice)
    assert not Study.load(folder).decisions
    study.save(folder)
    kept = Study.load(folder).decisions
    assert {k: decision(v) for k, v in kept.items()} == {k: decision(v) for k, v in choices.items()}
    assert list(study.compare(["launch", "Balanced"])["model"][:2]) == ["launch", "Balanced"]


def test_two_writers_keep_each_others_decisions_and_removals(folder):
    study = Study.load(folder)
    study.keep("gone", "Pooled")
    study.save(folder)
    first, second = Study.load(folder), Study.load(folder)
    first.keep("a", "Balanced")
    first.keep("gone", None)
    second.keep("b", "Pooled")
    for each in (first, second):
        each.save(folder)
    assert set(Study.load(folder).decisions) == {"a", "b"}


@pytest.mark.parametrize(
    ("name", "choice"), [("", "Balanced"), ("a\nb", "Balanced"), ("a", "m0"), ("a", None)]
)
def test_a_bad_name_or_model_is_refused(saved, name, choice):
    with pytest.raises(InputError):
        (study := Study.load(saved)).keep(name, choice)
    assert not study.decisions


def ship(folder, tmp_path):
    """In each way, and with a `save` only where the docs ask for one."""
    study = Study.load(folder)
    kept, exact = study.pick(**LAUNCH), study.pick({"north/yes": 3, "south/no": 1}, exact=True)
    study.keep("launch", kept)
    study.save(folder)
    exported, piped = (Study.load(folder).pick({name: 1}) for name in ("north/no", "south/yes"))
    exported.export(tmp_path / "model.joblib")
    assert piped.pipeline
    return {
        each.id: (each.predict(FRESH), each.measured) for each in (kept, exact, exported, piped)
    }


@pytest.mark.parametrize(
    "steps", ["update", "fit", "update fit update", "fit unrelated", "same update"]
)
def test_what_was_shipped_keeps_its_id_and_its_predictions(folder, tmp_path, steps):
    shipped = ship(folder, tmp_path)
    for at, step in enumerate(steps.split(), 1):
        if step == "update":
            study = Study.load(folder).update(clinic(60, 100, at), progress=False)
        elif step == "unrelated":
            study = quick(clinic(90, 90).drop(columns="z"), target="x", per="sex")
        else:
            study = quick(clinic(400, 900, at * (step == "fit")), **ASKED)
        study.save(folder)
    study = Study.load(folder)
    for id, (predicted, measured) in shipped.items():
        assert study.choice(id).predict(FRESH).equals(predicted)
        assert study.choice(id).measured.equals(measured)
        assert study.choice(id).pipeline.predict(FRESH).tolist() == predicted["prediction"].tolist()
    assert study.decisions["launch"].rules["state"].tolist() == ["holds with confidence"]
    assert (study.decisions["launch"].id in shipped) == ("update" not in steps)
    assert len(list(folder.glob("data-*"))) == 1


def test_the_old_study_works_on_after_the_new_one_took_its_folder(saved, folder):
    study = Study.load(folder)
    study.update(clinic(60, 100, 1), progress=False).save(folder)
    assert study.pick(**LAUNCH).scores().equals(Study.load(saved).pick(**LAUNCH).scores())


def test_an_update_is_not_lost_to_a_stale_study_and_loses_no_later_decision(folder):
    study, other = Study.load(folder), Study.load(folder)
    first, second = (study.update(clinic(40, 40, draw), progress=False) for draw in (1, 2))
    other.keep("late", late := other.pick({"south/no": 1}))
    other.save(folder)
    predicted = late.predict(FRESH)
    first.save(folder)
    for stale in (second, study):
        with pytest.raises(InputError, match="has an update that this one lacks"):
            stale.save(folder)
    assert Study.load(folder).front.equals(first.front)
    assert Study.load(folder).decisions["late"].predict(FRESH).equals(predicted)


def test_a_save_that_is_cut_off_at_any_file_leaves_one_study_whole(folder, tmp_path, monkeypatch):
    shipped = ship(folder, tmp_path)
    old, replacing = Study.load(folder), folders.replacing
    new = old.update(clinic(60, 100, 1), progress=False)
    for allowed in range(0, len(record_of(new).archive.parts) + 1, 4):
        left = iter(range(allowed))

        def cut(path, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return replacing(path)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(folders, "replacing", cut)
            # A killed process sweeps nothing.
            patch.setattr(folders, "_sweep", lambda _: None)
            new.save(folder)
        found = Study.load(folder)
        assert found.front.equals(old.front) and found.decisions["launch"].id in shipped
    new.save(folder)
    assert Study.load(folder).front.equals(new.front)


def test_a_damaged_study_that_has_shipped_is_not_replaced(folder, tmp_path):
    ship(folder, tmp_path)
    next(folder.glob("data-*/models-cache.npz")).unlink()
    with pytest.raises(InputError, match="cannot be carried over"):
        quick(clinic(100, 200, 1), **ASKED).save(folder)


def test_twelve_updates_take_under_three_times_the_disk(tmp_path):
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    asked, parts = {"target": "sick", "per_class": True}, [clinic(40, 80, at) for at in range(13)]
    study = quick(parts[0], **asked)
    study.keep("launch", study.pick(best="accuracy"))
    for part in parts[1:]:
        study = study.update(part, progress=False)
    study.save(tmp_path / "updated")
    quick(pd.concat(parts), **asked).save(tmp_path / "fresh")
    assert size(tmp_path / "updated") < 3 * size(tmp_path / "fresh")


@pytest.mark.parametrize("number", [1, 2])
def test_an_older_study_takes_decisions_and_loses_no_model(number, tmp_path):
    folder = Path(shutil.copytree(FIXTURES / f"format-{number}" / "study", tmp_path / "study"))
    table, study = pd.read_csv(FIXTURES / f"format-{number}" / "simulated.csv"), Study.load(folder)
    before = {id: study.choice(id).pipeline.predict(table) for id in study.front["model"][::5]}
    assert json.loads((folder / "manifest.json").read_text())["format"] == number
    study.keep("launch", "Balanced")
    study.save(folder)
    assert json.loads((folder / "manifest.json").read_text())["format"] == 3
    assert Study.load(folder).front.equals(study.front)
    quick(clinic(100, 200), **ASKED).save(folder)
    for id, predicted in before.items():
        assert np.array_equal(Study.load(folder).choice(id).pipeline.predict(table), predicted)
    assert Study.load(folder).decisions["launch"].id == study.presets["Balanced"]


def test_an_older_studys_model_outlasts_a_study_that_has_its_id_too():
    older = quick(clinic(100, 200), target="sick", per="site", max_models=4)
    record_of(older).archive.format = 2
    choice, same = older.pick(), older.update(progress=False)
    assert choice.id in set(same.front["model"])
    newer = same.update(clinic(40, 40, 1), progress=False)
    assert newer.choice(choice.id).measured.equals(choice.measured)
