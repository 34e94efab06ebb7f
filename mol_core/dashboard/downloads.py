"""The files that the Explore page offers."""

from mol_core import Choice, Study
from mol_core.dashboard.library import Entry
from mol_core.dashboard.literal import file_stem
from mol_core.dashboard.payload import Json
from mol_core.dashboard.report import html_report
from mol_core.study.formats import to_bytes

MENU = {
    "joblib": ("Model (.joblib)", "A plain scikit-learn pipeline that takes the raw table"),
    "csv": ("Front (.csv)", "Every model with its weights and risks"),
    "html": ("This page (.html)", "Working sliders for someone who has nothing installed"),
}


def menu(study: Study) -> list[Json]:
    return [{"key": key, "label": label, "hint": hint} for key, (label, hint) in MENU.items()]


def file(kind: str, study: Study, choice: Choice, entry: Entry) -> tuple[str, bytes]:
    """A file's name and content. A model's name carries its id."""
    stem = file_stem(entry.name)
    if kind == "csv":
        return f"{stem}-front.csv", study.front.to_csv(index=False).encode()
    if kind == "html":
        return f"{stem}.html", html_report(study, entry.title, choice.id).encode()
    return f"{stem}-{choice.id}.{kind}", to_bytes(choice, kind)
