"""Regular expressions for the raw cells of a category, since ONNX cannot strip or fold text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from mol_core.tables.cells.arrow_types import NO_BREAK_SPACE

# No later character has a letter case.
CASED = 0x20000
# RE2 runs out of memory on patterns of some 20,000 letters.
MOST_LETTERS = 4_000
SPACE = f"[ {NO_BREAK_SPACE}]"
AROUND = r"[\s\v\x1c-\x1f\x85\p{Z}]*"


def with_keys(keys: Sequence[str]) -> list[str]:
    """In RE2's syntax. A cell matches one of them if it has one of these keys."""
    longer = sorted((key for key in _small_letters() if len(key) > 1), key=len, reverse=True)
    pieces = re.compile("|".join([*longer, "."]), re.DOTALL)
    each = [f"{SPACE}*".join(map(_any_case, pieces.findall(key))) for key in keys]
    step = max(MOST_LETTERS // max(map(len, keys)), 1)
    return [_any_of(each[start : start + step]) for start in range(0, len(each), step)]


def spelled_as(cells: Iterable[str]) -> str:
    """For these very cells, with any spaces around them."""
    return _any_of("".join(SPACE if own == " " else _one_of(own) for own in cell) for cell in cells)


def _any_of(patterns: Iterable[str]) -> str:
    return f"{AROUND}(?:{'|'.join(patterns)}){AROUND}"


def _any_case(capitals: str) -> str:
    small = _small_letters().get(capitals, "")
    if len(capitals) == 1:
        return _one_of(capitals + small)
    return f"(?:{f'{SPACE}*'.join(map(_any_case, capitals))}|{_one_of(small)})"


def _one_of(characters: str) -> str:
    escaped = "".join(own if own.isalnum() else rf"\x{{{ord(own):x}}}" for own in characters)
    return escaped if len(characters) == 1 else f"[{escaped}]"


@cache
def _small_letters() -> dict[str, str]:
    """By what they are in capitals, which for ß is SS."""
    found: defaultdict[str, str] = defaultdict(str)
    for letter in map(chr, range(CASED)):
        if letter.upper() != letter:
            found[letter.upper()] += letter
    return dict(found)
