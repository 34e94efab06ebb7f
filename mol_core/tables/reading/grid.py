"""Which rows below the header of a text file or a sheet are data."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from mol_core.errors import listed
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.cells.numbers import is_number

MOST_FOOTER_ROWS = 10
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# "Source: census", "* provisional", "(25 rows)" or a sentence.
NOTE = re.compile(r"[^\w?-].*|.*: .*|(\S+ ){3,}.*", re.DOTALL)


def data_rows(chunks: Iterable[pd.DataFrame], notices: list[str]) -> Iterator[pd.DataFrame]:
    """Drop empty rows, and totals and notes below the table, of which `notices` is told."""
    last = None
    for chunk in chunks:
        blank = _blank_rows(chunk)
        if blank.all():
            continue
        chunk = chunk[~blank] if blank.any() else chunk
        if last is not None and len(chunk) <= MOST_FOOTER_ROWS:
            chunk = pd.concat([last, chunk])
        elif last is not None:
            yield last
        last = chunk
    if last is None:
        return
    labels: list[str] = []
    while len(labels) < MOST_FOOTER_ROWS and (label := _footer_label(last)):
        labels.insert(0, shortened(label))
        last = last.iloc[:-1]
    if labels:
        notices.append(f"Skipped the totals or notes below the table: {listed(labels)}.")
    yield last


def _blank_rows(chunk: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(chunk), dtype=bool)
    for _, cells in chunk.items():
        blank &= (cells.str.strip() == "").to_numpy()
        if not blank.any():
            break
    return blank


def _footer_label(chunk: pd.DataFrame) -> str | None:
    """The first cell of the last row, if that row is a total or a note."""
    if len(chunk) < 3:
        return None
    filled = [(place, cell.strip()) for place, cell in enumerate(chunk.iloc[-1]) if cell.strip()]
    (place, label), others = filled[0], [cell for _, cell in filled[1:]]
    is_total = TOTAL.fullmatch(label) and all(map(is_number, others))
    is_note = not others and place == 0 and chunk.shape[1] > 2 and NOTE.fullmatch(label)
    if not (is_total or is_note) or is_number(label):
        return None
    return None if (chunk.iloc[:-1, place].str.strip() == label).any() else label
