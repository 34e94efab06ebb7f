from dataclasses import replace

import pandas as pd

from mol_core.cli import main
from mol_core.commands import reproduce
from mol_core.demos.experiments.catalog import EXPERIMENTS


def test_a_seed_decides_the_tables_and_figures(tmp_path, monkeypatch, capsys):
    quick = replace(EXPERIMENTS["decomposition"], parts=EXPERIMENTS["decomposition"].parts[:2])
    monkeypatch.setattr(reproduce, "EXPERIMENTS", {"quick": quick})

    def files(name, seed):
        assert main(["reproduce", "--out", str(tmp_path / name), "--seed", seed]) == 0
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    first = files("first", "0")
    assert capsys.readouterr().out == first["findings.md"].decode()
    assert files("again", "0") == first
    assert files("other", "1")["split-log.csv"] != first["split-log.csv"]
    assert b'src="plotly.min.js"' in first["split-log.html"] and "plotly.min.js" in first
    assert len(pd.read_csv(tmp_path / "first" / "split-square.csv")) == 13


def test_bad_arguments_are_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    assert main(["reproduce", "--out", str(tmp_path / "file")]) == 2
    assert main(["reproduce", "--out", str(tmp_path / "new"), "--seed", "-1"]) == 2
    assert "from 0 to" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
