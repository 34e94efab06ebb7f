import io
import re
import shlex
import subprocess
import sys
import zipfile
from importlib.metadata import version

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from markdown_it import MarkdownIt

from mol_core import Study
from mol_core.cli import main
from mol_core.study.study import record_of
from mol_core.tables.safe_csv import to_csv
from tests.choices import bundle, paperwork
from tests.simulations import FEATURES, groups, quick

NAMES = ["<b>x</b>", "![](u)", "=1+1", "../x", "a,b=c", "-`|'\"$(x)", "two\n# lines"]
WITHOUT_US = (
    "import runpy, sys; sys.modules['mol_core'] = None; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0])"
)


def unpacked(study, choice):
    archive = bundle(choice)
    return {name: archive.read(name) for name in archive.namelist()}


def card_of(study, choice=None):
    return paperwork(bundle(choice or study.pick()))


def rendered(card):
    return MarkdownIt("commonmark").enable("table").parse(card)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study in which columns, categories and groups have hostile names."""
    folder = tmp_path_factory.mktemp("bundle")
    table = groups(3).rename(columns=dict(zip([*FEATURES, "y"], NAMES[:4], strict=True)))
    table["group"] = table["group"].map({"g0": NAMES[5], "g1": NAMES[4], "g2": NAMES[6]})
    table[NAMES[5]] = np.resize([*NAMES, "None", "007", ""], len(table))
    table["<img src=u>"] = np.nan
    table.to_csv(folder / "my table.csv", index=False)
    study = quick(folder / "my table.csv", target=NAMES[3], per="group", max_models=12, seed=3)
    study.save(folder / "first")
    return folder


def test_the_loader_predicts_without_this_package(folder, tmp_path, capsys):
    assert main(["export", str(folder / "first"), "--out", str(tmp_path / "model.zip")]) == 0
    zipfile.ZipFile(tmp_path / "model.zip").extractall(tmp_path / "bundle")
    command = [sys.executable, "-c", WITHOUT_US, tmp_path / "bundle/predict.py", "my table.csv"]
    lines = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout.split()
    main(["predict", str(folder / "first"), str(folder / "my table.csv")])
    expected = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(map(float, lines)) == pytest.approx(expected["prediction"].tolist())
    assert "'=1+1" in expected.columns


@pytest.mark.parametrize("exact", [False, True])
def test_the_cards_commands_rebuild_the_model(folder, tmp_path, monkeypatch, exact):
    study = Study.load(folder / "first")
    choice = study.pick({NAMES[5]: 0.61, NAMES[6]: 0.2}, scalarizer="max", exact=exact)
    files = unpacked(study, choice)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_bytes(files["recipe.toml"])
    (tmp_path / "my table.csv").write_bytes((folder / "my table.csv").read_bytes())
    blocks = [t.content for t in rendered(files["DETAILS.md"].decode()) if t.info == "sh"]
    commands = [each for block in blocks for each in block.split("paretoscope ")[1:]]
    assert len(commands) == (2 if exact else 3)
    assert main(shlex.split(commands[0])) == 0
    rows = pd.read_csv("my table.csv")
    for command in commands[1:]:
        assert main(shlex.split(command)) == 0
        again = joblib.load("model.joblib").predict(rows)
        assert again == pytest.approx(choice.pipeline.predict(rows), abs=1e-6)


def test_names_stay_text_and_no_path_is_given_away(folder):
    study = Study.load(folder / "first")
    files = unpacked(study, study.pick())
    assert all(re.fullmatch(r"[\w.-]+", name) for name in files)
    assert not any(str(folder).encode() in content for content in files.values())
    tokens = rendered((files["MODEL_CARD.md"] + files["DETAILS.md"]).decode())
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    assert sum(token.tag == "h1" for token in tokens) == 4
    spans = {token.content for token in inline if token.type == "code_inline"}
    assert {name.replace("\n", " ") for name in NAMES} <= spans
    assert any("<img src=u>" in warning for warning in spans & set(study.warnings))


def test_the_card_gives_the_choices_numbers_and_the_columns_types(folder):
    study = Study.load(folder / "first")
    choice = study.pick({"a,b=c": 1})
    card = card_of(study, choice)
    lines = [line.split(" | ") for line in card.splitlines() if line.startswith("| `a,b=c`")]
    (*_, estimated, measured, interval), (*_, weight, labeled, pool) = lines
    shown = [weight, estimated, measured, *interval.removesuffix(" |").split(" to ")]
    series = (choice.weights, choice.estimated, choice.measured, choice.low, choice.high)
    assert list(map(float, shown)) == pytest.approx([s["a,b=c"] for s in series], rel=1e-3)
    assert (labeled, pool) == ("40", "120 |")
    for said in ("cross-validated", "| `=1+1` | number |", "loses `None`", "no training rows"):
        assert said in card


def test_the_card_says_what_the_landmarks_are():
    table = groups(classes=2)
    study = quick(table, target="y", per="group", model="smooth", test=groups(classes=2, draw=1))
    choice = study.at_cutoff(0.25)
    card = card_of(study, choice)
    assert "no training rows. Its kernel's landmarks are means of 5 rows" in card
    # As in a study that was saved when landmarks were rows.
    del record_of(study).summary.fits["full"]["landmark_rows"]
    kernel = dict(choice.pipeline["features"].transformer_list)["kernel"]
    allowed = bundle(choice, allow_rows=True)
    said = f"**{len(kernel['similarity'].components_)} training rows**"
    assert said in allowed.read("MODEL_CARD.md").decode()
    for said in ("of the test table", "`table.csv`, `test.csv`", "--cutoff 0.25"):
        assert said in card


def test_the_requirements_pin_an_estimators_own_package():
    model = LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1)
    study = quick(groups(), target="y", per="group", model=model, max_models=8)
    pins = unpacked(study, study.pick())["requirements.txt"].decode().split()
    assert {f"{name}=={version(name)}" for name in ("lightgbm", "scikit-learn")} <= set(pins)
    assert not any("paretoscope" in pin for pin in pins)


@pytest.mark.parametrize(
    ("cell", "marked"),
    [(cell, True) for cell in ("=1+1", " =A1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "\t=1")]
    + [(cell, True) for cell in ("+A1&B1", "-A1", "-1-1", "-1/2", "+2^3", "--1", "-A:A", "-1\n-1")]
    + [(cell, False) for cell in ("+7", "-1e-05", "-1.234,5", "-12%", "-$1,200", "-inf", "-")]
    + [(cell, False) for cell in ("-1.5", "-1e+5", "+", "-ve", "a=b", "<b>x</b>", "a,b=c")],
)
def test_csv_marks_formulas_as_text_and_changes_nothing_else(cell, marked):
    written = to_csv(pd.DataFrame({cell: [cell, None], "category": pd.Categorical([cell, cell])}))
    read = pd.read_csv(io.StringIO(written), header=None, dtype=str, keep_default_na=False)
    expected = "'" + cell if marked else cell
    assert read.to_numpy().tolist() == [[expected, "category"], [expected] * 2, ["", expected]]
