"""Runs the unit tests of the page's pure JavaScript, which are in web/."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("module", ["format", "picking", "ranges", "store"])
def test_the_modules_unit_tests_pass(module):
    node = shutil.which("node")
    if node is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Node.js is not on PATH.")
    tests = Path(__file__).with_name("web") / f"{module}.test.js"
    done = subprocess.run([node, tests], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"pass [1-9]", done.stdout)
