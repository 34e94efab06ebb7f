"""Months, quarters and weeks with their year, which are read as their first day.

A format is one of `strftime` without a day. %q is a quarter, %V a week of ISO 8601 in the year
%Y, and %h a month's name of any length. With %-m and %-V, 2015.1 is not 2015.10.
"""

import re
from datetime import date
from functools import cache
from typing import Literal

import pandas as pd

Unit = Literal["month", "quarter", "week"]

#: How pandas spells a week: 2015-01-05/2015-01-11.
SPAN = "%Y-%m-%d/last day"
_SPAN = r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d"
_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR, _GAP = r"(?:19|20)\d\d", "[-/_ .,:']"
# Each way to write the place in the year, and the fields that it may be.
_PLACES = {
    rf"(?P<at>{_NAME})": ("%b", "%B"),
    rf"(?P<at>(?:{_NAME})\.?)": ("%h",),
    r"m(?P<at>\d\d?)": ("%m",),
    r"(?:q|qtr|quarter) ?(?P<at>\d)": ("%q",),
    r"(?P<at>\d)q": ("%q",),
    r"(?:[ck]?w|wk|week) ?(?P<at>\d\d?)": ("%V",),
    r"(?P<at>\d\d?)": ("%m", "%q", "%V"),
}
_SHAPES = [
    (re.compile(f"{_GAP}{{0,2}}".join(order), re.IGNORECASE | re.ASCII), year_field, fields)
    for year_field, digits in (("%Y", _YEAR), ("%y", r"\d\d"))
    for year in [f"(?:fy ?)?(?P<year>{digits})"]
    for place, fields in _PLACES.items()
    for order in ((place, year), (year, place))
]
_FIELD = r"(%-?\w)"
_PATTERNS = {
    "%Y": rf"(?P<year>{_YEAR})",
    "%y": r"(?P<year>\d\d)",
    "%h": rf"(?=(?:{_NAME})(?![a-z]))(?P<at>[a-z]{{3}})[a-z]*\.?",
    "%q": "(?P<at>[1-4])",
    **dict.fromkeys(("%m", "%V"), r"(?P<at>\d\d?)"),
    **dict.fromkeys(("%-m", "%-V"), r"(?P<at>[1-9]\d?)"),
}
_LONG_YEARS = [str(year) for year in range(1900, 2100) if date(year, 12, 28).isocalendar()[1] == 53]
SUNDAY = 7
#: For examples: it starts a week, a month and a quarter.
A_MONDAY = pd.Timestamp("2024-04-01")


def unit_of(date_format: str | None) -> Unit | None:
    """None for the format of a day."""
    if not date_format or "%" not in date_format or "%d" in date_format:
        return None
    return (
        "quarter" if "%q" in date_format else "week" if re.search("%-?V", date_format) else "month"
    )


def like_a_number(date_format: str) -> bool:
    """Whether a spreadsheet or `read_csv` makes a number of such a cell."""
    return re.fullmatch(rf"(?!.*%[bBh]){_FIELD}\.?{_FIELD}", date_format) is not None


def needs_text(date_format: str | None) -> bool:
    """Whether two periods would be the same number."""
    return "%-" in (date_format or "")


def has_letters(date_format: str) -> bool:
    return re.search("%[bBh]|(?<![%-])[A-Za-z]|(?<!%)-[A-Za-z]", date_format) is not None


def is_evident(date_format: str) -> bool:
    """Whether one cell shows it, as 2015Q1 does, and 201501, Jan-15 or M12015 do not."""
    return has_letters(date_format) and re.search("(?<!%[mqV])%Y", date_format) is not None


def period_formats(cell: str) -> list[str]:
    """Every format that a cell of this shape may be in."""
    if re.fullmatch(_SPAN, cell):
        return [SPAN]
    if number := re.fullmatch(r"(\d+)[.,](\d+)", cell):
        # As numbers, 201501 can be 201501.0, and 1.2020 is 1.202.
        whole, decimals = number.groups()
        cells = [f"{whole}.{decimals:0<{width}}" for width in (1, 4, 2)]
        cells = [whole] if decimals == "0" else cells
    else:
        cells = [cell]
    formats = [form for spelled in dict.fromkeys(cells) for form in _formats(spelled)]
    return formats + [form.replace(".%", ".%-") for form in formats if form in ("%Y.%m", "%Y.%V")]


def _formats(cell: str) -> list[str]:
    formats = []
    for shape, year, places in _SHAPES:
        if found := shape.fullmatch(cell):
            (a, b), (c, d) = sorted(map(found.span, ("year", "at")))
            layout = f"{cell[:a]}{{}}{cell[b:c]}{{}}{cell[d:]}"
            step = 1 if found.start("year") == a else -1
            formats += [layout.format(*(year, place)[::step]) for place in places]
    return formats


@cache
def rewrites(date_format: str) -> tuple[dict[str, str], str]:
    """What spells a cell for `pandas.to_datetime`, in turn, and its format. Exports apply them too.

    There is none for a format that pandas reads by itself.
    """
    unit, number = unit_of(date_format), like_a_number(date_format)
    if date_format == SPAN:
        return {f"^{_SPAN}$": r"\1"}, "%Y-%m-%d"
    if unit is None or (unit == "month" and not number and "%h" not in date_format):
        return {}, date_format
    pattern = "".join(
        _PATTERNS.get(part, re.escape(part)) for part in re.split(_FIELD, date_format)
    )
    rules, year = {}, "%y" if "%y" in date_format else "%Y"
    if number and "." not in date_format:
        pattern += r"(?:\.0)?"
    elif number:
        pattern = pattern.replace(r"\.", "[.,]")
        if not needs_text(date_format):
            # Put back the zeros that a number has lost at its end.
            rules, pattern = {r"^(\d+[.,]\d+)$": r"\g<1>000"}, pattern + "0*"
    century = "20" if unit == "week" and year == "%y" else ""
    rules[f"(?i)^{pattern}$"] = rf"{century}\g<year>~\g<at>"
    if unit == "week":
        # Spreadsheets count a week 53 in every year. Where ISO has none, it is the last day of 52.
        short_year = rf"^(?!{'|'.join(_LONG_YEARS)})(\d+)~53~1$"
        return rules | {r"(~\d+)$": r"\1~1", short_year: rf"\1~52~{SUNDAY}"}, "%G~%V~%u"
    if unit == "quarter":
        rules |= {f"~{quarter}$": f"~{3 * quarter - 2}" for quarter in (4, 3, 2)}
    return rules, f"{year}~{'%b' if '%h' in date_format else '%m'}"


def spell_period(day: pd.Timestamp, date_format: str | None) -> str | None:
    """As the column writes it, if this day stands for one of its periods."""
    unit, (year, week, weekday) = unit_of(date_format), day.isocalendar()
    if date_format is None or unit is None or day != day.normalize():
        return None
    if unit != "week":
        year, starts = day.year, day.is_quarter_start if unit == "quarter" else day.is_month_start
    elif (week, weekday) == (52, SUNDAY) and str(year) not in _LONG_YEARS:
        week, starts = 53, True
    else:
        starts = weekday == 1
    own = {"%Y": year, "%y": f"{year % 100:02}", "%q": day.quarter, "%V": f"{week:02}"}
    own |= {"%-V": week, "%-m": day.month, "%h": f"{day:%b}"}
    spelled = re.sub(_FIELD, lambda field: str(own.get(field[0], field[0])), date_format)
    return day.strftime(spelled) if starts else None
