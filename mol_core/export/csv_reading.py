"""How `pandas.read_csv` should read a file for an exported pipeline."""

from typing import Any

from mol_core.learning.features.encoding import Encoder, OneHot
from mol_core.tables.decisions import BLANK_TO_PANDAS


def csv_keywords(encoder: Encoder) -> dict[str, Any]:
    """Text is kept as written, so that 007 is not 7 and None is not missing."""
    parts = encoder.parts
    text = [part.column.name for part in parts if part.column.kind == "text" or part.column.decimal]
    categories = {each for part in parts if isinstance(part, OneHot) for each in part.categories}
    missing = [cell for cell in (*BLANK_TO_PANDAS, "?") if cell not in categories]
    return {"dtype": dict.fromkeys(text, str), "na_values": missing, "keep_default_na": False}
