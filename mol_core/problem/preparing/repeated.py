"""Rows that the unlabeled table repeats from the main one, as when some of them got labels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mol_core.problem.preparing.matching import beyond_chance, fingerprints, look_alikes
from mol_core.problem.recipe import Recipe
from mol_core.tables import Partition, Table
from mol_core.tables.columns import Column
from mol_core.tables.usability import ID


def telling_repeats(
    recipe: Recipe, unlabeled: Table, main: pd.DataFrame, added: pd.DataFrame, *, again: bool
) -> list[Column]:
    """The columns in which `main` rows with a label equal `added` ones without, beyond chance.

    `again`: the unlabeled table is known to repeat rows.
    """
    shared = (each.column for each in unlabeled.partitions[0].readings if each.name is not None)
    # A baseline, or a note on who labeled a row, is no part of it.
    apart = {*recipe.targets, *recipe.baseline}
    plain = [own for own in shared if own.name not in apart and own.unusable in (None, ID)]
    labeled = [rows[list(recipe.targets)].notna().any(axis=1) for rows in (main, added)]
    if not again:
        main, added = main[labeled[0]], added[~labeled[1]]
    # Each file may number its own rows.
    for columns in (
        (plain, [own for own in plain if not own.unusable]) if len(added) and len(main) else ()
    ):
        known, seen = (fingerprints(rows, columns) for rows in (main, added))
        # A few added rows do not show how alike rows are.
        chance = max(look_alikes(seen), look_alikes(known) * min(len(seen) / len(known), 1))
        if beyond_chance(np.isin(known, seen), chance):
            return columns
    return plain if again else []


def without_repeats(
    recipe: Recipe,
    table: Table,
    unlabeled: Table,
    columns: Sequence[Column],
    mapper: Callable[[Any, Any], Iterable[pd.DataFrame]],
) -> tuple[Partition, ...]:
    """The unlabeled table's partitions, less one equal row for each row of the main table."""
    read = partial(_rows, columns, recipe.targets)
    main = pd.concat(mapper(partial(read, None), table.partitions)).groupby("cells")["labeled"]
    every, labeled = main.size(), main.sum()
    each = mapper(partial(read, every.index.to_numpy()), unlabeled.partitions)
    found = pd.concat(dict(enumerate(each)))
    # A row without a label stands for none that has one.
    room = np.where(found["labeled"], found["cells"].map(labeled), found["cells"].map(every))
    repeats = found.index[found.groupby("cells").cumcount() < room].to_frame().to_numpy()
    return tuple(
        replace(partition, skipped=tuple(repeats[repeats[:, 0] == at, 1].tolist()))
        for at, partition in enumerate(unlabeled.partitions)
    )


def _rows(
    columns: Sequence[Column],
    targets: Sequence[str],
    among: np.ndarray | None,
    partition: Partition,
) -> pd.DataFrame:
    """By position, each row's fingerprint and whether it is labeled."""
    found, start = [], 0
    for chunk in partition.chunks():
        labeled = chunk[list(targets)].notna().any(axis=1)
        own = pd.DataFrame({"cells": fingerprints(chunk, columns), "labeled": labeled})
        own.index, start = own.index + start, start + len(chunk)
        found.append(own if among is None else own[np.isin(own["cells"], among)])
    return pd.concat(found)
