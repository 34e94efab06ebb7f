"""Which rows below the header of a text file or a sheet are data."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd


def data_rows(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for chunk in chunks:
        blank = _blank_rows(chunk)
        if not blank.all():
            yield chunk[~blank] if blank.any() else chunk


def _blank_rows(chunk: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(chunk), dtype=bool)
    for _, cells in chunk.items():
        blank &= (cells.str.strip() == "").to_numpy()
        if not blank.any():
            break
    return blank
