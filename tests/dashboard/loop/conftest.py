"""A simulated study with few labels, and a fresh copy of it for each test."""

import shutil

import pytest

from mol_core import learn
from tests.dashboard.conftest import simulated_screening

TRUTH = simulated_screening(1200).assign(id=lambda table: [f"p{at}" for at in table.index])
LABELS = 120
QUICK = {"model": "linear", "teacher": "linear", "max_models": 12, "jobs": 1, "progress": False}
RULE = "recall>=0.7 of yes by site"


def hidden(table=TRUTH):
    return table.assign(sick=table["sick"].where(table.index < LABELS))


@pytest.fixture(scope="session")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned") / "clinic"
    study = learn(hidden(), target="sick", per="site", positive="yes", ignore="id", **QUICK)
    study.save(folder)
    return folder


@pytest.fixture
def folder(learned, spare):
    return shutil.copytree(learned, spare.folder / "clinic")


@pytest.fixture
def served(folder, spare):
    return spare


def files(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def saved(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value
