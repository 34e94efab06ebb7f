"""Step 2: what is traded off."""

from copy import deepcopy

import streamlit as st

from mol_core.analysis.preview import Plan, Preview
from mol_core.dashboard.new_study import answers
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.page.labels import LABELS, LOSSES
from mol_core.problem.limits import MAX_OBJECTIVES

KINDS = {
    answers.GROUPS: (
        "Groups of rows",
        "Accuracy for one hospital, region or kind of customer against the others.",
    ),
    answers.CLASSES: (LABELS["per_class"], "Missed cases against false alarms."),
    answers.BOTH: (
        "Kinds of mistake in each group",
        "Missed cases and false alarms, for women and for men.",
    ),
    answers.SIDES: (
        LABELS["per_side"],
        "For a number: waste against stock-outs, or early against late.",
    ),
    answers.TARGETS: (
        "Several targets",
        "One prediction has to match several columns, such as a safe speed and a fast one.",
    ),
    answers.ALONE: (
        "Just predict a column",
        "One model, held to your rules. For many classes, such as a ticket's topic.",
    ),
    answers.OWN: ("My own list", "For each objective, say which rows and which column count."),
}
SIDES = {"high": "Too high", "low": "Too low"}
LOSS_HELP = "How an error is scored. For another Tweedie power, type tweedie:1.2."
COLUMN = "Choose a column"


def trade_step(fields: Fields, preview: Preview) -> None:
    literal.heading("2. What is traded off?", 2)
    literal.caption(
        "One model cannot be best at everything. Each thing you care about is an objective."
    )
    trade_fields(fields, preview)


def trade_fields(fields: Fields, preview: Preview) -> None:
    kind = fields.kind("kind", KINDS, label="What is traded off", label_visibility="collapsed")
    if kind == answers.OWN:
        _own_list(fields, preview)
    else:
        _shorthand(fields, preview, kind)
    classes = preview.classes(answers.first_target(fields.values))
    if (classes and kind != answers.SIDES) or fields.values.get("positive") is not None:
        fields.side_by_side()[0].one(
            "positive",
            classes,
            placeholder="Automatic, where it is plain",
            help="The class that recall, precision and costs are about, such as fraud.",
        )


def _shorthand(fields: Fields, preview: Preview, kind: str) -> None:
    columns = list(preview.profiles)
    left, right = fields.side_by_side()
    if kind == answers.TARGETS:
        left.many("targets", columns, label="Columns to predict", placeholder="Two or more")
        fields.flag("per_class")
        fields.flag("per_side")
    else:
        left.one("target", columns, placeholder=COLUMN)
    if kind not in answers.UNGROUPED:
        right.many(
            "per",
            preview.groupings(),
            placeholder="Optional" if kind in (answers.TARGETS, answers.SIDES) else COLUMN,
            help=f"Listed are the columns with 2 to {MAX_OBJECTIVES} different values. With "
            "several, each combination is a group.",
        )


def carry_over(held: answers.Answers, plan: Plan) -> None:
    """An own list that was never touched starts from the objectives that were last shown."""
    if held.get("kind") != answers.OWN and held.get("objectives", []) == held.get("carried", []):
        held["objectives"] = answers.own_entries(each.objective for each in plan.objectives)
        held["carried"] = deepcopy(held["objectives"])


def _own_list(fields: Fields, preview: Preview) -> None:
    entries = fields.values.setdefault("objectives", [])

    def add() -> None:
        named = {"name": f"Objective {len(entries) + 1}", "target": fields.values.get("target")}
        entries.append(answers.new_entry() | named)

    def remove(entry: answers.Answers) -> None:
        entries[:] = [other for other in entries if other is not entry]

    for entry in entries:
        with st.container(border=True, key=f"objective-{entry['id']}"):
            _objective(Fields(entry, f"{fields.prefix}-{entry['id']}"), preview)
            st.button(
                "Remove this objective",
                key=f"remove-{entry['id']}",
                on_click=remove,
                args=(entry,),
                type="tertiary",
            )
    st.button("Add an objective", on_click=add, disabled=len(entries) >= MAX_OBJECTIVES)


def _objective(fields: Fields, preview: Preview) -> None:
    columns = list(preview.profiles)
    left, right = fields.side_by_side()
    left.text("name", label="Name")
    chosen = left.many("columns", columns, label="Only rows with", placeholder="All rows")
    target = right.one("target", columns, placeholder=COLUMN)
    classes = preview.classes(target)
    only = right.one("of_class", classes, label="Only the class", placeholder="Any")
    if only is None:
        right.one("side", SIDES, label="Only the side", placeholder="Both, under the loss")
    for column in chosen:
        fields.within("rows").many(
            column,
            preview.values(column),
            label=f"{literal.code(column)} is one of",
            accept_new_options=True,
            placeholder="Choose or type values",
        )
    with st.expander("Loss, weights and costs", type="compact"):
        left, right = fields.side_by_side()
        loss_field(left, "As in the study")
        right.one("row_weights", columns, label="Weigh rows by", placeholder="All equal")
        if only is None:
            amounts(fields.within("class_costs"), classes, "Cost of a mistake on", "1")


def loss_field(fields: Fields, default: str) -> None:
    fields.one("loss", LOSSES, placeholder=default, accept_new_options=True, help=LOSS_HELP)


def amounts(fields: Fields, classes: tuple[object, ...], label: str, default: str) -> None:
    """A number for each class, and for any other name that already has one."""
    given = [name for name, amount in fields.values.items() if amount is not None]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in dict.fromkeys([*map(str, classes), *given]):
            fields.number(
                name,
                label=f"{label} {literal.code(name)}",
                min_value=0.0,
                format="%g",
                placeholder=default,
                width=220,
            )
