"""A model with its paperwork, as a zip file."""

import tomllib
from importlib.metadata import version

from mol_core.analysis.card.card import DETAILS, SCORES, model_card
from mol_core.analysis.card.details import details, versions
from mol_core.analysis.card.rebuilding import RECIPE, recipe_text
from mol_core.analysis.card.scorecard import SCORECARD, reasons_script, scorecard
from mol_core.analysis.scores import scores_table
from mol_core.analysis.shipping.findings import Findings, Paperwork, Shipped
from mol_core.analysis.shipping.package import PACKAGE, package, zipped
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.checking.profile import Profiler
from mol_core.deciding.disclosure import ForSharing
from mol_core.errors import InputError
from mol_core.export.csv_reading import csv_keywords
from mol_core.export.formats import model_bytes
from mol_core.measures.groups import group_columns
from mol_core.measures.quantity import By
from mol_core.record.row_free import without_rows
from mol_core.tables.safe_csv import to_csv

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "joblib")
PREDICT = """\
import sys
from pathlib import Path

import joblib
import pandas as pd

{loading}
print(*model.predict(table), sep="\\n")
"""
LOADING = """\
model = joblib.load(Path(__file__).with_name({file!r}))
# Comma-separated UTF-8. Text is kept as written, so that 007 is not 7 and None is not missing.
text = dict.fromkeys({text!a}, str)
missing = {missing!a}
table = pd.read_csv(sys.argv[1], dtype=text, na_values=missing, keep_default_na=False)\
"""


def paperwork_of(chosen: Assessment, profiler: Profiler) -> Paperwork:
    """All that needs the study's rows. It never needs trust."""
    shared, record = chosen.for_sharing(), chosen.record
    columns = dict.fromkeys([*chosen.splits, *map(By, group_columns(record.problem))])
    texts = {
        "MODEL_CARD.md": model_card(shared),
        DETAILS: details(shared),
        SCORES: to_csv(scores_table(shared, [by for by in columns if chosen.has_few_groups(by)])),
        RECIPE: recipe_text(record),
    }
    if (points := scorecard(shared)) is not None:
        texts[SCORECARD] = to_csv(points)
    outline = record.outline.naming(ForSharing(record, chosen.named).texts)
    return Paperwork(Findings.of(shared, profiler), outline.rounded(record.problem), texts)


def bundle(chosen: Assessment, *, allow_rows: bool = False) -> bytes:
    store, record, index = chosen.evaluator.store, chosen.record, chosen.candidate.model
    pipeline = model_bytes(chosen.evaluator, chosen.candidate, "joblib", allow_rows=allow_rows)
    if not isinstance(chosen, Shipped):
        profiler = Profiler(chosen.evaluator)
        papers, profile = paperwork_of(chosen, profiler), profiler.profile
    elif chosen.paperwork and chosen.profile:
        papers, profile = chosen.paperwork, chosen.profile
    else:
        raise InputError(
            "This model is kept without its study's rows, and without a card for this decision. "
            "Export it as .joblib, .skops or .onnx."
        )
    # What is installed now, since the pipeline is built now.
    pins = {name: version(name) for name in (*LIBRARIES, *store.packages(index))}
    model, read = f"model-{chosen.id}.joblib", csv_keywords(record.encoder)
    loading = LOADING.format(file=model, text=list(read["dtype"]), missing=read["na_values"])
    # The recipe that is shared has no paths.
    recipe, calibrations = tomllib.loads(papers.texts[RECIPE]), chosen.evaluator.solver.calibrations
    archive = without_rows(store, [index], calibrations, papers.outline, recipe)
    return zipped(
        {
            model: pipeline,
            **papers.texts,
            DETAILS: papers.texts[DETAILS] + versions(record, pins),
            "predict.py": PREDICT.format(loading=loading),
            "reasons.py": reasons_script(chosen, loading),
            "requirements.txt": "".join(f"{name}=={pin}\n" for name, pin in pins.items()),
            PACKAGE: package(archive, profile, [(papers.findings, None)]),
        }
    )
