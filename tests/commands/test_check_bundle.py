"""`paretoscope check` on a bundle with no study beside it."""

import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mol_core import Choice, Loss, Study
from mol_core.analysis.shipping.package import zipped
from mol_core.cli import main
from mol_core.problem import losses
from mol_core.record.outline import rounded_out
from tests.simulations import clinic, groups, quick

FORMAT_1 = Path(__file__).parent / "bundle-1"
FLAGS = ["--rule", "recall>=0.6 by sex", "--best", "accuracy", "--costs", "5,1", "--positive", "no"]
NEW = clinic(600, 600, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    quick(clinic(300, 500), target="sick", per="site", max_models=6).save(folder / "study")
    assert main(["export", str(folder / "study"), *FLAGS, "--out", str(folder / "b.zip")]) == 0
    NEW.to_csv(folder / "new.csv", index=False)
    return folder


@pytest.fixture
def check(folder, capsys):
    def run(source, *flags, table=folder / "new.csv"):
        capsys.readouterr()
        return main(["check", str(folder / source), str(table), *flags]), *capsys.readouterr()

    return run


def parts(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(("table", "status"), [(NEW, 0), (NEW.eval("x = -x"), 1), (NEW[:5], 3)])
def test_it_says_what_the_study_says(check, table, status, tmp_path, monkeypatch):
    for loader in ("joblib.load", "pickle.load", "pickle.loads"):
        monkeypatch.setattr(loader, None)
    table.to_csv(path := tmp_path / "new.csv", index=False)
    found = check("b.zip", table=path)
    assert found == check("study", *FLAGS, table=path)
    assert (
        found[0] == status and "recall>=0.6 of no by sex" in found[1] and "money(5,1)" in found[1]
    )


def test_options_may_repeat_its_decision_and_not_contradict_it(check, folder):
    card, plain = parts((folder / "b.zip").read_bytes())["MODEL_CARD.md"].decode(), check("b.zip")
    assert "\nparetoscope check BUNDLE.zip new.csv\n" in card
    own = Choice.load(folder / "b.zip")
    model, _, threshold = own.id.partition("-at-")
    for flags in (
        FLAGS,
        FLAGS[:2],
        shlex.split(re.search("check STUDY new.csv (.*)", card)[1]),
        ["--id", own.id],
        ["--id", model, "--cutoff", f"{1 - float(threshold):g}"],
    ):
        assert check("b.zip", *flags) == plain
    for flags in (
        ["--id", "m123"],
        ["--id", model],
        ["--rule", "recall>=0.7 by sex"],
        [*FLAGS, "--confidence", "none"],
        ["--cutoff", "0.011"],
        ["--positive", "yes"],
        ["--weights", "north=1"],
        ["--costs", "1,1"],
        ["--decision", "launch"],
        ["--exact"],
    ):
        status, out, said = check("b.zip", *flags)
        assert (status, out) == (2, "") and f"The bundle's is --answer={own.id}" in said


def test_other_files_are_told_apart(check, folder, tmp_path):
    files = parts(data := (folder / "b.zip").read_bytes())
    inner = parts(files["decision.zip"])
    later = json.dumps(json.loads(inner["package.json"]) | {"format": 99})

    def inside(changed):
        return zipped(files | {"decision.zip": zipped(changed)})

    for content, said in [
        (zipped({k: v for k, v in files.items() if k != "decision.zip"}), "an earlier release"),
        (zipped({"table.csv": "x\n1"}), "not one bundle"),
        (b"x,y\n1,2\n", "is no bundle"),
        (b"", "is no bundle"),
        (inside(inner | {"profile.json": bytes(101_000_000)}), "would unpack to 101 MB"),
        (data[: len(data) // 2], "is damaged"),
        (data[:300] + bytes([data[300] ^ 1]) + data[301:], "is damaged"),
        (inside(inner | {"package.json": later}), "a later Paretoscope"),
        (inside(inner | {"profile.json": '{"os.system": ["ls"]}'}), "is damaged"),
        *(
            (inside({k: v for k, v in inner.items() if k != name}), "is damaged")
            for name in inner.keys() - {"stand-in.json"}
        ),
    ]:
        (tmp_path / "other.zip").write_bytes(content)
        status, out, error = check(tmp_path / "other.zip")
        assert (status, out) == (2, "") and said in error and "other.zip" in error
    assert "Cannot read" in check("none.zip")[2]


def test_one_that_was_renamed_or_packed_again_is_read(check, folder, tmp_path):
    files = parts((folder / "b.zip").read_bytes())
    again = {f"model/{name}": content for name, content in files.items()}
    (tmp_path / "download").write_bytes(zipped(again | {"__MACOSX/model/._decision.zip": "x"}))
    assert check(tmp_path / "download") == check("b.zip")


def test_an_own_estimator_runs_only_with_trust(check, tmp_path):
    study = quick(clinic(300, 500), target="sick", per="site", model=LogisticRegression())
    study.pick().export(path := tmp_path / "own.zip")
    assert b"BUNDLE.zip new.csv --trust" in parts(path.read_bytes())["MODEL_CARD.md"]
    status, _, said = check(path)
    assert status == 2 and "--trust" in said
    assert check(path, "--trust")[0] == 0


def test_without_the_same_own_loss_it_goes_by_a_plain_measure_as_the_study_does(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(losses.Loss, "_custom", {})

    def define(factor):
        class Scaled(Loss):
            name = "scaled"
            potential = staticmethod(lambda mean: factor * mean**2)
            slope = staticmethod(lambda mean: factor * 2 * mean)
            curvature = staticmethod(lambda mean: factor * 2 + 0 * mean)

        return Scaled()

    study, table = quick(groups(), target="y", per="group", loss=define(3)), groups(draw=1)
    study.save(tmp_path / "study")
    study.pick().export(tmp_path / "b.zip")
    for change, measure in (
        (None, "risk"),
        (lambda: define(4), "rmse"),
        (Loss._custom.clear, "rmse"),
    ):
        change and change()
        found = Choice.load(tmp_path / "b.zip").check(table)
        assert found["measure"][0] == measure
        assert found.equals(Study.load(tmp_path / "study").pick().check(table))


def test_a_bundle_of_format_1_is_checked_as_it_was():
    """Never regenerate it."""
    found = Choice.load(FORMAT_1 / "bundle.zip").check(FORMAT_1 / "simulated.csv")
    expected = pd.read_csv(FORMAT_1 / "checked.csv")
    numbers = ["value", "low", "high", "promised", "promised_low", "promised_high"]
    np.testing.assert_allclose(found[numbers], expected[numbers], rtol=1e-6)
    assert found["state"].tolist() == expected["state"].fillna("").tolist()


@pytest.mark.parametrize(
    ("numbers", "cases", "ends"),
    [
        ([0.25] * 5 + [0.4, 17.3] + [25.9] * 5, range(12), (0.25, 25.9)),
        ([18, 19, 21, 22, 23, 61, 64, 70, 71, 87], range(10), (15, 100)),
        ([-7.1, -7, -7, -7, -7] + [123.4] * 6, [0, 1, 2, 3, 4] + [5] * 6, (-7.1, 200)),
        ([123.4] * 3, range(3), (0, 200)),
    ],
)
def test_a_range_ends_at_a_round_number_unless_five_cases_share_its_end(numbers, cases, ends):
    numbers = np.array(numbers, dtype=float)
    found = rounded_out(numbers[:1], numbers[-1:], numbers, np.array(cases))
    assert tuple(np.concatenate(found)) == pytest.approx(ends)
