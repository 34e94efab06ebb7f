"""What encodes one column of the table."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import pandas as pd

from mol_core.tables.columns import Column


class Part(ABC):
    """All that other code knows of a number, a category or free text. Cells are clean."""

    column: Column
    #: The cells that have an encoded column of their own.
    categories: tuple[str, ...] = ()
    #: All cells that are common enough to learn from, if some are not or are no `categories`.
    shared: tuple[str, ...] | None = None
    #: Whether a model goes on beyond the range of the cells that it learned from.
    extrapolates = False
    #: What "The model ... the column" says of an `unknown` cell.
    ignorance = "does not know"
    #: Why there is no ONNX export, if there is none.
    onnx_obstacle: str | None = None

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    @abstractmethod
    def feature_names(self) -> list[str]: ...

    @property
    def described(self) -> tuple[str, str]:
        """In Markdown: its type, and the raw cells that an export takes."""
        return self.column.kind, "any text"

    @abstractmethod
    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        """Into (n, width) zeros."""

    @property
    def on_pool(self) -> "Part":
        """For the study's own rows, as its models learn from them and estimate on them."""
        return self

    def unknown(self, cells: pd.Series) -> pd.Series:
        """Those of the cells, none of them missing, that tell a model nothing."""
        return cells.iloc[:0]

    def clipped(self, cells: pd.Series) -> int:
        return 0

    def respelled(self, spelling: Callable[[str], str]) -> "Part":
        """With other names for its categories."""
        return self

    def in_own_units(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray | float, str]:
        """Its (width, C) slopes unscaled, what the intercept then gains, and the first's unit."""
        return slopes, 0.0, ""
