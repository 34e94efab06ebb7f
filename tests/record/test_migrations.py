"""What stands in for the keys and files that an older study lacks."""

from pathlib import Path

import numpy as np
import pytest

from mol_core.record import folder, migrations
from mol_core.record.archive import Archive
from mol_core.study.study import record_of
from tests.simulations import groups, quick

STUDIES = Path(__file__).parents[1] / "study"


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (None, ("Drop --time.", "caution")),
        ({"parts": [["Drop ", ["time", None], "."]]}, ("Drop `time=`.", "caution")),
        ({"parts": [["Drop it."]], "severities": ["grave"]}, ("Drop it.", "grave")),
    ],
)
def test_a_warning_without_a_severity_is_a_caution(stored, expected):
    archive = Archive()
    archive.put("study.json", {"warnings": ["Drop --time."]})
    if stored:
        archive.put("warnings.json", stored)
    (warning,) = migrations.get_warnings(archive)
    assert (warning, warning.severity) == expected


def test_a_study_of_format_1_has_todays_keys():
    archive = folder.load(STUDIES / "format-1/study")
    summary = migrations.get_summary(archive)
    assert summary.teacher_only == [] and summary.sentence_revision is None
    assert not any(column["free_text"] for column in summary.columns)
    for fit in summary.fits.values():
        assert (fit["lowest"], fit["highest"], fit["landmark_rows"]) == (-np.inf, np.inf, None)
    assert migrations.get_raw_probe(archive).empty


def test_implied_values_are_not_stored():
    archive = record_of(quick(groups(), target="y", per="group", max_models=4)).archive
    stored = archive.get("study.json")
    assert set(stored["fits"]["full"]) == {"model", "penalty", "blocks"}
    assert not {"shared", "further", "clock"} & set().union(*stored["encoder"], *stored["columns"])
