"""`learn`: from a table to a study."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mol_core.errors import InputError, Option
from mol_core.learning.execution import Execution
from mol_core.learning.progress import Clock, Progress, after, reporting
from mol_core.learning.setup import set_up
from mol_core.learning.teachers.sentences import vectors
from mol_core.learning.teachers.sentences.sentence_model import open_model
from mol_core.learning.workers import open_workers
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import plain_data, read_recipe
from mol_core.study.raw_probe import take_probe
from mol_core.study.screening import screen
from mol_core.study.study import Study
from mol_core.study.warnings import warnings_of
from mol_core.study.writing import stored
from mol_core.tables import Source

# Before any label has shaped its scores, free text is screened and probed through these topics.
SKETCH_TOPICS = 16


def learn(
    table: Source, *, scheduler: str | None = None, progress: Progress | bool = True, **keys: Any
) -> Study:
    """Learn the Pareto set of one model that serves several objectives.

    table: a table of pandas, polars or Arrow; a table's path; or a recipe's (.toml), whose keys
        the keywords override.
    target, per, per_class: objectives per target, per group, per class, or per group and class.
        Several columns in `per` give one objective per combination.
    per_side: for a number, "too high" and "too low". Their weights are costs per unit.
    objectives: instead of those, a list of `Objective`.
    unlabeled: more rows for the pool, besides those with an empty target.
    ignore: columns that are not features. use_group: the model sees the group column too.
    free_text: columns whose words are features.
    sentence_model: a Hugging Face name or a folder; the teachers read free text through it.
    teacher_only: columns that the teachers see, and the model does not.
    loss: "square", "log", "poisson", "gamma", "tweedie:POWER" or a `Loss`.
    model: "auto", "linear", "polynomial" (of `degree`), "smooth", "trees", or an estimator.
    teacher: "auto", "linear", or an estimator. method: "pseudo-label" or "supervised".
    jobs: threads; by default one per core. scheduler: the address of a Dask scheduler.
    min_weight: the raw weight that a corner leaves to each other objective.
    max_models, tolerance: where refining the cache stops; the latter is a share of the range.
    keep_together: a column whose equal values stay in one fold.
    time: a column of dates or numbers; each measured period is foretold from earlier rows.
    test: a held-out table to measure on, in place of cross-validation.
    baseline: columns with the predictions of today's models.
    class_shares: the true share of each class, if labels were sampled by class; or
        {GROUP: {CLASS: SHARE}}, if each group sampled its own.
    missing, decimal, dates, text, header, sheet, encoding: settle how an ambiguous file is read.
    missing_target: a label that marks an unlabeled row, such as -1.
    unlabeled_sheet, test_sheet: the sheets of those tables, if they are workbooks.
    progress: True for a bar on standard error, or a function of the stage and the share done.
    """
    inspect.signature(learn).bind(table, **keys)
    recipe = recipe_from_keywords({**keys, "table": table})
    return learn_recipe(recipe, scheduler=scheduler, progress=progress)


# The keywords are a recipe's fields, and `help` lists them. Declared one by one, a keyword that
# is given its default could not be told from one that is left to the recipe's file.
_table, *_running, _ = inspect.signature(learn).parameters.values()
_fields = [it.replace(kind=it.KEYWORD_ONLY) for it in inspect.signature(Recipe).parameters.values()]
vars(learn)["__signature__"] = inspect.signature(learn).replace(
    parameters=[_table, *_fields[1:], *_running]
)


def recipe_from_keywords(keywords: Mapping[str, Any]) -> Recipe:
    """If `table` is a recipe's file, the other keywords override it."""
    table = keywords["table"]
    if not (isinstance(table, str | os.PathLike) and Path(table).suffix.lower() == ".toml"):
        return Recipe(**keywords)
    return replace(read_recipe(Path(table)), **{k: v for k, v in keywords.items() if k != "table"})


def learn_recipe(
    recipe: Recipe, *, scheduler: str | None = None, progress: Progress | bool = True
) -> Study:
    clock = Clock()
    with reporting(progress) as report, open_workers(recipe.jobs, scheduler) as workers:
        report("Reading the table", 0.0)
        prepared = prepare(recipe, workers.map_partitions)
        backend = "dask" if scheduler else None
        setup = set_up(prepared.problem, prepared.recipe, workers.jobs, backend, mapper=workers.map)
        everything = prepared.problem.full.training
        sketch = setup.with_words([it.topics(everything, SKETCH_TOPICS) for it in setup.texts])
        signs = workers.meanwhile(lambda: list(screen(sketch)))
        probe = take_probe(prepared.table, sketch.encoder, plain_data(prepared.recipe))
        clock.lap("reading")
        revision = None
        if recipe.sentence_model is not None and recipe.method != "supervised":
            report("Loading the sentence model", 0.0)
            model = open_model(recipe.sentence_model)
            problem = vectors.embedded(setup.problem, model, workers.map, report)
            setup, revision = replace(setup, problem=problem), model.revision
            report = after(vectors.SHARE, report)
            del model
            clock.lap("sentence model")
        try:
            outcome = Execution(setup, prepared.pool.partitions, workers, clock, report).run()
        except MemoryError:
            raise InputError(
                f"Memory ran out; lower {Option('jobs')} or {Option('max_models')}, or use fewer "
                "columns."
            ) from None
        clock.lap("bands")
        report("Checking the result", 0.96)
        warnings = warnings_of(setup, outcome, signs(), [*prepared.notices, *probe.warnings])
        clock.lap("checks")
        study = Study(stored(setup, outcome, probe, warnings, clock.seconds, revision))
        report("Done", 1.0)
    return study
