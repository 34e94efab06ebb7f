"""The package can be walked: no folder is crowded, and no modules import each other in a circle."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("mol_core/**/*.py")
}


def imported(path):
    """Also within functions, and for annotations alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def test_no_folder_has_more_than_16_files():
    files = (path for path in ROOT.glob("mol_core/**/*.*") if path.suffix != ".pyc")
    assert max(Counter(path.parent for path in files).values()) <= 16


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imported(path)) & MODULES.keys() for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)
