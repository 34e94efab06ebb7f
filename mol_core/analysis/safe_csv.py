"""CSV in which users' text stays text."""

import pandas as pd

# What a spreadsheet would run: = or @ first, or a sign before a call, a command or a sum. A
# number, a lone sign and a word such as "-ve" are harmless and stay as they are.
FORMULA = r"(?s)^(\s*(?:[=@].|[+-](?![\d.,]+[eE][+-]\d+$).*[(|!=+*]))"


def as_text(cells: pd.Series) -> pd.Series:
    """Put an apostrophe, the spreadsheets' own mark of text, before what looks like a formula."""
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("str")
    return text.mask(text.astype(object).str.match(FORMULA, na=False), "'" + text)


def to_csv(frame: pd.DataFrame) -> str:
    header = as_text(pd.Series(frame.columns.astype("str"))).tolist()
    cells = pd.concat([as_text(column) for _, column in frame.items()], axis=1)
    return str(cells.to_csv(index=False, header=header, lineterminator="\n"))
