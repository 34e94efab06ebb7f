"""Saving and loading, with real kills, a real write limit and real concurrent processes."""

import errno
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study, learn
from mol_core.cli import main
from mol_core.study.study import record_of
from tests.choices import raw_scores
from tests.simulations import groups, quick

FORMAT_1, FORMAT_2, FORMAT_3 = (Path(__file__).parents[1] / f"study/format-{n}" for n in (1, 2, 3))

# Forks once per file operation of the command, and dies or runs out of space at that one.
SABOTAGE = """
import os, resource, shutil, signal, sys
import clevercsv, filelock, mol_core.study.learn, mol_core.export.pipeline
from mol_core.cli import main

how, source, copies, *arguments = sys.argv[1:]
for step in range(1000):
    place = f"{copies}/{step}"
    shutil.copytree(source, place)
    os.chdir(place)
    if not os.fork():
        seen = []

        def hook(event, details):
            writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
            if writes or event in ("os.rename", "os.remove", "os.rmdir"):
                seen.append(event)
                if len(seen) == 1 + int(os.environ["STRIDE"]) * step:
                    if how == "kill":
                        os.kill(os.getpid(), signal.SIGKILL)
                    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        sys.addaudithook(hook)
        os._exit(main(arguments))
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, flush=True)
    if status == 0:
        break
"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A saved study, an exported model, and another table."""
    folder = tmp_path_factory.mktemp("place")
    study = quick(groups(), target="y", per="group", max_models=9)
    study.save(folder / "study")
    study.pick().export(folder / "model.joblib")
    groups(seed=1).to_csv(folder / "other.csv", index=False)
    return folder


COMMANDS = {
    "fit": "fit other.csv --target y --per group --model linear --teacher linear --max-models 9 "
    "--jobs 1 --out study",
    "exact": "export study --weights g0=0.37,g1=0.63 --exact --out model.joblib",
}


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_or_a_full_disk_leaves_the_earlier_study_or_the_new_one(
    place, tmp_path, monkeypatch, how, command
):
    monkeypatch.setenv("STRIDE", "5" if command == "fit" else "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    script = [sys.executable, "-c", SABOTAGE, how, place, tmp_path, *COMMANDS[command].split()]
    run = subprocess.run(script, capture_output=True, text=True, check=True)
    *failures, success = map(int, run.stdout.split())
    assert success == 0 and len(failures) >= 4
    assert set(failures) == {-signal.SIGKILL if how == "kill" else 2}
    assert "Traceback" not in run.stderr
    before, after = (
        Study.load(at / "study").front for at in (place, tmp_path / str(len(failures)))
    )
    assert not before.equals(after)
    for step in range(len(failures)):
        study = Study.load(tmp_path / f"{step}/study")
        assert study.front.equals(before) or study.front.equals(after)
        assert len(joblib.load(tmp_path / f"{step}/model.joblib").predict(groups())) == 240
        study.pick({"g0": 1, "g1": 7}, exact=True)
        study.save(tmp_path / f"{step}/study")
        assert not list((tmp_path / f"{step}/study").rglob("*.partial"))


def test_two_processes_that_add_models_lose_none(place, tmp_path):
    shutil.copytree(place / "study", tmp_path / "study")
    script = """
import sys
from mol_core import Study
study = Study.load(sys.argv[1])
print(flush=True)
input()
for step in range(12):
    print(study.pick({"g0": float(sys.argv[2]) + step, "g1": 5}, exact=True).id)
    study.save(sys.argv[1])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    both = [
        subprocess.Popen([sys.executable, "-c", script, tmp_path / "study", start], **pipes)
        for start in ("0.3", "0.6")
    ]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    added = {model for process in both for model in process.communicate()[0].split()}
    assert len(added) == 24
    assert added <= set(Study.load(tmp_path / "study").front["model"])


@pytest.fixture
def copy(place, tmp_path):
    return Path(shutil.copytree(place / "study", tmp_path / "mine"))


@pytest.mark.parametrize("name", ["manifest.json", "study.json", "models-*.npz", "probe.parquet"])
@pytest.mark.parametrize("damage", ["delete", "truncate", "overwrite"])
def test_a_damaged_study_is_refused_by_name(copy, name, damage):
    path = next(copy.rglob(name))
    data = path.read_bytes()
    path.unlink()
    if damage != "delete":
        half = data[: len(data) // 2]
        path.write_bytes(half if damage == "truncate" else half.ljust(len(data), b"7"))
    with pytest.raises(InputError, match=r"mine.*damaged"):
        Study.load(copy)


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | change(manifest)))


def test_a_manifest_that_lacks_any_entry_is_damaged(copy):
    whole = json.loads((copy / "manifest.json").read_text())

    def without(entries, key):
        return {name: entry for name, entry in entries.items() if name != key}

    damaged = [without(whole, key) for key in ("id", "format", "files")]
    damaged += [whole | {"files": without(whole["files"], name)} for name in whole["files"]]
    for manifest in damaged:
        (copy / "manifest.json").write_text(json.dumps(manifest))
        with pytest.raises(InputError, match=r"mine.*damaged"):
            Study.load(copy)


def test_a_sound_npz_with_other_numbers_is_refused(copy):
    path = next(copy.rglob("models-*.npz"))
    size, arrays = path.stat().st_size, dict(np.load(path))
    np.savez(path, **arrays | {"estimated": 2 * arrays["estimated"]})
    assert path.stat().st_size == size
    with pytest.raises(InputError, match="checksum of models-"):
        Study.load(copy)


def test_a_study_that_git_checked_out_with_crlf_opens_and_grows(place, copy):
    git = ["git", "-C", copy, "-c", "core.autocrlf=true", "-c", "core.safecrlf=false"]
    for step in (["init", "-q"], ["add", "."], ["checkout-index", "-a", "--prefix=../out/"]):
        subprocess.run([*git, *step], check=True)
    out = copy.parent / "out"
    assert b"\r\n" in next(out.rglob("study.json")).read_bytes()
    study = Study.load(out)
    pd.testing.assert_frame_equal(study.front, Study.load(place / "study").front)
    added = study.pick({"g0": 1, "g1": 7}, exact=True)
    for folder in (out, copy.parent / "elsewhere"):
        study.save(folder)
        assert Study.load(folder).choice(added.id).measured.equals(added.measured)


def test_fit_finds_a_file_system_without_locks_before_it_learns(tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert main(["fit", "unread.csv", "--out", str(tmp_path / "new" / "study")]) == 2
    assert "has no locks" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_exact_on_a_read_only_study_solves_in_memory(copy, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    expected, out = Study.load(copy).pick({"g0": 0.37, "g1": 0.63}, exact=True), copy.parent
    # File modes do not stop root.
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    choice = ["--weights", "g0=0.37,g1=0.63", "--exact"]
    assert main(["export", str(copy), *choice, "--out", str(out / "m.joblib")]) == 0
    assert "not added to the study" in capsys.readouterr().err
    found = joblib.load(out / "m.joblib").predict(groups())
    assert found == pytest.approx(expected.pipeline.predict(groups()))
    assert expected.id not in set(Study.load(copy).front["model"])


@pytest.mark.filterwarnings("error")
def test_replacing_a_study_keeps_its_exact_models(place, copy, monkeypatch):
    other = quick(groups(seed=1), target="y", per="group", max_models=9)

    def solve():
        study = Study.load(copy)
        added = study.pick({"g0": 1, "g1": 7}, exact=True)
        study.save(copy)
        return {added.id: added.pipeline.predict(groups()).tolist()}

    added, _ = solve(), monkeypatch.chdir(place)
    assert main([*COMMANDS["fit"].split()[:-1], str(copy)]) == 0
    added |= solve()
    other.save(copy)
    Study.load(place / "study").save(copy)
    for id, predicted in added.items():
        assert Study.load(copy).choice(id).pipeline.predict(groups()).tolist() == predicted


def test_a_newer_format_is_neither_opened_nor_overwritten(place, copy):
    edit_manifest(copy, lambda _: {"format": 4})
    for attempt in (Study.load, Study.load(place / "study").save):
        with pytest.raises(InputError, match=r"mine.*format 4.*upgrade"):
            attempt(copy)


def test_a_manifest_cannot_point_outside_its_folder(copy):
    outside = {"../../other.json": {"size": 2, "crc": 0}}
    (copy.parent / "other.json").write_text("{}")
    edit_manifest(copy, lambda manifest: {"files": manifest["files"] | outside})
    with pytest.raises(InputError, match="outside"):
        Study.load(copy)


def test_a_library_that_changes_predictions_is_noticed(copy, monkeypatch):
    monkeypatch.setattr("numpy.clip", lambda values, *_: values * 1.001)
    with pytest.raises(InputError, match="no longer give the predictions"):
        Study.load(copy)


def test_a_folder_that_holds_something_else_is_left_alone(place, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds something other"):
        Study.load(place / "study").save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("fixture", [FORMAT_1, FORMAT_2, FORMAT_3])
def test_a_study_of_each_format_opens_whole(fixture, tmp_path, tmp_path_factory):
    # An export is noted in the study's folder.
    folder = shutil.copytree(fixture / "study", tmp_path_factory.mktemp("opened") / "study")
    study, table = Study.load(folder), pd.read_csv(fixture / "simulated.csv")
    pd.testing.assert_frame_equal(study.front, pd.read_csv(fixture / "front.csv"))
    stored = pd.read_csv(fixture / "predictions.csv")
    for model in stored:
        choice, before = study.choice(model), stored[model].to_numpy()
        assert raw_scores(choice, table)[:, 1] == pytest.approx(before, abs=1e-6)
        # Its classes and its ranking stay, and its probabilities are calibrated.
        pipeline, cutoff = choice.pipeline, float(model.partition("-at-")[2] or 0.5)
        assert (pipeline.predict(table) == pipeline.classes_[1 * (before > cutoff)]).all()
        assert np.diff(pipeline.predict_proba(table)[before.argsort(), 1]).min() > -1e-6
    added = study.pick({"north": 0.4, "south": 0.6}, exact=True)
    assert (added.low < added.measured).all()
    assert len(study.supervised) and len(study.baselines) and len(study.teachers) == 2
    study.save(tmp_path)
    assert Study.load(tmp_path).choice(added.id).measured.equals(added.measured)


def test_a_study_of_format_3_has_its_decision_its_earlier_model_and_its_open_sheet():
    study = Study.load(FORMAT_3 / "study")
    old, new = pd.read_csv(FORMAT_3 / "predictions.csv")
    assert study.last_update.decisions[["old", "new"]].to_numpy().tolist() == [[old, new]]
    for choice in (study.choice(old), study.decisions["launch"]):
        assert choice.rules["state"].tolist() == ["holds with confidence"]
        assert "money(5,1)" in set(choice.check(FORMAT_3 / "simulated.csv")["measure"])
    newer = study.update(FORMAT_3 / "sheet.csv", progress=False)
    assert any("110 labels were asked for" in warning for warning in newer.warnings)
    assert newer.last_update.decisions["rows"][0] == 210


def test_a_recipe_of_format_1_still_learns():
    study = learn(FORMAT_1 / "recipe.toml", progress=False)
    assert study.names == ("north", "south") and study.model == "trees"


def test_a_new_study_has_the_keys_of_format_2(tmp_path):
    def keys(folder):
        (data,) = folder.glob("data-*")
        arrays = {npz.name: set(np.load(npz)) for npz in data.glob("*.npz") if "-m" not in npz.name}
        # These weights and `any_case` are optional: `migrations` has what stands in for them.
        if weights := arrays.pop("rows-weights.npz", None):
            assert weights == {"cell", "weight", "shifts"}
        summary = json.loads((data / "study.json").read_text())
        nested = {key: set().union(*summary[key]) for key in ("columns", "encoder", "objectives")}
        nested["columns"].discard("any_case")
        return arrays, set(summary), set(summary["bound"]), nested

    learn(FORMAT_2 / "recipe.toml", progress=False).save(tmp_path / "new")
    assert keys(tmp_path / "new") == keys(FORMAT_2 / "study")
    learn(FORMAT_1 / "recipe.toml", progress=False).save(tmp_path / "old")
    arrays, summary, *others = keys(FORMAT_1 / "study")
    added = {"teacher_only", "sentence_revision"}
    assert keys(tmp_path / "old") == (arrays, summary | added, *others)


def test_a_vocabulary_that_was_saved_without_further_characters_splits_as_it_did():
    (part,) = record_of(Study.load(FORMAT_2 / "study")).encoder.words
    split = part.vocabulary.vectorizers()["words"].build_tokenizer()
    assert split("\u597d\uff01\u0f64\u0f72\u0f66") == ["\u597d", "\u0f64", "\u0f66"]
