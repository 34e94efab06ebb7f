"""A recipe survives the form, and an uploaded one opens nothing."""

from pathlib import Path

import pytest

from mol_core import InputError, Objective
from mol_core.dashboard.new_study.answers import Unanswered, answers_of, recipe_of
from mol_core.dashboard.new_study.drafts import Draft
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import plain_data

OWN = [
    Objective("a", "y", rows={"site": ["n"], "year": [1, 2]}, of_class=False, loss="log"),
    Objective("b", "y", class_costs={"yes": 0.0}, row_weights="w"),
]
RECIPES = [
    {"target": "y", "per": "site"},
    {"target": "y", "per_class": True},
    {"target": "y", "per": "site", "per_class": True},
    {"target": ["y", "z"], "per": "site", "per_class": True},
    {"objectives": OWN, "header": ["a,b", 'c"d', "e"]},
]


@pytest.mark.parametrize("keywords", RECIPES)
def test_a_recipe_comes_back_from_the_answers(keywords):
    recipe = Recipe(Path("t.csv"), **keywords)
    again = recipe_of(answers_of(recipe), {"table": Path("t.csv")})
    assert plain_data(again) == plain_data(recipe)


def test_an_uploaded_recipes_paths_are_only_names():
    draft = Draft()
    lines = ["table = '../a.csv'", "test = '~/b.csv'", "target = 'y'", "per_class = true"]
    draft.take_recipe("r.toml", "\r\n".join(lines).encode("utf-16"))
    assert draft.wanted == {"table": "a.csv", "test": "b.csv"}
    assert plain_data(draft.recipe()) == {"target": ["y"], "per_class": True}


@pytest.mark.parametrize(
    "line",
    [
        "model = 'sklearn.linear_model.Ridge'",
        "teacher = {predict = 'print'}",
        "loss = 'builtins:print'",
        "out = '../elsewhere'",
        "scheduler = 'anything'",
        "table = 3",
        "ignore = " + "[" * 5000,
    ],
    ids=lambda line: line.split()[0],
)
def test_a_recipe_names_no_code_and_no_place_and_a_bad_one_changes_nothing(line):
    draft = Draft({"target": "mine"})
    with pytest.raises(InputError):
        draft.take_recipe("r.toml", f"target = 'y'\nper = 'site'\n{line}".encode())
    assert draft.answers == {"target": "mine"}


def test_an_incomplete_form_says_what_is_next():
    with pytest.raises(Unanswered, match="the groups"):
        recipe_of({"target": "y"}, {})
    answers = answers_of(Recipe(objectives=OWN))
    answers["objectives"][0]["rows"]["site"] = []
    with pytest.raises(Unanswered, match="values of 'site'"):
        recipe_of(answers, {})
