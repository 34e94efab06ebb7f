"""Numbers as people write them: decimal commas, thousands separators, currency and percent."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from mol_core.tables.cells.arrow_types import matches
from mol_core.tables.columns import Decimal

MINUS = "\N{MINUS SIGN}"
SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"
CURRENCIES = "$€£¥₹"
# How Excel's Accounting format writes 0.
NO_MONEY = rf"[{CURRENCIES}][{SPACES}]*-|-[{SPACES}]*[{CURRENCIES}]"
# Enough to settle nearly every column without a pass over it.
FIRST_CELLS = 20
MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def _pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{SPACES}{APOSTROPHES}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:(?:\d+|{grouped}|{in_lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    sign, gap = f"[+{MINUS}-]?", f"[{SPACES}]*"
    amount = rf"{sign}(?:[{CURRENCIES}]{gap}{sign})?{digits}(?:{gap}[{CURRENCIES}%])?"
    owed = rf"\({amount}\)|[{CURRENCIES}]{gap}\({digits}\)|\({digits}\){gap}[{CURRENCIES}]"
    return rf"{amount}|{owed}|{digits}-|{NO_MONEY}|[+-]?(?i:inf|infinity)"


PATTERNS = {decimal: _pattern(*marks) for decimal, marks in MARKS.items()}
ANY_NUMBER = "|".join(PATTERNS.values())
_PATTERNS = {decimal: re.compile(pattern, re.ASCII) for decimal, pattern in PATTERNS.items()}
_ANY_NUMBER = re.compile(ANY_NUMBER, re.ASCII)
# Reads as a decimal under one mark, and as a thousand times more under the other.
TWO_WAY = r"\D*[1-9]\d{0,2}[.,]\d{3}\D*"


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def bare_numbers(text: pa.Array) -> pa.Array | None:
    """The numbers, if every cell is written as a program would write it."""
    try:
        # A cast fails slowly, so try a few cells first.
        text[:FIRST_CELLS].cast(pa.float64())
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def read_numbers(text: pa.Array, decimal: Decimal) -> pa.Array:
    """float64, with null for a cell that is no number under this decimal mark."""
    mark, thousands = MARKS[decimal]
    if decimal == "point":
        numbers = bare_numbers(text)
    elif pc.match_substring(text, thousands).true_count:
        numbers = None
    else:
        numbers = bare_numbers(pc.replace_substring(text, mark, "."))
    if numbers is not None:
        return numbers

    text = pc.if_else(matches(text, PATTERNS[decimal]), text, pa.scalar(None, text.type))
    text = pc.replace_substring_regex(text, f"^(?:{NO_MONEY})$", "0")
    digits = pc.replace_substring_regex(
        text, f"^[^0-9iI{mark}]+|[{thousands}{SPACES}{APOSTROPHES}{CURRENCIES}%)]|-$", ""
    )
    numbers = pc.replace_substring(digits, mark, ".").cast(pa.float64())
    negative = pc.match_substring_regex(text, rf"^\D*[({MINUS}-]|-$")
    numbers = pc.if_else(negative, pc.negate(numbers), numbers)
    return pc.if_else(pc.match_substring(text, "%"), pc.divide(numbers, 100.0), numbers)


def proven_marks(text: pa.Array) -> set[Decimal]:
    """The decimal marks that the first telling cells need.

    "1,5" needs the comma, while "1,500" and "15" need none.
    """
    marked = text.filter(pc.or_(pc.match_substring(text, "."), pc.match_substring(text, ",")))
    # Arrow compiles a pattern on every call, which a wide table cannot afford.
    proven: set[Decimal] = set()
    for cell in marked[:FIRST_CELLS].to_pylist():
        fits = [decimal for decimal, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
        proven.update(fits if len(fits) == 1 else ())
    if proven or len(marked) <= FIRST_CELLS:
        return proven
    point, comma = matches(marked, PATTERNS["point"]), matches(marked, PATTERNS["comma"])
    needed: dict[Decimal, pa.Array] = {
        "point": pc.and_not(point, comma),
        "comma": pc.and_not(comma, point),
    }
    return {decimal for decimal, cells in needed.items() if cells.true_count}
