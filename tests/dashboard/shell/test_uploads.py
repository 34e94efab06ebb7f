"""Where uploads go, what they are called, and when they go away."""

import os
from urllib.parse import unquote

import pytest

from mol_core import InputError
from mol_core.dashboard.new_study.naming import check_name, folder_name
from mol_core.dashboard.shell import uploads
from mol_core.dashboard.shell.settings import Settings
from mol_core.dashboard.shell.uploads import Scratch
from mol_core.tables import open_table
from mol_core.tables.columns import ReadOptions

ODD = ["../x", "..", "/x", "..\\x", "C:x", ".lock", "~", "a\0b", "<b>x</b>", "%2F", "5%", "😀" * 60]


def scratch(folder, read_only=False):
    return Scratch(Settings(folder, read_only, demos=False))


@pytest.mark.parametrize("name", ODD)
def test_any_name_is_one_visible_folder_and_reads_back(tmp_path, name):
    (tmp_path / folder_name(name)).mkdir()
    assert [unquote(path.name) for path in tmp_path.glob("[!.]*")] == [name]
    with pytest.raises(InputError, match="never overwritten"):
        check_name(tmp_path, name)


@pytest.mark.parametrize("name", ODD)
def test_an_upload_stays_in_a_folder_of_its_own_while_it_is_held(tmp_path, name):
    place = scratch(tmp_path)
    upload = place.keep(name, b"cells")
    (path,) = tmp_path.glob(".uploads-*/*/*")
    assert path == upload.path and path.read_bytes() == b"cells"
    del upload
    assert not path.parent.exists()


def test_uploads_are_limited_each_and_together(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MB", 1)
    place = scratch(tmp_path)
    with pytest.raises(InputError, match="may have 200 MB"):
        place.keep("a", bytes(201))
    held = [place.keep("a", bytes(200)) for _ in range(20)]
    with pytest.raises(InputError, match="4,000 MB"):
        place.keep("a", bytes(1))
    held.pop()
    assert place.keep("a", bytes(1)).size == 1


def test_a_second_server_leaves_a_living_ones_uploads_alone(tmp_path):
    first = scratch(tmp_path)
    upload = first.keep("a", b"cells")
    scratch(tmp_path)
    assert upload.path.exists()


def test_a_read_only_server_keeps_no_upload(tmp_path):
    with pytest.raises(InputError, match="read-only"):
        scratch(tmp_path, read_only=True).keep("a", b"cells")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_passing_upload_is_read_and_refused_by_its_name(tmp_path, monkeypatch, tables, in_memory):
    if not in_memory:
        monkeypatch.delattr(os, "memfd_create", raising=False)
    place, table = scratch(tmp_path), tables["two"]
    table.to_excel(tmp_path / "book.xlsx", index=False)
    for content in (table.to_parquet(), (tmp_path / "book.xlsx").read_bytes()):
        with place.passing("rows", content) as path:
            assert list(open_table(path, ReadOptions()).frame().x) == pytest.approx(list(table.x))
        assert not path.exists()
    with pytest.raises(InputError, match=r"^'cut' cannot"), place.passing("cut", b"PAR1") as path:
        open_table(path, ReadOptions())
