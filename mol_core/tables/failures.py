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
def reading(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, *DAMAGE) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        check = "Check that it is a complete, readable CSV, Parquet or Excel file."
        text = f"{path.name!r} cannot be read ({cause[:CAUSE_CHARACTERS]}). {check}"
        raise InputError(text, advice) from error
