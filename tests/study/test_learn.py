"""The keywords of `learn`."""

import inspect
import re

import pytest

from mol_core import learn
from mol_core.study.study import record_of
from tests.simulations import groups

RECIPE = """
table = "t.csv"
target = "y"
per = "group"
model = "linear"
teacher = "linear"
max_models = 8
"""
CHANGED = 'seed = 7\nmethod = "supervised"\nuse_group = true\nignore = "x2"\nkeep_together = "x1"\n'
DEFAULTS = {
    "seed": 0,
    "method": "auto",
    "use_group": False,
    "ignore": (),
    "keep_together": None,
}


def test_a_keyword_overrides_the_recipe_even_with_its_default(tmp_path):
    def asked(recipe, **keywords):
        (tmp_path / "r.toml").write_text(recipe)
        return record_of(learn(tmp_path / "r.toml", progress=False, **keywords)).summary.recipe

    groups().to_csv(tmp_path / "t.csv", index=False)
    assert asked(RECIPE + CHANGED, **DEFAULTS) == asked(RECIPE)
    assert asked(RECIPE + CHANGED).keys() >= DEFAULTS.keys()


def test_the_signature_lists_the_keywords_and_takes_no_other():
    parameters = inspect.signature(learn).parameters
    assert {key: parameters[key].default for key in DEFAULTS} == DEFAULTS
    with pytest.raises(TypeError, match="unexpected keyword argument 'targets'"):
        learn(groups(), targets="y")


def test_the_docstring_has_every_keyword():
    entries = re.findall(r"^(\w[\w, ]*) : ", inspect.getdoc(learn), flags=re.MULTILINE)
    assert sorted(", ".join(entries).split(", ")) == sorted(inspect.signature(learn).parameters)
