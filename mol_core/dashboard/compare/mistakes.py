"""Confusion and calibration, for classifiers."""

import streamlit as st

from mol_core.analysis.compare.reliability import calibration, confusion
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.pinned_models import PinnedModels
from mol_core.dashboard.shell import literal
from mol_core.measures.definitions import MOST_CONFUSED
from mol_core.measures.subjects import everyone, populations
from mol_core.page import wording
from mol_core.plots.comparison import calibration_figure, confusion_figure

# Wider tables of counts get the whole row.
MOST_CLASSES_ABREAST = 2


def mistakes(pinned: PinnedModels) -> None:
    comparison, names = pinned.comparison, pinned.names
    held_out, predicted = comparison.record.held_out, comparison.record.problem.targets
    subjects = populations(held_out)
    if len(predicted) == 1:
        subjects = [everyone(held_out, predicted[0]), *subjects * (len(subjects) > 1)]
    with controls.toolbar():
        subject = subjects[controls.pick(pinned, "rows", "Rows", [it.title for it in subjects])]
    left, right = st.columns(2)
    with left.container(border=True, height="stretch", key="card-confusion"):
        literal.heading("What gets mistaken for what", 3)
        literal.caption(f"Counts of {len(subject.rows):,} labeled rows. The diagonal is right.")
        if len(comparison.classes) > MOST_CONFUSED:
            literal.notice(f"This is drawn for up to {MOST_CONFUSED} classes.")
        else:
            counts = confusion(comparison, subject)
            across = 2 if len(comparison.classes) <= MOST_CLASSES_ABREAST else 1
            for at, name in enumerate(names):
                if at % across == 0:
                    places = st.columns(across)
                with places[at % across]:
                    st.html(markup.named(at, name))
                    figure = confusion_figure(counts[..., at], comparison.classes, at)
                    controls.plot(figure, f"confusion-{at}", "True against predicted classes")
    with right.container(border=True, height="stretch", key="card-calibration"):
        literal.heading("Can a score be read as a probability?", 3)
        literal.caption("Only if its curve lies on the dotted line. Bars are 95% intervals.")
        positive_class = (
            1 if len(comparison.classes) == 2 else controls.pick_class(pinned, "calibrated")
        )
        curves = calibration(comparison, subject, positive_class)
        figure = calibration_figure(curves, names, comparison.classes[positive_class])
        controls.plot(figure, "calibration", "Scores against the true share of the class")
    score_notes(pinned)
    literal.caption(wording.measurement(pinned.page.study))


def score_notes(pinned: PinnedModels) -> None:
    notes: dict[str, list[str]] = {}
    for name, choice in zip(pinned.names, pinned.comparison.choices, strict=True):
        if note := choice.note:
            notes.setdefault(note, []).append(name)
    for note, names in notes.items():
        literal.notice(f"{', '.join(names)}: {note}")
