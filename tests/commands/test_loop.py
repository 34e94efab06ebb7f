"""Once round the loop on the command line."""

import io
import re
import shlex
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from mol_core import Study
from mol_core.cli import main
from tests.simulations import clinic

FIT = "fit t.csv --target sick --per-class --model linear --teacher linear --max-models 20 --out s"
LAUNCH = "--rule 'recall>=0.7 by site' --best accuracy --costs 5,1"
TRUTH = clinic(2000, 2000).assign(id=range(2000))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    def command(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    TRUTH.assign(sick=TRUTH["sick"][:150]).to_csv("t.csv", index=False)
    clinic(600, 600, 1).to_csv("new.csv", index=False)
    command(FIT)
    return command


def test_a_kept_decision_stands_for_its_flags_in_every_command(run):
    assert "--decision launch" in run(f"keep s launch {LAUNCH}").err
    for line in ("scores s", "predict s new.csv", "check s new.csv", "to-label s --rows 30"):
        assert run(f"{line} --decision launch").out == run(f"{line} {LAUNCH}").out
    run("export s --decision launch --out m.zip")
    assert "recall>=0.7" in zipfile.ZipFile("m.zip").read("MODEL_CARD.md").decode()
    run("keep s copy --decision launch")
    run("keep s launch --remove")
    assert "use 'copy'" in run("scores s --decision launch", status=2).err
    assert "drop --best" in run("scores s --decision copy --best f1", status=2).err


def test_a_check_by_id_recalls_the_rules_that_the_model_was_exported_with(run):
    id = run(f"export s {LAUNCH} --out m.joblib").err.split("Wrote model ")[1].split()[0]
    expected = run(f"check s new.csv {LAUNCH}").out
    assert "recall>=0.7" in expected
    assert run(f"check s new.csv --id {id}").out == expected
    predicted = run(f"predict s new.csv --id {id}").out
    run(FIT.replace("t.csv", "new.csv"))
    assert run(f"check s new.csv --id {id}").out == expected
    said = run(f"predict s new.csv --id {id}")
    assert said.out == predicted and "from before this study" in said.err


def test_from_a_refusal_to_a_model(run):
    rule = "--rule 'accuracy>=0.72 by site' --best accuracy"
    run("keep s plain")
    for _ in range(3):
        refused = run(f"export s {rule} --out m.zip", status=2).err
        sheet = pd.read_csv(io.StringIO(run(refused.split("For the rows: paretoscope ")[1]).out))
        assert len(sheet) == sum(map(int, re.findall(r"(\d+) more labels", refused)))
        sheet.assign(sick=TRUTH["sick"][sheet["id"]].to_numpy()).to_excel("back.xlsx", index=False)
        Path("t.csv").unlink(missing_ok=True)
        said = run("update s back.xlsx").err
        assert f"0 new, {len(sheet)} labeled, 0 corrected" in said and "Decision 'plain'" in said
        if main(shlex.split(f"export s {rule} --out m.zip")) == 0:
            break
    assert Path("m.zip").exists()


def test_an_update_can_go_into_another_folder(run):
    before = Path("s/manifest.json").read_bytes()
    assert "600 new" in run("update s new.csv --out s2").err
    assert Path("s/manifest.json").read_bytes() == before
    assert "600 already" in run("update s2 new.csv").err


def test_the_cards_command_for_other_versions_has_the_rules(run):
    id = run(f"export s {LAUNCH} --out m.zip").err.split("Wrote model ")[1].split()[0]
    with zipfile.ZipFile("m.zip") as bundle:
        lines = re.findall("paretoscope (export study '.*)", bundle.read("DETAILS.md").decode())
    shutil.copytree("s", "study")
    assert "--rule" in lines[0] and f"Wrote model {id}" in run(lines[0]).err


KILLED = """
import os, signal, sys
from mol_core.cli import main
from mol_core.record import folder
step = getattr(folder, sys.argv[1])
def killed(*arguments):
    if sys.argv[2] == "after":
        step(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(folder, sys.argv[1], killed)
main(["update", "s", "new.csv"])
"""


@pytest.mark.parametrize(
    ("step", "when", "rows"), [("_write_part", "after", 0), ("_sweep", "before", 600)]
)
def test_a_killed_update_leaves_one_study_whole_and_can_be_run_again(run, step, when, rows):
    run(f"keep s launch {LAUNCH}")
    old = Study.load("s").decisions["launch"]
    predicted = old.predict(TRUTH)
    assert (
        subprocess.run([sys.executable, "-c", KILLED, step, when], check=False).returncode
        == -signal.SIGKILL
    )
    assert Study.load("s").choice(old.id).predict(TRUTH).equals(predicted)
    assert f"Rows: {600 - rows} new" in run("update s new.csv").err
    assert len(list(Path("s").glob("data-*"))) == 1


def test_the_card_of_an_updated_study_does_not_promise_that_its_first_table_gives_it(run):
    run("update s new.csv")
    run("export s --out m.zip")
    details = zipfile.ZipFile("m.zip").read("DETAILS.md").decode()
    assert "was updated" in details and "paretoscope fit" not in details


@pytest.mark.parametrize("number", [1, 2])
def test_an_older_study_is_updated_from_its_own_rows(run, number):
    fixture = Path(__file__).parents[1] / "study" / f"format-{number}"
    shutil.copytree(fixture / "study", "old")
    shutil.copy(fixture / "simulated.csv", "rows.csv")
    id = Study.load("old").front["model"][1]
    predicted = run(f"predict old rows.csv --id {id}").out
    moved = f"--sentence-model {shlex.quote(str(fixture / 'tiny'))}" if number == 2 else ""
    assert "0 new, 0 labeled, 0 corrected" in run(f"update old rows.csv {moved}").err
    assert run(f"predict old rows.csv --id {id}").out == predicted
