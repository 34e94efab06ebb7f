"""`paretoscope fit`."""

import shlex
from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from mol_core.analysis.wording import how_measured, risk_texts
from mol_core.commands.terminal import say
from mol_core.deciding.spellings import parse_amounts
from mol_core.errors import GRAVE, HEADINGS
from mol_core.front.presets import subject
from mol_core.problem.preparing.labels import chosen_losses
from mol_core.problem.recipe import Recipe
from mol_core.record.folder import check_destination, check_locks
from mol_core.study.choice import assessment_of


def fit(arguments: Namespace) -> None:
    check_destination(folder := Path(arguments.out))
    check_locks(folder)
    given = {key.name: getattr(arguments, key.name, None) for key in fields(Recipe)}
    if arguments.class_shares is not None:
        given["class_shares"] = parse_amounts(arguments.class_shares, "--class-shares")
    from mol_core.study.learn import learn_recipe, recipe_from_keywords

    recipe = recipe_from_keywords({key: value for key, value in given.items() if value is not None})
    study = learn_recipe(recipe, scheduler=arguments.scheduler)
    study.save(folder)

    balanced = assessment_of(study.pick())
    record = balanced.record
    grave = [warning for warning in record.warnings if warning.severity == GRAVE]
    for warning in grave:
        say(f"{HEADINGS[GRAVE]}: ", warning)
    say(study.verdict)
    say(chosen_losses(record.problem, recipe))
    name, count = subject(len(study.names)), len(record.models.offered)
    say(f"Risks of {name} ({balanced.id}); measured is {how_measured(record)}:")
    say(risk_texts(balanced).drop(columns="Risk").to_string(index=False))
    for warning in record.warnings[len(grave) :]:
        say(f"{HEADINGS[warning.severity]}: ", warning)
    say(f"Saved {count:,} model{'s' * (count > 1)} of the {study.model} class.")
    for name, choice in study.decisions.items():
        say(f"The decision {name!r} is still model {choice.id}; `update` makes it again.")
    say(f"Browse them: paretoscope serve {shlex.quote(arguments.out)}")
