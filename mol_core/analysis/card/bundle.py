"""A model with its paperwork, as a zip file."""

import io
import zipfile
from importlib.metadata import version

from mol_core.analysis.card.card import DETAILS, SCORES, model_card
from mol_core.analysis.card.details import details
from mol_core.analysis.card.rebuilding import RECIPE, recipe_text
from mol_core.analysis.scores import scores_table
from mol_core.deciding.assessment import Assessment
from mol_core.export.csv_reading import csv_keywords
from mol_core.export.formats import model_bytes
from mol_core.measures.groups import group_columns
from mol_core.measures.quantity import By
from mol_core.tables.safe_csv import to_csv

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "joblib")
LOADER = """\
import sys
from pathlib import Path

import joblib
import pandas as pd

model = joblib.load(Path(__file__).with_name({file!r}))
# Comma-separated UTF-8. Text is kept as written, so that 007 is not 7 and None is not missing.
text = dict.fromkeys({text!a}, str)
missing = {missing!a}
table = pd.read_csv(sys.argv[1], dtype=text, na_values=missing, keep_default_na=False)
print(*model.predict(table), sep="\\n")
"""


def bundle(chosen: Assessment, *, allow_rows: bool = False) -> bytes:
    shared, store, record = chosen.for_sharing(), chosen.evaluator.store, chosen.record
    # What is installed now, since the pipeline is built now.
    pins = {name: version(name) for name in (*LIBRARIES, *store.packages(chosen.candidate.model))}
    model, read = f"model-{chosen.id}.joblib", csv_keywords(record.encoder)
    columns = dict.fromkeys([*chosen.splits, *map(By, group_columns(record.problem))])
    files: dict[str, bytes | str] = {
        model: model_bytes(store, chosen.candidate, "joblib", allow_rows=allow_rows),
        "MODEL_CARD.md": model_card(shared),
        DETAILS: details(shared, pins),
        SCORES: to_csv(scores_table(shared, [by for by in columns if chosen.has_few_groups(by)])),
        "predict.py": LOADER.format(
            file=model, text=list(read["dtype"]), missing=read["na_values"]
        ),
        "requirements.txt": "".join(f"{package}=={pin}\n" for package, pin in pins.items()),
        RECIPE: recipe_text(record),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()
