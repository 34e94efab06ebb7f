"""Runs the unit tests of the page's pure JavaScript, which are in web/."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.dashboard.conftest import program_path


@pytest.mark.parametrize("module", ["format", "picking", "ranges", "store", "view"])
def test_the_modules_unit_tests_pass(module):
    node = program_path("node")
    tests = Path(__file__).with_name("web") / f"{module}.test.js"
    done = subprocess.run([node, tests], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"pass [1-9]", done.stdout)
