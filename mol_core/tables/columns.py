"""What a table's columns are, and the options that settle how a file is read."""

from dataclasses import dataclass
from typing import Literal

from mol_core.errors import InputError, Option

Kind = Literal["number", "boolean", "text", "date"]
Decimal = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class Column:
    """One column of a clean frame.

    A number or a boolean is float64 (a boolean is 0 or 1), text has pandas' `str` dtype, and a
    date is datetime64[s]. A missing cell is NaN or NaT, and no cell is infinite.

    `date_format` is the `format` with which `pandas.to_datetime` reads the raw cells, if they
    were text, or one of `cells/periods.py`. `unusable` says why the column is no feature.
    `decimal` is "comma" for numbers that were written with decimal commas. `code_suffix` is "" or
    ".0" for text that has whole numbers, spelled 1 or 1.0: a second table is respelled to match.
    `untidy` marks numbers, booleans or dates that pandas would not read unaided, as among "?".
    `clock` marks numbers that were written as times, and are hours. `placeholders` are the values
    that stand for an empty cell, with dates as seconds since 1970. `renamed` marks the columns of
    a source whose names were not all strings. `free_text` marks text that is read as language.
    `any_case` marks categories in which letter case and spaces do not count.
    """

    name: str
    kind: Kind
    date_format: str | None = None
    unusable: str | None = None
    decimal: Decimal | None = None
    code_suffix: str | None = None
    untidy: bool = False
    clock: bool = False
    placeholders: tuple[float, ...] = ()
    renamed: bool = False
    free_text: bool = False
    any_case: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "placeholders", tuple(self.placeholders))

    @property
    def categorical(self) -> bool:
        return self.kind == "text" and not self.free_text


@dataclass(frozen=True)
class Target:
    """A column of labels: its own placeholders, and whether a loss for numbers was asked for."""

    missing: tuple[str, ...] = ()
    numeric: bool = False


@dataclass(frozen=True)
class ReadOptions:
    """Each field is also a keyword of `learn`, a key of a recipe and a flag.

    `missing` lists placeholders for an empty cell. `text` lists columns to take as categories,
    cell for cell. `header` names the columns of a file that has no header row.
    """

    missing: tuple[str, ...] = ()
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    text: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8").decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            example = Option("encoding", "cp1250")
            raise InputError(
                f"There is no encoding {self.encoding!r}; name one, as in ", example, "."
            ) from None
