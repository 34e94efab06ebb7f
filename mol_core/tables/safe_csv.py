"""CSV in which users' text stays text."""

import pandas as pd

from mol_core.tables.cells.numbers import ANY_NUMBER

# What a spreadsheet would run: = or @ before anything, or a sign before what is not a number.
# A sign before letters alone, as in "-ve", can refer to nothing and is a common name of a class.
FORMULA = rf"(?s)\s*(?:[=@].|(?!(?:{ANY_NUMBER})\s*\Z)[+-](?![^\W\d_]*\s*\Z))"


def as_text(cells: pd.Series) -> pd.Series:
    """Put an apostrophe, the spreadsheets' own mark of text, before what looks like a formula."""
    if cells.dtype.kind not in "OU":
        return cells
    text = cells.astype("str")
    return text.mask(text.astype(object).str.match(FORMULA, na=False), "'" + text)


def to_csv(frame: pd.DataFrame) -> str:
    header = as_text(pd.Series(frame.columns.astype("str"))).tolist()
    cells = pd.concat([as_text(column) for _, column in frame.items()], axis=1)
    return str(cells.to_csv(index=False, header=header, lineterminator="\n"))
