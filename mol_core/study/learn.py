"""`learn`: from a table to a study."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mol_core.learning.progress import Progress
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import read_recipe
from mol_core.study.learning import learned
from mol_core.study.study import Study
from mol_core.tables import Source


def learn(
    table: Source, *, scheduler: str | None = None, progress: Progress | bool = True, **keys: Any
) -> Study:
    """Learn the Pareto set of one model that serves several objectives.

    Parameters
    ----------
    table : DataFrame, array or path
        A table of pandas, polars or Arrow; a NumPy array, whose columns are 0, 1 and so on; a
        table's path; or a recipe's (.toml), whose keys the keywords override. Rows with an empty
        target are unlabeled.
    target : str or list of str
        The columns to predict. Each has objectives of its own. One alone is one objective; if it
        is a number with no `loss` named, it gets its two sides.
    per : str or list of str, optional
        One objective per group, or per combination of several columns' groups.
    per_class, per_side : bool, default=False
        One objective per class; or, for a number, "too high" and "too low", whose weights are
        costs per unit. Either combines with `per`.
    objectives : list of Objective, optional
        In place of `target`, `per`, `per_class` and `per_side`.
    positive : optional
        The class that recall, precision, costs and cutoffs are about. By default it is yes, true
        or 1 of such a pair, or else the second of two classes if that is under 40% of the rows.
    unlabeled, test : DataFrame or path, optional
        More rows for the pool; a held-out table to measure on, in place of cross-validation.
    ignore, free_text, teacher_only : str or list of str, optional
        Columns that are not features; whose words are features; that only the teachers see.
    use_group : bool, default=False
        Whether the model sees the group column too.
    sentence_model : str or path, optional
        A Hugging Face name or a folder. The teachers read free text through it.
    loss : {"square", "log", "poisson", "gamma", "tweedie:POWER"} or Loss, optional
        By default "square" for numbers and "log" for classes.
    model : {"auto", "linear", "additive", "polynomial", "smooth", "trees"} or estimator
        The joint class; by default "auto". An additive model is a sum of one curve per column.
    increasing, decreasing : str, list of str or dict, optional
        Columns with which the prediction, or the chance of the class sought, only rises, or only
        falls, in every model. Categories need an order: pandas' own, "grade=C,B,A" from the lowest
        up, or ``{"grade": ["C", "B", "A"]}``.
    build_on : str, optional
        A column with the predictions, probabilities or scores of today's model. The models learn
        only a correction, and take the column as an input. The preset "Untouched" has none.
    degree : int, optional
        Of "polynomial". By default the highest from 2 to 5 that stays within 400 terms.
    teacher : {"auto", "linear"} or estimator, default="auto"
        What pseudo-labels the pool.
    method : {"auto", "pseudo-label", "supervised"}, default="auto"
        "supervised" learns from the labeled rows alone. "auto" does so where pseudo-labels
        measure clearly worse.
    class_shares : dict, optional
        The true share of each class, if labels were sampled by class; or
        ``{GROUP: {CLASS: SHARE}}``, if each group sampled its own.
    min_weight : float, default=0.01
        The raw weight that a corner leaves to each other objective.
    max_models : int, optional
        Refining the cache stops at so many models: by default 2,000, or 25 of your own estimator.
    tolerance : float, optional
        Or at this share of the risks' range: by default 0.001 for two objectives, and else 0.01.
    keep_together : str, optional
        A column whose equal values stay in one fold, or "none" if the rows are independent. By
        default, a column of repeated units that the model does not see.
    time : str, optional
        A column of dates or numbers. Each measured period is foretold from earlier rows, and rules
        and intervals are about the next one. By default, the column that dates the rows; "none" if
        their order does not matter.
    baseline : str or list of str, optional
        Columns with the predictions of today's models.
    missing, missing_target : str or list of str, optional
        Placeholders for an empty cell; labels that mark an unlabeled row, such as -1.
    text, header : str or list of str, optional
        Columns to take as categories, cell for cell; the names for a file without a header row.
    decimal, dates, encoding : str, optional
        For an ambiguous file: "point" or "comma"; "day-first" or "month-first"; a codec's name.
    sheet, unlabeled_sheet, test_sheet : str, optional
        The sheets of those tables, if they are workbooks.
    seed : int, default=0
        Of every random draw.
    jobs : int, optional
        Threads; by default one per core. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler.
    progress : bool or callable, default=True
        True for a bar on standard error, or a function of the stage and the share done.

    Returns
    -------
    Study
        The models and their risks. `Study.pick` chooses one.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from mol_core import learn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> table = pd.DataFrame({"x": x, "site": ["north", "south"] * 200})
    >>> table["y"] = np.where(table["site"] == "north", x, 3 * x) + noise
    >>> table.loc[100:, "y"] = np.nan
    >>> study = learn(table, target="y", per="site", model="linear", progress=False)
    >>> study.names
    ('north', 'south')
    >>> study.pick({"north": 0.7, "south": 0.3}).pipeline.predict(table).shape
    (400,)
    """
    inspect.signature(learn).bind(table, **keys)
    recipe = recipe_from_keywords({**keys, "table": table})
    return learn_recipe(recipe, scheduler=scheduler, progress=progress)


# The keywords are a recipe's fields, and `help` lists them. Declared one by one, a keyword that
# is given its default could not be told from one that is left to the recipe's file.
_table, *_running, _ = inspect.signature(learn).parameters.values()
_, *_fields = inspect.signature(Recipe).parameters.values()
_keywords = [field.replace(kind=field.KEYWORD_ONLY) for field in _fields]
vars(learn)["__signature__"] = inspect.signature(learn).replace(
    parameters=[_table, *_keywords, *_running]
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
    store, recipe = learned(recipe, scheduler=scheduler, progress=progress)
    # Any estimator in it is this caller's own.
    store.trust = store.needs_trust
    return Study(store, recipe)
