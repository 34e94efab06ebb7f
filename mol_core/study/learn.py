"""`learn`: from a table to a study."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mol_core.errors import InputError
from mol_core.learning.algorithm import Learner
from mol_core.learning.execution import Run
from mol_core.learning.progress import Clock, Progress, reporting
from mol_core.learning.workers import open_workers
from mol_core.problem.losses import Loss
from mol_core.problem.objectives import Objective
from mol_core.problem.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import read_recipe
from mol_core.study.storage.writing import to_record
from mol_core.study.study import Study
from mol_core.study.warnings import findings
from mol_core.tables import Source

Names = str | Sequence[str]


def learn(
    table: Source,
    *,
    target: Names = (),
    per: str | None = None,
    per_class: bool = False,
    objectives: Sequence[Objective] = (),
    unlabeled: Source | None = None,
    ignore: Names = (),
    use_group: bool = False,
    loss: str | Loss | None = None,
    model: Any = "auto",
    degree: int | None = None,
    teacher: Any = "auto",
    method: str = "pseudo-label",
    seed: int = 0,
    jobs: int | None = None,
    min_weight: float = 0.01,
    max_models: int | None = None,
    tolerance: float | None = None,
    keep_together: str | None = None,
    test: Source | None = None,
    baseline: Names = (),
    class_shares: Mapping[Any, float] | None = None,
    missing: Any = (),
    decimal: str | None = None,
    dates: str | None = None,
    text: Names = (),
    header: Sequence[str] = (),
    sheet: str | None = None,
    scheduler: str | None = None,
    progress: Progress | bool = True,
) -> Study:
    """Learn the Pareto set of one model that serves several objectives.

    table: a DataFrame, a table's path, or a recipe's (.toml), whose keys the keywords override.
    target, per, per_class: objectives per target, per group, per class, or per group and class.
    objectives: instead of those, a list of `Objective`.
    unlabeled: more rows for the pool, besides those with an empty target.
    ignore: columns that are not features. use_group: the model sees the group column too.
    loss: "square", "log", "poisson", "gamma", "tweedie:POWER" or a `Loss`.
    model: "auto", "linear", "polynomial" (of `degree`), "smooth", "trees", or an estimator.
    teacher: "auto", "linear", or an estimator. method: "pseudo-label" or "supervised".
    jobs: threads; by default one per core. scheduler: the address of a Dask scheduler.
    min_weight: the raw weight that a corner leaves to each other objective.
    max_models, tolerance: where refining the cache stops; the latter is a share of the range.
    keep_together: a column whose equal values stay in one fold.
    test: a held-out table to measure on, in place of cross-validation.
    baseline: columns with the predictions of today's models.
    class_shares: the true share of each class, if labels were sampled by class.
    missing, decimal, dates, text, header, sheet: settle how an ambiguous file is read.
    progress: True for a bar on standard error, or a function of the stage and the share done.
    """
    given = locals()
    changed = {
        key.name: given[key.name]
        for key in fields(Recipe)
        if type(given[key.name]) is not type(key.default) or given[key.name] != key.default
    }
    recipe = recipe_from_keywords({**changed, "table": table})
    return learn_recipe(recipe, scheduler=scheduler, progress=progress)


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
        with clock.timing("reading"):
            prepared = prepare(recipe, workers.map_partitions)
            backend = "dask" if scheduler else None
            learner = Learner(prepared.problem, prepared.recipe, clock, workers.jobs, backend)
            learner.check()
        try:
            outcome = Run(learner, prepared.partitions, workers, report)()
        except MemoryError:
            raise InputError(
                "Memory ran out; lower --jobs or --max-models, or --ignore some columns."
            ) from None
        report("Checking the result", 0.96)
        with clock.timing("checks"):
            warnings = [*findings(learner, outcome), *prepared.notices]
        record = to_record(learner, outcome, warnings)
        report("Done", 1.0)
    return Study(record)
