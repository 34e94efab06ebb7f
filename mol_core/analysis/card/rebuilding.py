"""The recipe and the commands that give a model again."""

import shlex
from pathlib import PureWindowsPath

import tomli_w

from mol_core.problem.recipe import TABLES
from mol_core.problem.sentence_names import pinned, public
from mol_core.record.layout import FIRST_BATCH
from mol_core.record.record import Record
from mol_core.study.choice import Choice, model_of

RECIPE = "recipe.toml"


def tables(record: Record) -> dict[str, str]:
    """Names only, since a path tells of its machine. A DataFrame is given a name."""
    recipe = record.summary.recipe
    used = {"table", *recipe, *(["test"] if record.summary.tested else [])}
    # A Windows path splits at either slash.
    names = {key: PureWindowsPath(recipe.get(key, f"{key}.csv")).name for key in TABLES}
    clash = len(set(names.values())) < len(names)
    return {key: f"{key}/{name}" if clash else name for key, name in names.items() if key in used}


def sentence_model(record: Record) -> dict[str, str]:
    name, revision = record.summary.recipe.get("sentence_model"), record.summary.sentence_revision
    return {"sentence_model": pinned(name, revision) if revision else public(name)} if name else {}


def recipe_text(record: Record) -> str:
    portable = tables(record) | sentence_model(record)
    return tomli_w.dumps(tables(record) | record.summary.recipe | portable)


def commands(choice: Choice) -> list[str]:
    """A model that was solved later is not among those that `fit` caches."""
    store, model = model_of(choice)
    export = f"paretoscope export study --id {choice.id} --out model.joblib"
    cached = store.record.models.batch[model] == FIRST_BATCH
    return [f"paretoscope fit {RECIPE} --out study", export if cached else solving(choice)]


def solving(choice: Choice) -> str:
    """The command for the same trade-off, in a study whose ids differ."""
    weights = ",".join(f"{name}={float(weight)!r}" for name, weight in choice.weights.items())
    # Joined by "=", because a name may start with a hyphen.
    way = f"--weights={shlex.quote(weights)} --scale raw --exact"
    if choice.cutoff is not None:
        way += f" --cutoff {choice.cutoff!r}"
    return f"paretoscope export study {way} --out model.joblib"
