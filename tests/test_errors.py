"""A message carries its options, and each front end spells them."""

import ast
import inspect
import pickle
import re
from pathlib import Path

import pytest

import mol_core
from mol_core import Choice, InputError, Study, learn
from mol_core.cli import main
from mol_core.errors import Option, as_flag, as_keyword, spelled
from mol_core.page.labels import LABELS, as_label
from mol_core.page.payload import About, payload_of
from mol_core.page.view import View
from mol_core.study.study import evaluator_of
from tests.simulations import groups, quick

PACKAGE = Path(mol_core.__file__).parent
# They write or explain the command line itself.
FRONT_ENDS = (
    "cli.py",
    "commands/",
    "page/",
    "dashboard/",
    "analysis/card/rebuilding.py",
    "deciding/spellings.py",
    "errors.py",
)
NODES = [
    (path.relative_to(PACKAGE).as_posix(), node)
    for path in PACKAGE.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
]


def is_call(node, *names):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) in names


@pytest.mark.parametrize(
    ("option", "keyword", "flag", "label"),
    [
        (
            Option("missing", "a b"),
            "missing='a b'",
            "--missing 'a b'",
            "“Also counts as empty: a b”",
        ),
        (Option("per_class", True), "per_class=True", "--per-class", "“Kinds of mistake”"),
        (Option("max_models"), "`max_models=`", "--max-models", "“Most models”"),
        (Option("header", ["a", "b"]), "header=['a', 'b']", "--header a,b", "“Column names: a,b”"),
        (Option("trust", True), "trust=True", "--trust", "--trust"),
    ],
)
def test_each_front_end_spells_an_option_and_leaves_users_text_alone(option, keyword, flag, label):
    cell = "--text {x} \0"
    error = pickle.loads(pickle.dumps(InputError(f"It has {cell}; use {option}.")))
    assert str(error) == error.args[0] == f"It has {cell}; use {keyword}."
    for spelling, word in ((as_keyword, keyword), (as_flag, flag), (as_label, label)):
        assert spelled(error, spelling) == f"It has {cell}; use {word}."


def test_the_core_names_no_flag():
    texts = [(path, node.value) for path, node in NODES if isinstance(node, ast.Constant)]
    flagged = {path for path, text in texts if re.search(r"(?<![\w-])--[a-z]", str(text))}
    assert "cli.py" in flagged
    assert [path for path in flagged if not path.startswith((*FRONT_ENDS, "__init__"))] == []


def test_every_option_that_a_message_names_exists_in_each_front_end(capsys):
    named = [node.args[0] for _, node in NODES if is_call(node, "Option")]
    keys = {key.value for key in named if isinstance(key, ast.Constant)}
    for command in ("fit", "export", "predict", "update", "to-label"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    public = learn, Study.load, Study.pick, Study.update, Study.to_label, Choice.export
    keywords = {it for f in (*public, Choice.predict) for it in inspect.signature(f).parameters}
    assert len(keys) > 20 and keys <= keywords
    assert {as_flag(Option(key)) for key in keys} <= flags
    assert keys - LABELS.keys() == {"allow_rows", "best", "exact", "reasons", "scheduler", "trust"}


def test_a_saved_warning_is_spelled_by_whoever_shows_it(tmp_path, capsys):
    table = groups().assign(leak=lambda it: it["y"].fillna(0))
    table.to_csv(tmp_path / "t.csv", index=False)
    options = "--target y --per group --model linear --teacher linear --max-models 8"
    assert (
        main(["fit", str(tmp_path / "t.csv"), *options.split(), "--out", str(tmp_path / "s")]) == 0
    )
    assert "leave it out with --ignore leak." in capsys.readouterr().err
    study = Study.load(tmp_path / "s")
    assert study.warnings == quick(table, target="y", per="group", max_models=8).warnings
    assert "leave it out with ignore='leak'." in " ".join(study.warnings)
    shown = payload_of(evaluator_of(study)).front(About("s"), View())["warnings"]
    assert "leave it out with “Leave out: leak”." in " ".join(it["text"] for it in shown)
