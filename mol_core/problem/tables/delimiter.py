"""Which character separates the cells of a text file."""

import tempfile
from pathlib import Path

SNIFFED_LINES = 200


def sniff_delimiter(text: str) -> str:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    lines = [line for line in text.splitlines()[:SNIFFED_LINES] if line.strip()]
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=dict(offline)) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines) + "\n", encoding="utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, null_padding = true)"
        try:
            return str(database.execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            return ","
