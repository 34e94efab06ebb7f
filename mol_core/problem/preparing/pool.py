"""One pass over tables of any size: keep every labeled row, and a sample of the pool."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mol_core.errors import InputError, Option
from mol_core.problem.limits import MAX_LABELED_CELLS, MAX_OBJECTIVES, POOL_SAMPLE
from mol_core.problem.values import matching
from mol_core.tables import Partition
from mol_core.tables.columns import Column

#: Calls a function on each item, perhaps elsewhere, and yields the results in order.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Strata:
    """Sorts rows by the objectives that apply to them, so that a sample keeps small groups."""

    per: tuple[str, ...]
    selections: tuple[Mapping[str, Any] | None, ...]
    columns: Mapping[str, Column]

    def of(self, frame: pd.DataFrame) -> pd.Series:
        """Missing where no objective applies."""
        if len(self.per) == 1:
            return frame[self.per[0]]
        if self.per:
            cells = frame[list(self.per)]
            keys = pd.util.hash_pandas_object(cells, index=False)
            return keys.astype("str").where(cells.notna().all(axis=1))
        bits = [matching(frame, rows, self.columns) << k for k, rows in enumerate(self.selections)]
        return pd.Series(np.sum(bits, axis=0), index=frame.index).replace(0, np.nan)


@dataclass(frozen=True, eq=False)
class Scan:
    """The rows kept so far. Each stratum's sample is its rows with the lowest `random_key`."""

    frame: pd.DataFrame
    random_key: np.ndarray
    counts: pd.Series
    outside: int
    labeled: int


@dataclass(frozen=True)
class Scanner:
    strata: Strata
    targets: tuple[str, ...]
    seed: int

    def __call__(self, numbered: tuple[int, Partition]) -> Scan | None:
        rng = np.random.default_rng([self.seed, numbered[0]])
        return self.merge(self._first(chunk, rng) for chunk in numbered[1].chunks())

    def _first(self, chunk: pd.DataFrame, rng: np.random.Generator) -> Scan:
        stratum = self.strata.of(chunk)
        inside = stratum.notna().to_numpy()
        random_key = rng.random(len(chunk))
        outside, labeled = int((~inside).sum()), int((inside & self.labeled(chunk)).sum())
        return Scan(chunk[inside], random_key[inside], stratum.value_counts(), outside, labeled)

    def merge(self, scans: Iterable[Scan | None]) -> Scan | None:
        held: list[Scan] = []
        for scan in filter(None, scans):
            held.append(scan)
            self._check(held)
            # Subsampling only when the rows have doubled keeps the whole pass linear.
            if sum(len(each.frame) for each in held) > 2 * max(len(held[0].frame), POOL_SAMPLE):
                held = [self._subsampled(held)]
        return self._subsampled(held) if held else None

    def _check(self, held: list[Scan]) -> None:
        if self.strata.per and len(held[-1].counts) > MAX_OBJECTIVES:
            asked = " with ".join(f"{Option('per', name)}" for name in self.strata.per)
            raise InputError(
                f"{asked} gives at least {len(held[-1].counts):,} groups, "
                f"and the limit is {MAX_OBJECTIVES} objectives; choose a coarser column, or list "
                "the groups that matter in a recipe."
            )
        if sum(scan.labeled for scan in held) * held[0].frame.shape[1] > MAX_LABELED_CELLS:
            raise InputError(
                f"The labeled rows have over {MAX_LABELED_CELLS:,} cells; keep a sample of them, "
                f"and pass the rest with {Option('unlabeled')} and no target column."
            )

    def _subsampled(self, held: list[Scan]) -> Scan:
        frame = pd.concat([scan.frame for scan in held], ignore_index=True)
        random_key = np.concatenate([scan.random_key for scan in held])
        counts = pd.concat([scan.counts for scan in held]).groupby(level=0).sum()
        # A stratum's quota only falls as more rows arrive, so a dropped row is never needed.
        keep = self.labeled(frame) | (self.sample_weight(frame, random_key, counts) > 0)
        outside, labeled = sum(scan.outside for scan in held), sum(scan.labeled for scan in held)
        return Scan(frame[keep].reset_index(drop=True), random_key[keep], counts, outside, labeled)

    def labeled(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(frame[list(self.targets)].notna().any(axis=1))

    def sample_weight(
        self, frame: pd.DataFrame, random_key: np.ndarray, counts: pd.Series
    ) -> np.ndarray:
        if counts.sum() <= POOL_SAMPLE:
            return np.ones(len(frame))
        stratum = self.strata.of(frame).to_numpy()
        size, quota = counts.reindex(stratum).to_numpy(), _quota(counts.to_numpy())
        rank = pd.Series(random_key).groupby(stratum).rank(method="first").to_numpy()
        return np.where(rank <= quota, np.maximum(size / quota, 1.0), 0.0)


def _quota(counts: np.ndarray) -> int:
    """The most rows that a stratum may give, when smaller strata give all of theirs."""
    ascending = np.sort(counts)
    left = POOL_SAMPLE - np.concatenate([[0], np.cumsum(ascending)[:-1]])
    return int((left // np.arange(len(counts), 0, -1)).max())
