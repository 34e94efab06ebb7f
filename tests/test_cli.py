"""The command line, from `sample` to `predict`."""

import io
import re
import resource
import shlex
import subprocess
import sys
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest

from mol_core import Study
from mol_core.cli import main
from tests.choices import paperwork
from tests.simulations import clinic, groups

QUICK = ["--model", "linear", "--teacher", "linear", "--max-models", "12"]
NAMES = ["<b>x</b>", "![](u)", "=1+1", "../x", "a,b=c"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert main([str(each) for each in arguments]) == status
        return capsys.readouterr()

    return command


def table_of(said):
    return pd.read_csv(io.StringIO(said.out))


def test_from_a_sample_to_a_model(run, tmp_path):
    (tmp_path / "t.csv").write_text(run("sample", "cancer").out)
    table = pd.read_csv("t.csv")
    assert (
        run("fit", "t.csv", "--target", "diagnosis", "--per-class", "--out", "s", *QUICK).out == ""
    )
    pd.testing.assert_frame_equal(table_of(run("front", "s")), Study.load("s").front)

    choice = ["--weights", "malignant=0.83,benign=0.17", "--exact"]
    run("export", "s", *choice, "--out", "model.joblib")
    front = table_of(run("front", "s"))
    model = front["model"][np.isclose(front["weight.malignant"], 0.83)].item()
    scored = table_of(run("predict", "s", "t.csv", "--id", model))
    pipeline = joblib.load("model.joblib")
    assert (scored["prediction"] == pipeline.predict(table)).all()
    assert scored.filter(like="probability.").to_numpy() == pytest.approx(
        pipeline.predict_proba(table)
    )
    pd.testing.assert_frame_equal(scored[table.columns], table)


def test_any_name_works_as_a_column_a_group_and_a_weight(run):
    table = groups(5, 12, 20)
    table["group"] = np.repeat(NAMES, 20)
    table.set_axis(NAMES, axis=1).to_csv("t.csv", index=False)
    run("fit", "t.csv", "--target", "a,b=c", "--per", "../x", "--out", "<b>x", *QUICK)
    weights = dict(zip(NAMES, [1, 2, 3, 4, 50], strict=True))
    written = ",".join(f"{name}={weight}" for name, weight in weights.items())
    scored = table_of(run("predict", "<b>x", "t.csv", "--weights", written))
    expected = Study.load("<b>x").pick(weights).pipeline.predict(table.set_axis(NAMES, axis=1))
    assert scored["prediction"].to_numpy() == pytest.approx(expected)
    assert "'=1+1" in scored.columns and "'=1+1" in set(scored["../x"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit t.csv --target z --per group --out s", "'z'"),
        ("fit gone.csv --target y --per group --out s", "gone.csv"),
        ("fit t.csv --target y --per group --out .", "holds something other"),
        ("fit t.csv --target y --per group --out s --seed x", "--seed"),
        ("front t.csv", "not a study"),
        ("export s --weights g9=1 --out m.joblib", "'g9'"),
        ("export s --weights g0=-1 --out m.joblib", "negative"),
        ("export s --weights g0 --out m.joblib", "NAME=NUMBER"),
        ("export s --id m0 --out m.joblib", "no model 'm0'"),
        ("export s --limit g0=0 --out m.joblib", "lowest reachable"),
        ("export s --out m.txt", ".joblib"),
        ("sample nothing", "driving"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(run, tmp_path, arguments, cause):
    groups().to_csv("t.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--per", "group", "--out", "s", *QUICK)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before, said = files(), run(*arguments.split(), status=2)
    assert said.out == "" and said.err.count("\n") == 1 and cause in said.err
    assert files() == before


def test_running_out_of_memory_while_reading_is_one_line(run, monkeypatch):
    monkeypatch.setattr(
        "mol_core.problem.preparing.prepare.open_table", lambda *_, **__: bytes(2**62)
    )
    said = run("fit", "t.csv", "--target", "y", "--per", "group", "--out", "s", status=2)
    assert "Memory ran out" in said.err


def imported_by(*arguments):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
        "from mol_core.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    return set(done.stderr.decode().split())


def test_help_and_opening_a_study_import_only_what_they_use(run):
    groups().to_csv("t.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--per", "group", "--out", "s", *QUICK)
    heavy = {"sklearn", "lightgbm", "streamlit", "plotly", "onnx", "dask", "scipy.optimize"}
    heavy |= {"clevercsv"}
    for_help, for_front = imported_by("--help"), imported_by("front", "s")
    assert "argparse" in for_help and not for_help & {*heavy, "numpy", "pandas"}
    assert "pandas" in for_front and not for_front & heavy


def wide(columns):
    numbers = np.random.default_rng(0).normal(size=(200, columns)).round(2)
    return pd.DataFrame(numbers).add_prefix("x")


def categories(columns):
    codes = np.random.default_rng(0).integers(150, size=(3000, columns))
    return pd.DataFrame(codes).add_prefix("x").map("c{}".format)


@pytest.mark.parametrize(
    ("make", "flags", "advice"),
    [
        (lambda: pd.DataFrame({"id": range(200_000), "x": 1.5}), "--per id", "coarser column"),
        (lambda: wide(100), "--per g --model polynomial --degree 5", "lower --degree"),
        (lambda: wide(3), "--per g --loss log", "cut it into ranges"),
        (lambda: wide(3), "--per g --max-models 99999999", "from 2 to 20000"),
        (lambda: categories(30), "--per g", "--ignore"),
    ],
    ids=["objectives", "polynomial", "classes", "models", "features"],
)
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_past_a_limit_it_refuses_under_a_cap_on_memory_and_time(tmp_path, make, flags, advice):
    table = make()
    table.assign(g=table.index % 2, y=table.index / 7).to_csv(tmp_path / "t.csv", index=False)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [sys.executable, "-m", "mol_core.cli", "fit", "t.csv", "--target", "y", "--out", "s"]
    done = subprocess.run(
        [*command, *flags.split()], cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True
    )
    assert done.returncode == 2 and advice in done.stderr


def test_an_encoding_is_named_once_and_serves_predict_too(run):
    table = groups().assign(town=lambda it: np.where(it["x0"] > 0, "Plzeň", "Łódź"))
    table.to_csv("t.csv", index=False, encoding="cp1250")
    table.to_csv("unicode.csv", index=False)
    fit = ["fit", "t.csv", "--target", "y", "--per", "group", "--out", "s", *QUICK]
    assert "name its encoding with --encoding." in run(*fit).err
    assert "Windows-1252" not in run(*fit, "--encoding", "cp1250").err
    expected = Study.load("s").pick().pipeline.predict(table)
    for name in ("t.csv", "unicode.csv"):
        scored = table_of(run("predict", "s", name))
        assert scored["town"].equals(table["town"].astype("str"))
        assert scored["prediction"].to_numpy() == pytest.approx(expected)


def test_fit_names_its_loss_combines_groups_and_says_what_it_drops(run):
    table = groups(labels=120).assign(sex=["f", "m"] * 120, y=[0, 1, -1] * 80)
    table.to_csv("t.csv", index=False)
    fit = ["fit", "t.csv", "--target", "y", "--per", "sex", "--per", "group", "--out", "s", *QUICK]
    said = run(*fit).err
    assert "are numbers, under the square loss. If they are classes, use --loss log." in said
    assert "say so with --missing-target -1" in said
    assert "more than once" not in said
    assert Study.load("s").names == ("f/g0", "f/g1", "m/g0", "m/g1")
    said = run(*fit, "--missing-target", "-1", "--unlabeled", "a.csv", "--unlabeled", "t.csv").err
    assert "are the classes '0', '1', under the log loss." in said
    assert "--unlabeled is given more than once" in said


def test_predict_reads_a_typed_code_as_the_export_does(run):
    table = groups().assign(zone=["007", "012"] * 120)
    table.to_csv("t.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--per", "group", "--text", "zone", "--out", "s", *QUICK)
    table.astype({"zone": int}).to_parquet("t.parquet")
    said = run("predict", "s", "t.parquet")
    expected = Study.load("s").pick().pipeline.predict(table)
    assert table_of(said)["prediction"].to_numpy() == pytest.approx(expected)
    assert "does not know" not in said.err


@pytest.fixture
def screening(run):
    clinic(400, 900).to_csv("t.csv", index=False)
    options = ["--target", "sick", "--per", "site", "--per-class", "--ignore", "sex"]
    run("fit", "t.csv", *options, "--out", "s", *QUICK)
    return Study.load("s")


def test_scores_predict_and_the_card_agree_with_python_under_rules(run, screening):
    rules = ["recall>=0.8 by sex", "selection_rate<=80%"]
    choice = screening.pick(rules=rules, best="accuracy", confidence=0.8)
    flags = ["--rule", rules[0], "--rule", rules[1], "--best", "accuracy", "--confidence", "0.8"]
    said = run("scores", "s", *flags)
    pd.testing.assert_frame_equal(table_of(said), choice.scores("sex"), check_dtype=False)
    assert "recall>=0.8 of yes by sex: holds with confidence (80%)" in said.err
    scored = table_of(run("predict", "s", "t.csv", *flags))
    assert (scored["prediction"] == choice.pipeline.predict(pd.read_csv("t.csv"))).all()

    run("export", "s", *flags, "--out", "m.zip")
    with zipfile.ZipFile("m.zip") as files:
        card, written = paperwork(files), pd.read_csv(files.open("scores.csv"))
    scores = choice.scores().set_index(["measure", "group"]).sort_index()
    value, low, high, cases, sought = scores.loc["recall", "(all)"]
    assert (
        f"| `recall of {sought}` | `(all)` | {value:.1%} | {low:.1%} to {high:.1%} | {cases:.0f} |"
        in card
    )
    written = written.assign(group=written["group"].str.removeprefix("sex="))
    written = written.set_index(["measure", "group"]).sort_index()
    for row in [("recall", "f"), ("false_negatives", "m"), ("baseline_accuracy", "constant")]:
        assert list(written.loc[row]) == pytest.approx(list(scores.loc[row]), nan_ok=True)
    assert f"| {scores.value['weight', 'south/yes']:.0%} |" in card
    assert "| `selection_rate<=0.8 of yes` | holds with confidence |" in card
    assert said.err.split()[-1] in card and card.count("80 of 100") == 1
    solving = re.search(r"paretoscope export study ('?--(?:weights|rule).*) --out", card)[1]
    assert "selection_rate<=0.8" in solving
    again = table_of(run("predict", "s", "t.csv", *shlex.split(solving)))
    assert choice.cutoff and (again["prediction"] == scored["prediction"]).mean() > 0.99


def test_a_named_model_is_held_against_the_rules_and_a_refusal_names_the_flag(run, screening):
    named = ["--id", screening.pick().id, "--cutoff", 0.9, "--rule", "recall>=0.8"]
    said = run("export", "s", *named, "--out", "m.joblib", status=2).err
    assert "-at-0.9 does not keep its rules. recall>=0.8 of yes" in said and ": broken." in said
    assert "--confidence none" in run("scores", "s", "--rule", "recall>=1 by site", status=2).err
    run("scores", "s", "--rule", "recall>=1 by site", "--confidence", "none")


def test_the_front_takes_measures_as_columns(run, screening):
    front = table_of(
        run("front", "s", "--measure", "f1", "recall by sex", "--measure", "auc_gap by sex")
    )
    scores = screening.choice(front.model[3]).scores("sex").set_index(["measure", "group"]).value
    expected = [
        scores["f1", "(all)"],
        *(scores["recall", it] for it in "fmx"),
        scores["auc_gap", "sex"],
    ]
    assert list(front.iloc[3, -5:]) == pytest.approx(expected)
    assert list(front.columns[-3:]) == ["recall by sex.m", "recall by sex.x", "auc_gap by sex"]
