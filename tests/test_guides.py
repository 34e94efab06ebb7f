"""The guides' code runs as it is printed, and their own assertions hold."""

import os

import pytest

from benchmarks.pictures import GUIDES, run
from mol_core import InputError
from mol_core.learning.teachers.sentences.sentence_model import open_model
from mol_core.problem.sentence_names import SUGGESTED


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(it.stem for it in GUIDES.glob("*.md")))
def test_a_guide_leads_to_a_shipped_model(tmp_path, name):
    if SUGGESTED in (GUIDES / f"{name}.md").read_text("utf-8"):
        try:
            open_model(SUGGESTED)
        except InputError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    run(name, tmp_path)
    assert list(tmp_path.rglob("*.joblib"))
    assert (GUIDES / f"{name}.png").is_file()
