"""Telling a column of months, quarters or weeks from numbers and codes of the same shape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.tables.cells.arrow_types import as_text, example, filled, is_categorical, matches
from mol_core.tables.cells.dates import read_dates
from mol_core.tables.cells.periods import (
    has_letters,
    is_evident,
    like_a_number,
    needs_text,
    period_formats,
    unit_of,
)
from mol_core.tables.sample import Sample
from mol_core.tables.usability import names_an_id, words_of

UNIT_WORDS = {
    "month": r"\w*(?:month|monat|yymm)|mmyy\w*|ym|mes|mois",
    "quarter": r"\w*quarter|qtr|quartal|trimestre",
    "week": r"\w*(?:week|woche|yyww)|wk|kw|semana|semaine",
}
TIME_WORDS = "|".join([*UNIT_WORDS.values(), "period[eo]?|date|datum|fecha|time"])
# So many different cells among the first rows suggest the formats, and most must have one.
FIRST_CELLS, FIRST_ROWS = 5, 200
# With this share of its different cells in one format, a column's others are mistakes.
MOST = 0.8
# Without a telling name, it takes this many periods, and no more than this share of gaps.
FEWEST_PERIODS, MOST_GAPS = 6, 0.2
# Months may stand for quarters.
LONGEST_STEP = 3
DAYS_IN = {"month": 365.25 / 12, "quarter": 365.25 / 4, "week": 7}


@dataclass(frozen=True)
class Verdict:
    """The format of a column of periods, or else why one that may hold them cannot be read."""

    date_format: str | None = None
    doubt: str | None = None


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A column's distinct `cells` as read in one format."""

    form: str
    cells: pa.Array

    @cached_property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(read_dates(self.cells, self.form)).dropna().sort_values()

    @property
    def unit(self) -> str:
        return unit_of(self.form) or "week"

    @property
    def unread(self) -> float:
        return 1 - len(self.dates) / len(self.cells)

    @property
    def fits(self) -> bool:
        """One odd cell among 201501 or 2015-01 may well show that they are all something else."""
        strict = self.form.startswith("%Y") and not has_letters(self.form)
        return self.unread <= (0 if strict else 1 - MOST)

    @cached_property
    def calendar(self) -> pd.DataFrame:
        """Each period's year, its place in that year, and how many periods on the next one is."""
        days = self.dates.unique()
        own = days.isocalendar() if self.unit == "week" else days
        steps = np.round(np.diff(days) / np.timedelta64(1, "D") / DAYS_IN[self.unit]).clip(1)
        places = {"year": own.year, "at": getattr(own, self.unit), "step": [*steps, np.nan]}
        return pd.DataFrame({name: np.asarray(cells, float) for name, cells in places.items()})

    @property
    def step(self) -> float:
        return float(min(self.calendar["step"].min(), LONGEST_STEP))

    @property
    def gaps(self) -> float:
        """The share of the periods from the first to the last that no cell has."""
        steps = self.calendar["step"].dropna()
        return 1 - self.step / steps.mean() if len(steps) else 1

    @property
    def turns_the_year(self) -> bool:
        """Whether the cells run on from one year into the next, as only a calendar's do."""
        year, step = self.calendar["year"], self.calendar["step"]
        turns = (year.diff(-1) < 0) & (step == self.step)
        return len(year) >= FEWEST_PERIODS and self.gaps <= MOST_GAPS and bool(turns.any())

    def has_no_days(self) -> bool:
        """Whether 15 in Jan-15 is a year: some are no day, or years leave half as many gaps."""
        parts = {"year": 2000, "month": self.dates.month, "day": self.dates.year % 100}
        days = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        if days.isna().all() or (days.isna().any() and has_letters(self.form)):
            return True
        return bool(self.gaps < (1 - days.nunique() / ((days.max() - days.min()).days + 1)) / 2)


def find_periods(sample: Sample, missing: Sequence[str] = (), *, time: bool = False) -> Verdict:
    """`time` says that the user has named the column as the one that orders the rows."""
    if is_categorical(sample.written.dtype):
        return Verdict()
    words = words_of(sample.name)
    told = time or any(re.fullmatch(TIME_WORDS, word) for word in words)
    first = pc.unique(sample.cells[:FIRST_ROWS])[:FIRST_CELLS].to_pylist()
    # Any price has the shape of 1.15, so that is tried only where something speaks for it.
    each = [
        [form for form in period_formats(str(cell)) if told or "%Y" in form or has_letters(form)]
        for cell in first
    ]
    if sum(map(bool, each)) <= len(each) / 2:
        return Verdict()
    cells = filled(pc.unique(as_text(sample.written.drop_duplicates(), missing)))
    formats = dict.fromkeys(form for own in each for form in own) if len(cells) else {}
    fitting = [found for form in formats if (found := _Candidate(form, cells)).fits]

    def misfit(found: _Candidate) -> tuple[bool, float]:
        named = any(re.fullmatch(UNIT_WORDS[found.unit], word) for word in words)
        return not named, found.gaps + found.unread

    if not fitting:
        return Verdict()
    best = min(fitting, key=misfit)
    if names_an_id(words) and not (told or has_letters(best.form)):
        return Verdict()
    return _judge(best, sample.name, told=told)


def _judge(found: _Candidate, name: str, *, told: bool) -> Verdict:
    form, places, read = found.form, found.calendar["at"], Verdict(found.form)
    has = f"The column {name!r} has cells such as"
    if is_evident(form):
        return read
    if re.search("%[bBh]", form):
        doubt = (
            f"{has} {example(found.cells)!r}, which may be a month with a year or with a day. To "
            "have them read as dates, write the year in full, as in 2015-01 or 2015-01-31."
        )
        return read if found.has_no_days() else Verdict(doubt=doubt)
    if "%y" in form and not has_letters(form):
        sure = found.turns_the_year and found.unit == "month" and found.has_no_days()
        return read if sure else Verdict()
    # Prices such as 1.2015 and 1.2016, or 1.2 and 2.2.
    if like_a_number(form) and (places.nunique() < 2 or not (found.calendar["year"] % 100).any()):
        return Verdict()
    # Seasons such as 2015/16.
    if not has_letters(form) and (places == (found.calendar["year"] + 1) % 100).all():
        return Verdict()
    if needs_text(form) and not matches(found.cells, ".*0").true_count:
        doubt = (
            f"{has} '{found.calendar['year'][0]:.0f}.1', which may be {found.unit} 1 or 10, since "
            "a number drops its last zero. To have them read as dates, write them as in "
            f"{'2015-W01' if found.unit == 'week' else '2015-01'}."
        )
        return Verdict(doubt=doubt if places.max() > 10 else None)
    if told or found.turns_the_year:
        return read
    doubt = (
        f"{has} {example(found.cells)!r}, which may be a {found.unit} with its year. To have them "
        f"read as dates, put {found.unit!r} in its name."
    )
    return Verdict(doubt=doubt if places.nunique() > 2 and "%Y" in form else None)
