from pathlib import Path

import pytest

from mol_core import InputError, Objective
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import MAX_RECIPE_BYTES, plain_data, read_recipe, recipe_toml

RECIPE = """\
table = "prices.csv"
missing = [-200]

[[objectives]]
name = "Zürich"
target = "price"
rows = { town = "Zürich" }

[[objectives]]
name = "all"
target = "price"
"""
SAVED_AS = {
    **{name: RECIPE.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "crlf": RECIPE.replace("\n", "\r\n").encode(),
    "cr": RECIPE.replace("\n", "\r").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "recipe.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_recipe(path)

    return read


@pytest.mark.parametrize("way", SAVED_AS)
def test_ordinary_ways_of_saving_give_the_same_recipe(read, tmp_path, way):
    recipe = read(SAVED_AS[way])
    assert (recipe.table, recipe.missing) == (tmp_path / "prices.csv", ("-200",))
    assert recipe.objectives == (
        Objective("Zürich", "price", rows={"town": "Zürich"}),
        Objective("all", "price"),
    )


def test_a_table_is_looked_up_beside_the_recipe_and_then_here(read, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Path("prices.csv").touch()
    assert read(RECIPE).table == Path("prices.csv")
    (tmp_path / "prices.csv").touch()
    assert read(RECIPE).table == tmp_path / "prices.csv"


def test_a_written_recipe_reads_back_the_same(read, tmp_path):
    names = ["<b>x</b>", 'a,b="c"\\', "two\nlines\u2028"]
    objectives = [
        Objective(name, "y", rows={name: [1, name]}, class_costs={name: 2.5}) for name in names
    ]
    recipe = Recipe(tmp_path / "t.csv", objectives=objectives, ignore=names, use_group=True, seed=4)
    assert plain_data(read(recipe_toml(recipe))) == plain_data(recipe)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "names no table"),
        (RECIPE.replace('"prices.csv"', "“prices.csv”"), "line 1.*straight quotes"),
        (RECIPE.replace("prices", r"C:\Users\prices"), "forward slashes"),
        (RECIPE.replace("prices", r"data\new"), "forward slashes"),
        (RECIPE.replace('"prices.csv"', "3"), "table cannot be"),
        ("per-class = true\n" + RECIPE, "no key 'per-class'.*per_class"),
        (RECIPE + "seed = 1", "objective has no key 'seed'.*above the first"),
        (RECIPE.replace('name = "all"', ""), "lacks a name"),
        ('table = "t.csv"\n[objectives]\nname = "a"', r"\[\[objectives\]\]"),
        ('model = "os.system"\n' + RECIPE, "`model=` cannot be"),
        (RECIPE + 'teacher = "os.system"', "only Python can pass"),
        (b"\x89PNG\x00", "not valid TOML"),
        (b"\x81\x8d\x90", "not text"),
        ("#" * (MAX_RECIPE_BYTES + 1), "not a recipe"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_recipe_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
