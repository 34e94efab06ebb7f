"""The recipe and the commands that give a model again."""

import shlex
from pathlib import PureWindowsPath

import tomli_w

from mol_core.deciding.again import question
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.calibration import cutoff_of
from mol_core.deciding.decision import Decision
from mol_core.deciding.spellings import as_flags
from mol_core.problem.recipe import TABLES
from mol_core.problem.sentence_names import pinned, public
from mol_core.record.record import Record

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


def commands(chosen: Assessment) -> list[str]:
    """A model that was solved later is not among those that `fit` caches."""
    export = f"paretoscope export study --id {chosen.id} --out model.joblib"
    if chosen.record.archive.parents:
        return [export]
    cached = chosen.record.models.cached[chosen.candidate.model]
    return [f"paretoscope fit {RECIPE} --out study", export if cached else solving(chosen)]


def solving(chosen: Assessment) -> str:
    """The command for the same decision, in a study whose ids differ."""
    record, model = chosen.record, chosen.candidate.model
    if chosen.decision.rules or chosen.decision.best or not record.models.solved[model]:
        asked = as_flags(record, question(record, chosen.disclosure.decision(chosen.decision)))
        return f"paretoscope export study {shlex.join(asked)} --out model.joblib"
    flags = as_flags(record, Decision(tuple(record.models.weights[model]), scale="raw"))
    if (cutoff := cutoff_of(chosen.evaluator, chosen.candidate)) is not None:
        flags += ["--cutoff", repr(cutoff)]
    return f"paretoscope export study {shlex.join(flags)} --exact --out model.joblib"


def check_commands(chosen: Assessment) -> str:
    """Of the bundle, and of the study."""
    trust = " --trust" * chosen.evaluator.store.needs_trust
    flags = as_flags(chosen.record, chosen.disclosure.decision(chosen.decision))
    bundle = f"paretoscope check BUNDLE.zip new.csv{trust}"
    return f"{bundle}\nparetoscope check STUDY new.csv {shlex.join(flags)}"
