"""The files that the Explore page offers."""

from mol_core.analysis.frames import front_frame
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.literal import file_stem
from mol_core.deciding.assessment import Assessment
from mol_core.export.formats import FORMATS, obstacle
from mol_core.page.report import html_report
from mol_core.page.view import View
from mol_core.page.vocabulary import Json
from mol_core.record.joint_classes.store import ModelStore
from mol_core.study.choice import Choice, note_export, to_bytes
from mol_core.tables.safe_csv import to_csv

UNTRUSTED = (
    "The dashboard never runs a study's own estimators. If you trust this one, use paretoscope "
    "export with --trust."
)
HOLDS_ROWS = (
    "It would hold training rows. Learn this older study again on New study, or use paretoscope "
    "export with --allow-rows."
)
MODEL_FILES = (*FORMATS, "zip")
# The first is what "Download model" gives.
MENU = {
    "joblib": ("Model (.joblib)", "A plain scikit-learn pipeline that takes the raw table"),
    "skops": ("Model (.skops)", "The same pipeline, in a file that can be inspected first"),
    "onnx": ("Model (.onnx)", "For serving without Python"),
    "zip": ("Bundle (.zip)", "The model, its model card, pinned requirements and loading code"),
    "csv": ("Front (.csv)", "Every model with its weights and risks"),
    "html": ("This page (.html)", "Working sliders for someone who has nothing installed"),
}


def menu(store: ModelStore) -> list[Json]:
    refusals = {suffix: obstacle(store, suffix, allow_rows=True) for suffix in FORMATS}
    if store.needs_trust:
        refusals = dict.fromkeys(MODEL_FILES, UNTRUSTED) | {"onnx": refusals["onnx"]}
    elif store.rows_held:
        refusals = dict.fromkeys(MODEL_FILES, HOLDS_ROWS)
    return [
        {"key": key, "label": label, "hint": hint, "refusal": refusals.get(key)}
        | {"model": key in MODEL_FILES}
        for key, (label, hint) in MENU.items()
    ]


def file(kind: str, page: Frame, view: View, chosen: Assessment) -> tuple[str, bytes]:
    """A file's name and content. A model's name carries its id."""
    stem = file_stem(page.entry.name)
    if kind == "csv":
        return f"{stem}-front.csv", to_csv(front_frame(chosen.evaluator)).encode()
    if kind == "html":
        return f"{stem}.html", html_report(chosen.evaluator, page.about, view).encode()
    content = to_bytes(Choice(chosen), kind)
    note_export(Choice(chosen))
    page.library.store(page.entry, page.study)
    return f"{stem}-{chosen.id}.{kind}", content
