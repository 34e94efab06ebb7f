"""Turning a library's failure to read a file into one line for the user."""

import csv
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError

from mol_core.errors import InputError, Message, parts_of

DAMAGE = (
    OSError,
    UnicodeError,
    EOFError,
    csv.Error,
    zlib.error,
    zipfile.BadZipFile,
    pa.ArrowException,
    CalamineError,
)
CAUSE_CHARACTERS = 120


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # calamine's panic is no Exception, and its class cannot be imported.
        if not isinstance(error, DAMAGE) and type(error).__name__ != "PanicException":
            raise
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        check = "Check that it is a complete, readable CSV, Parquet or Excel file."
        text = f"{path.name!r} cannot be read ({cause[:CAUSE_CHARACTERS]}). {check}"
        raise InputError(text, advice) from error


@contextmanager
def naming(title: str) -> Iterator[None]:
    """Say which table an error is about, if it has a `title` such as "the test table 'a.csv'"."""
    try:
        yield
    except InputError as error:
        if not title:
            raise
        raise InputError(about(title, error)) from error.__cause__


def about(title: str, message: object) -> Message:
    first, *rest = parts_of(message)
    if isinstance(first, str) and first.startswith("The table "):
        return Message(title[0].upper() + title[1:], first.removeprefix("The table"), *rest)
    return Message(f"In {title}: ", first, *rest)
