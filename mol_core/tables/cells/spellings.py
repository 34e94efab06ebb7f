"""Cells that differ only in letter case or spaces: one category, unless they are codes.

In a column marked `any_case`, cells with one key are one category. Its name is its commonest
spelling, which no single chunk knows. So chunks keep their spellings, and whoever joins them calls
`one_spelling`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.tables.cells.arrow_types import as_written
from mol_core.tables.columns import Column

# A code that a person could mean in two cases has at most so many characters, as in b, A1 and Aa.
SHORT = 2
# A spelling is no slip if it has so many cells, and this share of the commonest spelling's.
COMMON_CELLS, COMMON_SHARE = 5, 0.25
# Short, and yet words: a column of nothing else holds no codes.
ANSWERS = ({"M", "F", "U", "X"}, {"Y", "N", "U"}, {"T", "F"})


def key_of(cell: str) -> str:
    """In capitals, which unlike small letters make one of ß and ss, and of both Greek sigmas."""
    return cell.upper().replace(" ", "")


def _keys(cells: pa.Array) -> pa.Array:
    if pc.string_is_ascii(cells).false_count:
        return pa.array(map(key_of, cells.to_pylist()), cells.type)
    return pc.replace_substring(pc.ascii_upper(cells), " ", "")


def keyed(cells: pd.Series, column: Column) -> pd.Series:
    """Equal wherever the cells are one category."""
    if not column.any_case:
        return cells
    coded = as_written(cells).dictionary_encode()
    return _like(cells, _keys(coded.dictionary).take(coded.indices))


def variants(cells: pa.Array) -> list[Counter[str]]:
    """The spellings of each key that has several, in the order of the alphabet."""
    counts = pc.value_counts(cells.drop_null())
    keys = _keys(counts.field("values"))
    uses = pc.value_counts(keys)
    shared = pc.is_in(keys, uses.field("values").filter(pc.greater(uses.field("counts"), 1)))
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in sorted(tuple(each.values()) for each in counts.filter(shared).to_pylist()):
        found[key_of(cell)][cell] = count
    return list(found.values())


def are_codes(cells: pa.Array) -> bool:
    """Whether letter case tells the column's cells apart. Each cell of a rarer spelling votes."""
    votes = sum(
        (each.total() - max(each.values())) * (1 if _look_like_codes(each) else -1)
        for each in variants(cells)
    )
    return votes > 0 and not any({*_keys(pc.unique(cells)).to_pylist()} <= own for own in ANSWERS)


def _look_like_codes(spellings: Counter[str]) -> bool:
    """As do a and A or Aa and AA if both are common, and x7Kq and x7kQ. Not so ny and NY."""
    bare: Counter[str] = Counter()
    for cell, count in spellings.items():
        bare[cell.replace(" ", "")] += count
    enough = max(COMMON_CELLS, COMMON_SHARE * max(bare.values()))
    common, key = [cell for cell in bare if bare[cell] >= enough], key_of(next(iter(bare)))
    if len(key) <= SHORT:
        plain = all(cell.islower() or cell.isupper() for cell in common)
        return len(common) > 1 and (sum(map(str.isalpha, key)) == 1 or not plain)
    # No habit of typing gives these.
    odd = {
        cell.replace(" ", "")
        for cell in spellings
        if cell not in (cell.lower(), cell.upper(), cell.title(), cell.capitalize())
    }
    return len(odd if any(map(str.isdigit, key)) else odd & {*common}) > 1


def one_spelling(
    frame: pd.DataFrame, columns: Iterable[Column], known: Mapping[str, pd.Series] | None = None
) -> pd.DataFrame:
    """Each category under its commonest spelling in the `known` cells, or else in the frame."""
    frame = frame.copy(deep=False)
    for name in (column.name for column in columns if column.any_case):
        cells = as_written(frame[name])
        first = as_written(known[name]) if known is not None and name in known else cells[:0]
        if found := variants(pa.concat_arrays([first, cells])):
            before, names = Counter(first.to_pylist()), dict[str, str]()
            for spellings in found:
                ranks = {cell: (before[cell], count) for cell, count in spellings.items()}
                names |= dict.fromkeys(spellings, max(ranks, key=ranks.__getitem__))
            old, new = (pa.array(list(each), cells.type) for each in (names, names.values()))
            frame[name] = _like(frame[name], pc.coalesce(new.take(pc.index_in(cells, old)), cells))
    return frame


def _like(cells: pd.Series, values: pa.Array) -> pd.Series:
    return pd.Series(pd.array(values, dtype=cells.dtype), cells.index)
