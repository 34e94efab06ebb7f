"""One pass over tables of any size: keep every labeled row, and a sample of the pool."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, starmap
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option, listed
from mol_core.problem.holding_out.cases import row_hashes
from mol_core.problem.limits import MAX_CLASSES, MAX_LABELED_CELLS, MAX_OBJECTIVES, POOL_SAMPLE
from mol_core.problem.preparing.repeated import telling_repeats, without_repeats
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import distinct, matching
from mol_core.tables import Partition, Table
from mol_core.tables.cells.spellings import keyed, one_spelling
from mol_core.tables.columns import Column

# The scan would take gigabytes to find that a long table has too many labels. So it holds only
# this many cells, 80 MB, before they are counted.
CELLS_BEFORE_COUNTING = 10_000_000

#: Calls a function on each item, perhaps elsewhere, and yields the results in order.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Strata:
    """Sorts rows by the objectives that apply to them, so that a sample keeps small groups."""

    per: tuple[str, ...]
    selections: tuple[Mapping[str, Any] | None, ...]
    columns: Mapping[str, Column]

    @property
    def names(self) -> set[str]:
        return {*self.per, *(name for rows in self.selections for name in rows or ())}

    def of(self, frame: pd.DataFrame) -> pd.Series:
        """Missing where no objective applies."""
        cells = pd.DataFrame({name: keyed(frame[name], self.columns[name]) for name in self.per})
        if len(self.per) == 1:
            return cells[self.per[0]]
        if self.per:
            return row_hashes(cells).astype("str").where(cells.notna().all(axis=1))
        bits = [matching(frame, rows, self.columns) << k for k, rows in enumerate(self.selections)]
        return pd.Series(np.sum(bits, axis=0), index=frame.index).replace(0, np.nan)


@dataclass(frozen=True, eq=False)
class Scan:
    """The rows kept so far. Each stratum's sample is its rows with the lowest `random_key`.

    `written` has some clean cells of the first target, each as it was first written.
    """

    frame: pd.DataFrame
    random_key: np.ndarray
    counts: pd.Series
    outside: int
    labeled: int
    written: dict[Any, Any]


@dataclass(frozen=True)
class Scanner:
    """If `uncounted`, the one partition that it is given may have too many labels."""

    strata: Strata
    targets: tuple[str, ...]
    seed: int
    uncounted: bool

    def __call__(self, numbered: tuple[int, Partition]) -> Scan:
        number, partition = numbered
        of_chunk = partial(self._of_chunk, np.random.default_rng([self.seed, number]))
        scans = starmap(of_chunk, partition.raw_and_clean())
        return self.merge(scans, [partition] if self.uncounted else [])

    def _of_chunk(self, rng: np.random.Generator, raw: pd.DataFrame, chunk: pd.DataFrame) -> Scan:
        stratum, target = self.strata.of(chunk), self.targets[0]
        inside = stratum.notna().to_numpy()
        kept, random_key = chunk[inside], rng.random(len(chunk))[inside]
        cells = kept[target].dropna().drop_duplicates().head(MAX_CLASSES)
        written = {cell: raw[target].iloc[at] for at, cell in cells.items() if target in raw}
        outside, labeled = len(chunk) - len(kept), int(self.labeled(kept).sum())
        return Scan(kept, random_key, stratum.value_counts(), outside, labeled, written)

    def merge(self, scans: Iterable[Scan], uncounted: Sequence[Partition] = ()) -> Scan:
        held: list[Scan] = []
        for scan in scans:
            held.append(scan)
            self._check_groups(len(scan.counts))
            self._check_labeled(sum(each.labeled for each in held))
            if uncounted and sum(each.frame.size for each in held) > CELLS_BEFORE_COUNTING:
                self.count_labels(uncounted)
                uncounted = ()
            # Subsampling only when the rows have doubled keeps the whole pass linear.
            if sum(len(each.frame) for each in held) > 2 * max(len(held[0].frame), POOL_SAMPLE):
                held = [self._subsampled(held)]
        return self._subsampled(held)

    def count_labels(self, partitions: Sequence[Partition]) -> None:
        """Refuse too many, with only the targets and the groups of one chunk in memory."""
        labeled = 0
        for partition in partitions:
            for chunk in partition.only({*self.targets, *self.strata.names}).chunks():
                labeled += (self.labeled(chunk) & self.strata.of(chunk).notna()).sum()
                self._check_labeled(labeled)

    def _check_groups(self, count: int) -> None:
        if self.strata.per and count > MAX_OBJECTIVES:
            asked = " with ".join(f"{Option('per', name)}" for name in self.strata.per)
            raise InputError(
                f"{asked} gives at least {count:,} groups, and the limit is {MAX_OBJECTIVES} "
                "objectives; choose a coarser column, or list the groups that matter in a recipe."
            )

    def _check_labeled(self, count: int) -> None:
        width = len(self.strata.columns)
        if count * width > MAX_LABELED_CELLS:
            raise InputError(
                f"The labeled rows have over {MAX_LABELED_CELLS:,} cells, which is over "
                f"{MAX_LABELED_CELLS // width:,} labeled rows of {width:,} columns; keep a sample "
                f"of them, and pass the rest with {Option('unlabeled')} and no target column."
            )

    def _subsampled(self, held: list[Scan]) -> Scan:
        scan = Scan(
            pd.concat([each.frame for each in held], ignore_index=True),
            np.concatenate([each.random_key for each in held]),
            pd.concat([each.counts for each in held]).groupby(level=0).sum(),
            sum(each.outside for each in held),
            sum(each.labeled for each in held),
            dict(islice(ChainMap(*(each.written for each in held)).items(), MAX_CLASSES)),
        )
        # A stratum's quota only falls as more rows arrive, so a dropped row is never needed.
        keep = self.labeled(scan.frame) | (self.sample_weight(scan) > 0)
        frame = scan.frame[keep].reset_index(drop=True)
        return replace(scan, frame=frame, random_key=scan.random_key[keep])

    def labeled(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(frame[list(self.targets)].notna().any(axis=1))

    def sample_weight(self, scan: Scan) -> np.ndarray:
        if scan.counts.sum() <= POOL_SAMPLE:
            return np.ones(len(scan.frame))
        stratum, names = self.strata.of(scan.frame).factorize()
        size, quota = scan.counts.reindex(names).to_numpy()[stratum], _quota(scan.counts.to_numpy())
        rank = pd.Series(scan.random_key).groupby(stratum).rank(method="first").to_numpy()
        return np.where(rank <= quota, np.maximum(size / quota, 1.0), 0.0)


def _quota(counts: np.ndarray) -> int:
    """The most rows that a stratum may give, when smaller strata give all of theirs."""
    ascending = np.sort(counts)
    left = POOL_SAMPLE - np.concatenate([[0], np.cumsum(ascending)[:-1]])
    return int((left // np.arange(len(counts), 0, -1)).max())


@dataclass(frozen=True, eq=False)
class Pool:
    """The scans of the `main` table, of what the unlabeled table `added`, and of the `whole`."""

    columns: Mapping[str, Column]
    partitions: tuple[Partition, ...]
    scanner: Scanner
    main: Scan
    added: Scan | None
    whole: Scan
    notices: tuple[str, ...]


def scan_pool(
    recipe: Recipe, table: Table, unlabeled: Table | None, mapper: Mapper, *, again: bool = False
) -> Pool:
    """`again`: the unlabeled table is known to repeat rows of the main one."""
    partitions, notices = table.partitions, table.notices
    if unlabeled:
        partitions, notices = partitions + unlabeled.partitions, notices + unlabeled.notices
    selections = sorted({repr(o.rows): o.rows for o in recipe.objectives}.items())
    strata = Strata(recipe.per, tuple(rows for _, rows in selections) or (None,), table.by_name)
    long = table.likely_rows * len(table.columns) > MAX_LABELED_CELLS
    scanner = Scanner(strata, recipe.targets, recipe.seed, long and len(partitions) == 1)
    if long and len(partitions) > 1:
        # Each worker would hold cells of its own meanwhile.
        scanner.count_labels(table.partitions)

    scans = iter(mapper(scanner, list(enumerate(partitions))))
    main = scanner.merge(islice(scans, len(table.partitions)))
    # A text file has no types that its classes could be given back in.
    main = main if table.typed else replace(main, written={})
    # Several targets have one set of classes.
    first, *others = recipe.targets
    classes = dict.fromkeys(others if table.by_name[first].any_case else (), main.frame[first])
    main = replace(main, frame=one_spelling(main.frame, table.columns, classes))
    added = scanner.merge(scans) if unlabeled else None
    if unlabeled and added:
        if columns := telling_repeats(recipe, unlabeled, main.frame, added.frame, again=again):
            rest = without_repeats(recipe, table, unlabeled, columns, mapper)
            partitions, repeats = table.partitions + rest, sum(len(own.skipped) for own in rest)
            added = scanner.merge(mapper(scanner, list(enumerate(rest, len(table.partitions)))))
            said = f"{repeats:,} rows of the unlabeled table are in the main one, and count once."
            notices += () if again else (said,)
        added = replace(added, frame=one_spelling(added.frame, table.columns, main.frame))
    whole = scanner.merge([main, added]) if added else main
    _check_found(recipe, table, whole.frame)
    if whole.outside:
        lacking = " or no ".join(map(repr, recipe.per))
        reason = f"have no {lacking}" if recipe.per else "belong to no objective"
        notices += (f"{whole.outside:,} rows {reason} and were left out.",)
    return Pool(table.by_name, partitions, scanner, main, added, whole, notices)


def _check_found(recipe: Recipe, table: Table, frame: pd.DataFrame) -> None:
    for objective in recipe.objectives:
        for name, values in (objective.rows or {}).items():
            for value in values:
                if not matching(frame, {name: value}, table.by_name).any():
                    seen = distinct(next(table.partitions[0].chunks())[name], table.by_name[name])
                    raise InputError(
                        f"No row of {objective.name!r} has {value!r} in {name!r}; use one of "
                        f"{listed(seen)}."
                    )
    if not all(frame[name].notna().any() for name in recipe.targets):
        raise InputError(f"No usable row has a label in {listed(recipe.targets)}; label some rows.")
