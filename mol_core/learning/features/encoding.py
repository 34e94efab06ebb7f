"""From a clean frame to a numeric matrix. No label is used, but for the scores of free text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, starmap

import numpy as np
import pandas as pd
from scipy import special

from mol_core.errors import InputError, Option
from mol_core.learning.features.design import row_slices
from mol_core.learning.features.part import Part
from mol_core.learning.features.words import Words
from mol_core.problem.directions import Direction
from mol_core.problem.holding_out.cases import RARE
from mol_core.problem.limits import MAX_CATEGORIES, MAX_FEATURES, MAX_LABELED_CELLS
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.values import numbers_of
from mol_core.tables.cells.aliases import aliases
from mol_core.tables.cells.periods import A_MONDAY, spell_period, unit_of
from mol_core.tables.cells.spellings import key_of, keyed
from mol_core.tables.columns import Column

# Numbers are clipped this many standard deviations out, so that one cell cannot dominate a risk.
CLIP = 25.0
# Cells this many interquartile ranges from the middle do not affect a column's scale.
FENCE = 50.0
# Cells this many times farther out than all others are mistakes, and not a long tail.
WILD = 50.0
DAY = 86_400.0
DAY_HOURS = 24.0
# Day, week and year, in seconds.
CYCLES = (DAY, 7 * DAY, 365.2425 * DAY)
CYCLE_NAMES = dict(zip((*CYCLES, DAY_HOURS), ("day", "week", "year", "day"), strict=True))
# Columns that are handled at once. So many float32 cells of a row fill a line of the cache.
BATCH = 16


@dataclass(frozen=True)
class Scaled(Part):
    """A number, a boolean or a date (as seconds since 1970).

    Its columns: clip(cell * scale + shift), with `fill` for a missing cell; if `gaps`, whether the
    cell was missing; and a sine and a cosine for each of `periods`. With a `link`, the cell is
    first kept an `edge` away from 0, and for the logit from 1, and its log or logit is taken.
    """

    column: Column
    fill: float
    scale: float
    shift: float
    clip: float
    gaps: bool
    periods: tuple[float, ...]
    link: str = ""
    edge: float = 0.0

    extrapolates = True

    @property
    def width(self) -> int:
        return 1 + self.gaps + 2 * len(self.periods)

    @property
    def feature_names(self) -> list[str]:
        name, cycles = self.column.name, [CYCLE_NAMES[period] for period in self.periods]
        name = f"{self.link} of {name}" if self.link else name
        waves = [
            f"{name}: {wave} of the {cycle}" for cycle in cycles for wave in ("sine", "cosine")
        ]
        return [name, f"{name} is missing", *waves] if self.gaps else [name, *waves]

    @property
    def described(self) -> tuple[str, str]:
        column = self.column
        if unit := unit_of(column.date_format):
            return "date", f"{unit}s written as `{spell_period(A_MONDAY, column.date_format)}`"
        if column.kind == "date":
            return "date", f"datetimes, or text in the format `{column.date_format or 'ISO8601'}`"
        if column.clock:
            return column.kind, "times such as 14:35, 14:35:07 or 2:35 PM"
        if column.kind == "boolean":
            return "boolean", "True and False, or 1 and 0"
        commas = ", or text with decimal commas" if column.decimal else ""
        return "number", f"finite numbers{commas}"

    @property
    def waves(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies and phases; a cosine is a sine a quarter turn on."""
        frequencies = np.repeat(2 * np.pi / np.array(self.periods), 2)
        return frequencies, np.tile([0, np.pi / 2], len(self.periods))

    def linked(self, numbers: np.ndarray) -> np.ndarray:
        return _linked(numbers, self.link, self.edge)

    def clipped(self, cells: pd.Series) -> int:
        numbers = numbers_of(cells, self.column)
        beyond = np.abs(self.linked(numbers) * self.scale + self.shift) > self.clip
        if self.link:
            beyond |= (numbers < 0) | ((numbers > 1) & (self.link == "logit"))
        return int(beyond.sum())

    def in_own_units(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
        step, unit = 1.0, ", in hours" if self.column.clock else ""
        if self.column.kind == "date":
            step, unit = DAY, ", in days since 1970"
        return (
            np.vstack([slopes[0] * (self.scale * step), slopes[1:]]),
            slopes[0] * self.shift,
            unit,
        )

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        numbers = numbers_of(cells, self.column)
        missing = np.isnan(numbers)
        numbers = np.where(missing, self.fill, numbers)
        out[:, 0] = np.clip(self.linked(numbers) * self.scale + self.shift, -self.clip, self.clip)
        if self.gaps:
            out[:, 1] = missing
        if self.periods:
            frequencies, phases = self.waves
            out[:, 1 + self.gaps :] = np.sin(numbers[:, None] * frequencies + phases)


@dataclass(frozen=True)
class OneHot(Part):
    """Text: one column per category. A missing cell or an unseen category is all zeros."""

    column: Column
    categories: tuple[str, ...]
    shared: tuple[str, ...] | None = None

    @property
    def width(self) -> int:
        return len(self.categories)

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column.name}={category}" for category in self.categories]

    @cached_property
    def aliases(self) -> dict[str, str]:
        return aliases(self.categories)

    def meanings(self, names: Sequence[str]) -> dict[str, str]:
        """The one of `names` that each cell means, or each key if letter case does not count."""
        spellings = {name: name for name in names} | self.aliases
        if not self.column.any_case:
            return spellings
        found: dict[str, str] = {}
        for spelling, name in spellings.items():
            found.setdefault(key_of(spelling), name)
        return found

    @cached_property
    def code_of(self) -> dict[str, int]:
        """The `meanings` of the categories, as places among them. Their own come first."""
        places = {name: at for at, name in enumerate(self.categories)}
        return {cell: places[name] for cell, name in self.meanings(self.categories).items()}

    def codes(self, cells: pd.Series) -> np.ndarray:
        """(n,) each cell's place among the categories, or -1."""
        seen, values = cells.factorize()
        keys = map(key_of, values.tolist()) if self.column.any_case else values.tolist()
        # A missing cell's -1 picks the last entry.
        return np.asarray(np.array([*(self.code_of.get(key, -1) for key in keys), -1])[seen])

    def unknown(self, cells: pd.Series) -> pd.Series:
        return cells[self.codes(cells) < 0]

    def respelled(self, spelling: Callable[[str], str]) -> "OneHot":
        return replace(self, categories=tuple(map(spelling, self.categories)))

    def without_rare(self, cells: pd.Series) -> pd.Series:
        """For a user's estimator, which encodes the cells itself and would keep what it sees."""
        if self.column.any_case:
            names = keyed(cells, self.column).map(self.meanings(self.shared or self.categories))
            return names.fillna(RARE).astype(cells.dtype).where(cells.notna())
        if self.shared is None:
            return cells
        cells = cells.replace(self.aliases)
        return cells.where(cells.isin(self.shared) | cells.isna(), RARE)

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        codes = self.codes(cells)
        known = np.flatnonzero(codes >= 0)
        out[known, codes[known]] = 1


@dataclass(frozen=True)
class Encoder:
    parts: tuple[Part, ...]

    @property
    def words(self) -> list[Words]:
        """They are the last parts."""
        return [part for part in self.parts if isinstance(part, Words)]

    @property
    def plain(self) -> tuple[Part, ...]:
        """The parts before them."""
        return self.parts[: len(self.parts) - len(self.words)]

    @property
    def categories(self) -> set[str]:
        return {category for part in self.parts for category in part.categories}

    @property
    def start(self) -> np.ndarray | None:
        """(width, C) the coefficients that a model's penalty pulls toward, unless they are 0."""
        if not self.words:
            return None
        start = np.vstack([part.start for part in self.words])
        return np.pad(start, ((self.width - len(start), 0), (0, 0)))

    @property
    def on_pool(self) -> "Encoder":
        return Encoder(tuple(part.on_pool for part in self.parts))

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    @property
    def names(self) -> list[str]:
        return [part.column.name for part in self.parts]

    @property
    def feature_names(self) -> list[str]:
        """One for each encoded column."""
        return [name for part in self.parts for name in part.feature_names]

    @property
    def source(self) -> np.ndarray:
        """(width,) the index of the feature that each encoded column comes from."""
        return np.repeat(np.arange(len(self.parts)), [part.width for part in self.parts])

    def span(self, name: str) -> slice:
        """The encoded columns of a feature."""
        own = np.flatnonzero(self.source == self.names.index(name))
        return slice(int(own[0]), int(own[-1]) + 1)

    def transform(
        self, frame: pd.DataFrame, dtype: type = np.float64, mapper: Mapper = map
    ) -> np.ndarray:
        encoded: np.ndarray = np.empty((len(frame), self.width), dtype=dtype)
        starts = np.cumsum([0, *(part.width for part in self.parts)])
        cells = [frame[name] for name in self.names]

        def write(batch: slice) -> None:
            edges = starts[batch.start : batch.stop + 1]
            own: np.ndarray = np.zeros((len(frame), np.ptp(edges)), dtype=dtype, order="F")
            outs = np.hsplit(own, edges[1:-1] - edges[0])
            for part, column, out in zip(self.parts[batch], cells[batch], outs, strict=True):
                part.write(column, out)
            encoded[:, edges[0] : edges[-1]] = own

        list(mapper(write, row_slices(len(self.parts), BATCH)))
        return encoded


def fit_encoder(
    frame: pd.DataFrame,
    features: Sequence[Column],
    shared: Mapping[str, pd.Index],
    mapper: Mapper = map,
    directions: Sequence[Direction] = (),
) -> Encoder:
    """Of all but free text. Of a column in `shared`, only those cells can be categories."""
    pairs = [(frame[column.name], column) for column in features if not column.free_text]

    orders = {direction.column: direction.order for direction in directions}

    def part(cells: pd.Series, column: Column) -> Part:
        if order := orders.get(column.name):
            # Even a rare one has its place, or it would count as none.
            return OneHot(column, order)
        if column.kind == "text":
            return _one_hot(cells, column, shared.get(column.name))
        number = scaled(cells, column)
        return replace(number, periods=()) if column.name in orders else number

    def fit(batch: slice) -> list[Part]:
        return list(starmap(part, pairs[batch]))

    parts = chain.from_iterable(mapper(fit, row_slices(len(pairs), BATCH)))
    encoder = Encoder(tuple(part for part in parts if part.width))
    limit = min(MAX_FEATURES, MAX_LABELED_CELLS // len(frame))
    if encoder.width > limit:
        raise InputError(
            f"The columns make {encoder.width:,} features, one per number and per category; the "
            f"limit for {len(frame):,} rows is {limit:,}. Leave out some columns with "
            f"{Option('ignore')}, first any that have many categories."
        )
    return encoder


def _one_hot(cells: pd.Series, column: Column, shared: pd.Index | None) -> OneHot:
    counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    known = counts.index if shared is None else counts.index[counts.index.isin(shared)]
    categories = tuple(sorted(known[:MAX_CATEGORIES]))
    # A user's estimator is told all names, however many, so that other spellings find them.
    if len(known) == len(counts) and not (column.any_case and len(known) > MAX_CATEGORIES):
        return OneHot(column, categories)
    # The column stays an input in any case, since a user's estimator may ask for it by name.
    return OneHot(column, categories or (RARE,), tuple(sorted(known)))


def _linked(numbers: np.ndarray, link: str, edge: float) -> np.ndarray:
    if link == "logit":
        return np.asarray(special.logit(np.clip(numbers, edge, 1 - edge)))
    return np.log(np.maximum(numbers, edge)) if link else numbers


def scaled(cells: pd.Series, column: Column, link: str = "", edge: float = 0.0) -> Scaled:
    numbers = numbers_of(cells, column)
    if link:
        plain = scaled(pd.Series(_linked(numbers, link, edge)), column)
        return replace(plain, fill=float(np.nanmedian(numbers)), link=link, edge=edge)
    seen = np.sort(numbers[~np.isnan(numbers)])
    if not len(seen):
        return Scaled(column, 0.0, 0.0, 0.0, CLIP, False, ())
    # Quartiles of the distinct values, since those of a mostly-zero column coincide.
    values = seen[np.append(True, seen[1:] > seen[:-1])]
    low, high = (values[round(share * (len(values) - 1))] for share in (0.25, 0.75))
    usual = seen[np.abs(seen - _median(values)) <= FENCE * (high - low)]
    scale = 1 / spread if len(values) > 1 and (spread := usual.std()) > 0 else 0.0
    periods: tuple[float, ...] = ()
    if column.kind == "date" and len(values) > 1:
        step, span = np.diff(values).min(), np.ptp(values)
        periods = tuple(period for period in CYCLES if step < period / 2 and period < span * 1.1)
    if column.clock and DAY_HOURS / 1.1 < np.ptp(values) <= values.max() <= DAY_HOURS:
        periods = (DAY_HOURS,)
    fill, shift = _median(seen), float(-usual.mean() * scale)
    clip = CLIP if len(usual) == len(seen) else _reach(seen * scale + shift)
    return Scaled(column, fill, float(scale), shift, clip, len(seen) < len(numbers), periods)


def _median(ascending: np.ndarray) -> float:
    return float(ascending[(len(ascending) - 1) // 2 : len(ascending) // 2 + 1].mean())


def _reach(scaled: np.ndarray) -> float:
    """The scale leaves out a long tail, but the standard deviation at which to clip counts it."""
    sizes = np.unique(np.maximum(np.abs(scaled), 1))
    wild = sizes[1:][sizes[1:] / WILD > sizes[:-1]]
    tame = scaled[np.abs(scaled) < wild.min(initial=np.inf)]
    return max(CLIP, float(abs(tame.mean()) + CLIP * tame.std()))
