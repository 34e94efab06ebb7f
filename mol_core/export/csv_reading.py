"""How `pandas.read_csv` should read a file for an exported pipeline."""

from typing import Any

from mol_core.learning.features.encoding import Encoder
from mol_core.tables.cells.periods import needs_text
from mol_core.tables.decisions import BLANK_TO_PANDAS


def csv_keywords(encoder: Encoder) -> dict[str, Any]:
    """Text is kept as written, so that 007 is not 7 and None is not missing."""
    columns, categories = [part.column for part in encoder.parts], encoder.categories
    text = [column.name for column in columns if column.kind == "text" or column.decimal]
    text += [column.name for column in columns if needs_text(column.date_format)]
    missing = [cell for cell in (*BLANK_TO_PANDAS, "?") if cell not in categories]
    return {"dtype": dict.fromkeys(text, str), "na_values": missing, "keep_default_na": False}
