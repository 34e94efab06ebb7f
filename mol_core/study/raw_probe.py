"""Hold the exports' reading of cells against the study's, on rows as the user has them."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn import config_context

from mol_core.errors import InputError, Message, Option
from mol_core.export.column_steps import encoding
from mol_core.export.csv_reading import csv_keywords
from mol_core.learning.features.encoding import Encoder
from mol_core.tables import Table

# Evenly spaced rows that are tried. Each column's first gap is added.
TRIED_ROWS = 300
STORED_ROWS = 8
FAILURES = (ValueError, TypeError, OverflowError, NotImplementedError, pa.ArrowException)


@dataclass(frozen=True, eq=False)
class Probe:
    """The same few rows, `clean` and `raw`. A column that Parquet cannot hold is not in `raw`."""

    clean: pd.DataFrame
    raw: pd.DataFrame
    warnings: tuple[str, ...]


def take_probe(table: Table, encoder: Encoder, recipe: Mapping[str, Any]) -> Probe:
    """Refuses a typed column that an export would read otherwise than the study does."""
    raw, clean = _rows(table, encoder, recipe)
    # Plain numbers need no trial, and a wide table has thousands of them.
    odd = [name for name, cells in raw.items() if not _is_plain(cells, clean[name])]
    misread = _misread(raw[odd], clean, encoder, recipe)
    if misread and table.typed:
        raise InputError(
            f"An exported model could not read the cells of the column {misread[0]!r} (of type "
            f"{raw[misread[0]].dtype}) as the study does. Convert them to plain numbers, dates or "
            f"text, or leave the column out with {Option('ignore', misread[0])}."
        )
    warnings = tuple(
        Message(
            f"An exported model cannot read the column {name!r} as it is written. Tidy it first, "
            "or predict with `paretoscope predict`."
        )
        for name in misread
    )
    rows = np.linspace(0, len(raw) - 1, STORED_ROWS).astype(int)
    raw, clean = (frame.iloc[rows].reset_index(drop=True) for frame in (raw, clean))
    stored = _through_parquet(raw[odd])
    return Probe(clean, stored.drop(columns=_misread(stored, clean, encoder, recipe)), warnings)


def _rows(
    table: Table, encoder: Encoder, recipe: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Raw and clean. A text file's raw rows are those that the bundle's `predict.py` would have."""
    names = encoder.names
    partition = table.partitions[0].only(names)
    raw = next(partition.piece.read(names))[names]
    gaps = raw.isna().to_numpy().argmax(axis=0)
    raw = raw.iloc[np.union1d(np.linspace(0, len(raw) - 1, TRIED_ROWS).astype(int), gaps)]
    clean = partition.cleaned(raw)
    if not table.typed:
        file = io.StringIO(raw.to_csv(index=False, lineterminator="\r\n"))
        raw = pd.read_csv(file, skip_blank_lines=False, **csv_keywords(encoder))
    return raw.reset_index(drop=True), clean


def _is_plain(raw: pd.Series, clean: pd.Series) -> bool:
    numbers = isinstance(raw.dtype, np.dtype) and raw.dtype.kind in "iufb" and clean.dtype == float
    return numbers and np.array_equal(raw, clean, equal_nan=True)


def _misread(
    raw: pd.DataFrame, clean: pd.DataFrame, encoder: Encoder, recipe: Mapping[str, Any]
) -> list[str]:
    def agree(own: list[str]) -> bool:
        parts = Encoder(tuple(part for part in encoder.parts if part.column.name in own))
        with config_context(transform_output="default"):
            step, order = encoding(parts, recipe)
            expected = parts.transform(clean)[:, order]
            try:
                # Alone, a row has no gap beside it that changes its column's type.
                found = np.vstack([step.transform(raw[own]), step.transform(raw[own].iloc[:1])])
            except FAILURES:
                return False
        return bool(np.allclose(found, np.vstack([expected, expected[:1]]), atol=1e-6))

    names = list(raw)
    return [] if not names or agree(names) else [name for name in names if not agree([name])]


def _through_parquet(raw: pd.DataFrame) -> pd.DataFrame:
    """The columns that Parquet can hold, as it gives them back."""
    stored = {}
    for name in raw:
        with suppress(*FAILURES):
            file = io.BytesIO(raw[[name]].to_parquet(index=False))
            stored[name] = pd.read_parquet(file).iloc[:, 0]
    return pd.DataFrame(stored, index=raw.index)
