"""Times such as 14:35, 2:35 PM or 1:02:33, which are read as hours."""

import numpy as np
import pandas as pd
import pyarrow as pa

from mol_core.tables.cells.arrow_types import matches

_MINUTES = r":[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_AM, _PM = (rf" ?[{letter}]\.?[Mm]\.?" for letter in ("Aa", "Pp"))
ANY_TIME = rf"\d{{1,3}}{_MINUTES}|(?:0?\d|1[0-2]){_MINUTES}(?:{_AM}|{_PM})"
HOUR = np.timedelta64(1, "h")
# One after the other, these spell a time for `pandas.to_timedelta`. Exports apply them too.
REWRITES = {
    "others": {rf"^(?!(?:{ANY_TIME})$)(.+)$": r"not a time: \1"},
    "twelve": {rf"^12(:.*(?:{_AM}|{_PM}))$": r"0\1"},
    "units": {r"^(\d+):(\d\d)(?::([\d.]+))?": r"\1h \2min 0\3s"},
    "half": {f"{_AM}$": "", f"{_PM}$": " 12h"},
}


def read_hours(text: pa.Array) -> pa.Array:
    """float64, with null for a cell that is no time."""
    encoded = text.dictionary_encode()
    cells = pd.Series(encoded.dictionary.to_pylist(), dtype=object)
    cells = cells.where(matches(encoded.dictionary, ANY_TIME).to_pylist())
    for patterns in REWRITES.values():
        cells = cells.replace(regex=patterns)
    hours = pd.to_timedelta(cells).to_numpy() / HOUR
    return pa.array(hours, from_pandas=True).take(encoded.indices)


def spell_hours(hours: float) -> str:
    minutes, seconds = divmod(round(hours * 3600, 6), 60)
    rest = f":{seconds:09.6f}".rstrip("0").rstrip(".") if seconds else ""
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}{rest}"
