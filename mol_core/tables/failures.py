"""Turning a library's failure to read a file into one line for the user."""

import csv
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError

from mol_core.errors import InputError

DAMAGE = (EOFError, csv.Error, zlib.error, zipfile.BadZipFile, pa.ArrowException, CalamineError)
CAUSE_CHARACTERS = 120


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, *DAMAGE) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(
                f"{path.name!r} is not all in one encoding. Save it as UTF-8."
            ) from error
        if "straddl" in str(error) or "field limit" in str(error):
            raise InputError(
                f"{path.name!r} has a row of over 1 MiB, or a cell of over 131,072 characters. "
                "Look for a quote that is never closed, or remove the column of long text."
            ) from error
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(
            f"{path.name!r} cannot be read ({cause[:CAUSE_CHARACTERS]}). "
            "Check that it is a complete, readable CSV, Parquet or Excel file."
        ) from error
