"""Naming columns, and finding the column that a user means."""

import unicodedata
from collections.abc import Iterable, Sequence

from mol_core.errors import InputError, listed

UNNAMED = "Unnamed: "


def fold(name: str) -> str:
    """What remains of a name without its letter case and spare spaces."""
    return unicodedata.normalize("NFKC", " ".join(str(name).split())).casefold()


def unique_names(written: Sequence[str]) -> tuple[str, ...]:
    """Name blank and repeated headers as `pandas.read_csv` does."""
    taken = set(written)
    names: dict[str, None] = {}
    for position, cell in enumerate(written):
        name = stem = cell if cell.strip() else f"{UNNAMED}{position}"
        copy = 0
        while name in names or (copy and name in taken):
            copy += 1
            name = f"{stem}.{copy}"
        names[name] = None
    return tuple(names)


def find(name: str, names: Sequence[str]) -> str | None:
    """The column that `name` means, if any. An exact spelling wins."""
    if name in names:
        return name
    folded = fold(name)
    close = [other for other in names if fold(other) == folded]
    if len(close) > 1:
        raise InputError(f"{name!r} could mean the columns {listed(close)}. Spell it exactly.")
    return close[0] if close else None


def resolve(name: str, names: Sequence[str]) -> str:
    found = find(name, names)
    if found is None:
        raise unknown_columns([name], names)
    return found


def unknown_columns(unknown: Iterable[str], names: Sequence[str]) -> InputError:
    return InputError(f"The table has no column {listed(unknown)}. It has {listed(names)}.")
