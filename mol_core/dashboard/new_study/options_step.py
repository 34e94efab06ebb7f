"""Step 3: everything else that a recipe can say. An empty field means the default."""

from itertools import islice, product

import streamlit as st

from mol_core.analysis.preview import Plan, Preview
from mol_core.dashboard.new_study.answers import (
    ORDERS,
    OWN,
    UNGROUPED,
    Answers,
    first_target,
    shares_key,
)
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.table_step import recipe_upload
from mol_core.dashboard.new_study.trade_step import amounts, loss_field
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.errors import GRAVE, InputError, Option, parts_of, severity_of
from mol_core.page.labels import METHODS, MODELS, TEACHERS
from mol_core.problem.directions import SIGNS
from mol_core.problem.limits import MAX_OBJECTIVES
from mol_core.problem.recipe import word_for_none

# Each section's title, and the keys of its fields.
SECTIONS = {
    "The model": {
        "model",
        "loss",
        "degree",
        "teacher",
        "method",
        "teacher_only",
        "use_group",
        "build_on",
        *SIGNS,
    },
    "Measuring": {"keep_together", "baseline", "class_shares"},
    "Search and effort": {"max_models", "min_weight", "jobs", "tolerance", "seed"},
}


def options_step(form: Form, preview: Preview) -> None:
    literal.heading("3. Fine-tune, if you like", 2)
    literal.caption("The defaults suit most tables.")
    said: list[object] = [form.plan] if isinstance(form.plan, InputError) else []
    if isinstance(form.plan, Plan):
        said += [notice for notice in form.plan.notices if severity_of(notice) == GRAVE]
    blamed = {part.key for each in said for part in parts_of(each) if isinstance(part, Option)}
    # A section opens for an error or a warning that names its field, and then stays open.
    opened = st.session_state.setdefault(f"opened-{form.draft.token}", set())
    opened |= {title for title, keys in SECTIONS.items() if keys & blamed}
    option_sections(form.fields, preview, opened)
    recipe_upload(form)


def option_sections(fields: Fields, preview: Preview, opened: set[str]) -> None:
    for title, show in zip(SECTIONS, (_model, _measuring, _search), strict=True):
        with st.expander(title, expanded=title in opened):
            show(fields, preview)


def _model(fields: Fields, preview: Preview) -> None:
    left, right = fields.side_by_side()
    model = left.one("model", MODELS, placeholder=MODELS["auto"], help="What gets shipped.")
    loss_field(left, "Chosen by the target")
    if model == "polynomial":
        left.number("degree", step=1, placeholder="Automatic")
    right.one(
        "teacher",
        TEACHERS,
        placeholder=TEACHERS["auto"],
        help="Helper models that guess the unknown answers. They are not shipped.",
    )
    right.one("method", METHODS, placeholder=METHODS["auto"])
    for side, key in zip(fields.side_by_side(), SIGNS, strict=True):
        _directions(side, preview, key)
    fields.one(
        "build_on",
        list(preview.profiles),
        placeholder="None",
        help="A column with the answers of the model in use. The new ones only correct it.",
    )
    fields.many(
        "teacher_only",
        list(preview.profiles),
        placeholder="Columns that only the teachers see",
        help="Such as a lab result or a larger model's score. Rows may lack it.",
    )
    fields.flag(
        "use_group",
        help="The model can then treat each group differently, which usually ends the trade-off.",
    )


def _directions(fields: Fields, preview: Preview, key: str) -> None:
    about = "The prediction, or the chance of the class sought, never goes the other way."
    for name in fields.many(key, list(preview.profiles), placeholder="No column", help=about):
        if (profile := preview.profiles.get(name)) and profile.column.categorical:
            fields.within(ORDERS).many(
                name,
                profile.values,
                label=f"Order of {literal.code(name)}",
                placeholder="Choose them all, from the lowest up",
            )


def _measuring(fields: Fields, preview: Preview) -> None:
    left, right = fields.side_by_side()
    left.one(
        "keep_together",
        {word_for_none(preview.profiles): "None: rows are independent"}
        | {name: name for name in preview.profiles},
        placeholder="Automatic",
        help="Such as the patient: a model is then never measured on a patient it has seen.",
    )
    right.many(
        "baseline",
        list(preview.profiles),
        placeholder="None",
        help="Columns with the predictions of the model in use, to show beside the new ones.",
    )
    classes = preview.classes(first_target(fields.values))
    shares = fields.within(shares_key(fields.values))
    if classes or any(shares.values.values()):
        literal.caption(
            "If the labeled rows were picked by class, give each class's true share, from 0 to 1."
        )
        groups = _groups(fields.values, preview)
        if groups and fields.flag("shares_by_group", label="Each group picked its own"):
            classes = tuple(f"{group}/{name}" for group in groups for name in classes)
        amounts(shares, classes, "True share of", "As in the table")


def _groups(answers: Answers, preview: Preview) -> list[str]:
    if answers.get("kind") == OWN:
        entries = answers.get("objectives", [])
        return [entry["name"] for entry in entries if entry.get("name") and entry.get("rows")]
    if answers.get("kind") in UNGROUPED or not answers.get("per"):
        return []
    groups = product(*map(preview.values, answers["per"]))
    return ["/".join(map(str, group)) for group in islice(groups, MAX_OBJECTIVES**2)]


def _search(fields: Fields, _: Preview) -> None:
    left, right = fields.side_by_side()
    left.number("max_models", step=100, placeholder="2000", help="Trade-offs to prepare.")
    least = "How little an objective may count. Lower it for a rare class."
    left.number("min_weight", step=0.001, format="%g", placeholder="0.01", help=least)
    left.number("jobs", step=1, placeholder="All")
    close = "Stop once every trade-off is this close to its optimum, as a share of the range."
    right.number("tolerance", step=0.001, format="%g", placeholder="Automatic", help=close)
    right.number("seed", step=1, placeholder="0", help="The same seed gives the same study.")
