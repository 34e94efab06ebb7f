"""`paretoscope fit`."""

import shlex
from argparse import Namespace
from dataclasses import fields
from pathlib import Path

import pandas as pd

from mol_core.commands.terminal import parse_amounts, say
from mol_core.problem.labels import chosen_losses
from mol_core.problem.recipe import Recipe
from mol_core.study.storage.folder import check_destination
from mol_core.study.study import record_of


def fit(arguments: Namespace) -> None:
    check_destination(Path(arguments.out))
    given = {key.name: getattr(arguments, key.name, None) for key in fields(Recipe)}
    if arguments.class_shares is not None:
        given["class_shares"] = parse_amounts(arguments.class_shares, "--class-shares")
    from mol_core.study.learn import learn_recipe, recipe_from_keywords

    recipe = recipe_from_keywords({key: value for key, value in given.items() if value is not None})
    study = learn_recipe(recipe, scheduler=arguments.scheduler)
    study.save(arguments.out)

    choice = study.pick()
    how = "cross-validated" if recipe.test is None else "on the test table"
    say(f"Saved {len(study.front):,} models of the {study.model} class. {study.bound}")
    say(chosen_losses(record_of(study).problem, recipe))
    say(f"Risks of Balanced ({choice.id}); measured is {how}:")
    risks = pd.concat([choice.estimated, choice.measured, choice.low, choice.high], axis=1)
    say(risks.to_string(float_format="{:.4g}".format))
    for warning in record_of(study).warnings:
        say("Note: ", warning)
    say(f"Browse them: paretoscope serve {shlex.quote(arguments.out)}")
