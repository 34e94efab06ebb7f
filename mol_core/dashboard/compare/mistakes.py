"""Confusion and calibration, for classifiers."""

from dataclasses import replace

import streamlit as st

from mol_core.dashboard.compare import controls, markup
from mol_core.dashboard.compare.compared import Compared
from mol_core.dashboard.shell import literal
from mol_core.measures.per_objective import populations
from mol_core.measures.quantity import Quantity
from mol_core.measures.reliability import MOST_CONFUSED, calibration, confusion
from mol_core.page import wording
from mol_core.plots.comparison import calibration_figure, confusion_figure
from mol_core.record.joint_classes.calibration import score_note

# Wider tables of counts get the whole row.
MOST_CLASSES_ABREAST = 2


def mistakes(compared: Compared) -> None:
    comparison, names = compared.comparison, compared.names
    held_out, groups = comparison.evaluator.held_out, populations(comparison.record.problem)
    if len(comparison.record.problem.targets) == 1:
        everyone = replace(comparison.table(Quantity("accuracy")).groups[0], label="All rows")
        groups = [everyone, *groups] if len(groups) > 1 else [everyone]
    with controls.toolbar():
        group = groups[controls.pick(compared, "rows", "Rows", [each.label for each in groups])]
    left, right = st.columns(2)
    with left.container(border=True, height="stretch", key="card-confusion"):
        literal.heading("What gets mistaken for what", 3)
        literal.caption(
            f"Counts of {len(held_out.subject(group).rows):,} labeled rows. The diagonal is right."
        )
        if len(comparison.classes) > MOST_CONFUSED:
            literal.notice(f"This is drawn for up to {MOST_CONFUSED} classes.")
        else:
            (counts,) = confusion(held_out, [group], comparison.candidates)
            across = 2 if len(comparison.classes) <= MOST_CLASSES_ABREAST else 1
            for at, name in enumerate(names):
                if at % across == 0:
                    places = st.columns(across)
                with places[at % across]:
                    st.html(markup.named(at, name))
                    figure = confusion_figure(counts[..., at], comparison.classes, at)
                    controls.plot(figure, f"confusion-{at}", "True against predicted classes")
    with right.container(border=True, height="stretch", key="card-calibration"):
        literal.heading("Do the probabilities come true?", 3)
        literal.caption("They do if the curve lies on the dotted line. Bars are 95% intervals.")
        positive_class = compared.sought
        if positive_class is None or len(comparison.classes) > 2:
            positive_class = controls.pick_class(compared, "calibrated")
        curves = [
            calibration(held_out, group, model, positive_class) for model in comparison.models
        ]
        figure = calibration_figure(curves, names, comparison.classes[positive_class])
        controls.plot(figure, "calibration", "Scores against the true share of the class")
    score_notes(compared)
    literal.caption(wording.measurement(comparison.record))


def score_notes(compared: Compared) -> None:
    if note := score_note(compared.comparison.record):
        literal.notice(note)
