"""Recognizing columns from which a model can learn nothing but the row."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mol_core.tables.names import UNNAMED

ID = "looks like an id"
FREE_TEXT = "looks like free text"
VECTORS = "holds lists of numbers"
EMPTY = "is empty"
INDEX = "is the index"
IGNORED = "is ignored"

ID_WORDS = {"id", "uuid", "guid", "rowid", "rownames"}
# "Sample Number" is a counter. "Week number" and "number of rooms" are not.
COUNTER_WORDS = {
    *("row", "record", "sample", "case", "obs", "observation", "serial", "instant", "sl", "sr"),
    *("s", "index", "idx", "number", "num", "no", "nr", "#"),
}
# What tables commonly have several rows of. "Subject" can be math, so a name is only a hint.
UNIT_WORDS = {
    *("patient", "subject", "participant", "person", "individual", "respondent", "household"),
    *("customer", "client", "user", "account", "member", "employee", "student", "pupil"),
    *("device", "machine", "sensor", "unit", "vehicle", "animal", "speaker", "session"),
}
# With fewer rows, real categories are often all distinct too.
ENOUGH_ROWS = 20
SENTENCE_WORDS = 4
#: Scripts without spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"


def why_numbers_are_unusable(name: str, numbers: np.ndarray) -> str | None:
    """Values never suffice: a grid, a year or a measurement can be sorted and distinct as well."""
    words = words_of(name)
    named_id = names_an_id(words)
    if not (named_id or name.startswith(UNNAMED) or set(words) <= COUNTER_WORDS):
        return None
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 3 or (numbers % 1).any():
        return None
    distinct = len(np.unique(numbers)) / len(numbers)
    if named_id or name.startswith(UNNAMED):
        return ID if distinct >= (0.5 if len(numbers) >= ENOUGH_ROWS else 1) else None
    if words == ["s"]:
        return None
    steps = np.diff(numbers)
    # A counter may skip deleted rows, or start again in each group.
    return ID if (steps == 1).mean() >= 0.9 or (steps > 0).all() else None


def why_text_is_unusable(name: str, cells: pa.Array) -> str | None:
    """`cells` has no nulls."""
    distinct = pc.unique(cells)
    share = len(distinct) / len(cells)
    if len(cells) < ENOUGH_ROWS:
        return ID if share == 1 and len(cells) > 2 and names_an_id(words_of(name)) else None
    if share < 0.5:
        return None
    if not pc.match_substring_regex(distinct, r"^\[[-+.,\deE\s]+\]$").false_count:
        return VECTORS
    if _are_sentences(distinct):
        return FREE_TEXT
    return ID if share >= 0.9 or names_an_id(words_of(name)) else None


def names_a_unit(name: str, *, any_id: bool = True) -> bool:
    """As "patient" and "Customer no" do, but not "patient age". `any_id` admits "region_id"."""
    words = words_of(name)
    rest = set(words) - COUNTER_WORDS - ID_WORDS - {"name", "code", "key"}
    return (len(rest) == 1 and rest <= UNIT_WORDS) or (names_an_id(words) and (any_id or not rest))


def _are_sentences(distinct: pa.Array) -> bool:
    """Without spaces, a word is about two characters. Tibetan marks each syllable's end."""
    breaks = pc.count_substring_regex(distinct, f"[ \u0f0b]|[{UNSPACED}]{{2}}")
    return bool(pc.mean(breaks).as_py() + 1 >= SENTENCE_WORDS)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced.lower()) or [name]


def names_an_id(words: list[str]) -> bool:
    return words[0] in ID_WORDS or words[-1] in ID_WORDS
