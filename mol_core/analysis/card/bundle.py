"""A model with its paperwork, as a zip file."""

import io
import zipfile
from importlib.metadata import version

from mol_core.analysis.card.card import model_card
from mol_core.analysis.card.rebuilding import RECIPE, recipe_text
from mol_core.export.csv_reading import csv_keywords
from mol_core.export.formats import to_bytes
from mol_core.record.record import Record
from mol_core.study.choice import Choice, model_of
from mol_core.study.study import Study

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


def bundle(study: Study, choice: Choice, *, allow_rows: bool = False) -> bytes:
    store, model = model_of(choice)
    # What is installed now, since the pipeline is built now.
    pins = {package: version(package) for package in (*LIBRARIES, *store.packages(model))}
    record, name = store.record, f"model-{choice.id}.joblib"
    loader = _loader(record, name)
    files: dict[str, bytes | str] = {
        name: to_bytes(choice, "joblib", allow_rows=allow_rows),
        "MODEL_CARD.md": model_card(study, choice, loader, pins),
        "predict.py": loader,
        "requirements.txt": "".join(f"{package}=={pin}\n" for package, pin in pins.items()),
        RECIPE: recipe_text(record),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()


def _loader(record: Record, file: str) -> str:
    keywords = csv_keywords(record.encoder)
    return LOADER.format(file=file, text=list(keywords["dtype"]), missing=keywords["na_values"])
