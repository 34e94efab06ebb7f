"""Confusion and calibration, for classifiers."""

import streamlit as st

from mol_core.analysis.compare.audit import everyone, targets
from mol_core.analysis.compare.reliability import calibration, confusion
from mol_core.analysis.explore.held_out_sums import MOST_CONFUSED
from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.pinned_models import Bench
from mol_core.dashboard.shell import literal, wording
from mol_core.measures.subjects import populations
from mol_core.plots.comparison import calibration_figure, confusion_figure

# Wider tables of counts get the whole row.
MOST_CLASSES_ABREAST = 2


def mistakes(bench: Bench) -> None:
    lineup, names = bench.lineup, bench.names
    subjects, predicted = populations(lineup.record), targets(lineup.record)
    if len(predicted) == 1:
        subjects = [everyone(lineup.record, predicted[0]), *subjects * (len(subjects) > 1)]
    with controls.toolbar():
        subject = subjects[controls.pick(bench, "rows", "Rows", [it.title for it in subjects])]
    left, right = st.columns(2)
    with left.container(border=True, height="stretch", key="card-confusion"):
        literal.heading("What gets mistaken for what", 3)
        literal.caption(f"Counts of {len(subject.rows):,} labeled rows. The diagonal is right.")
        if len(lineup.classes) > MOST_CONFUSED:
            literal.notice(f"This is drawn for up to {MOST_CONFUSED} classes.")
        else:
            counts = confusion(lineup, subject)
            across = 2 if len(lineup.classes) <= MOST_CLASSES_ABREAST else 1
            for at, name in enumerate(names):
                if at % across == 0:
                    places = st.columns(across)
                with places[at % across]:
                    st.html(markup.named(at, name))
                    figure = confusion_figure(counts[..., at], lineup.classes, at)
                    controls.plot(figure, f"confusion-{at}", "True against predicted classes")
    with right.container(border=True, height="stretch", key="card-calibration"):
        literal.heading("Can a score be read as a probability?", 3)
        literal.caption("Only if its curve lies on the dotted line. Bars are 95% intervals.")
        sought = 1 if len(lineup.classes) == 2 else controls.pick_class(bench, "calibrated")
        curves = calibration(lineup, subject, sought)
        figure = calibration_figure(curves, names, lineup.classes[sought])
        controls.plot(figure, "calibration", "Scores against the true share of the class")
    score_notes(bench)
    literal.caption(wording.measurement(bench.page.study))


def score_notes(bench: Bench) -> None:
    notes: dict[str, list[str]] = {}
    for name, choice in zip(bench.names, bench.lineup.choices, strict=True):
        if note := choice.note:
            notes.setdefault(note, []).append(name)
    for note, names in notes.items():
        literal.notice(f"{', '.join(names)}: {note}")
