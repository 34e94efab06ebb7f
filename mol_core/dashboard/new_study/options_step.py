"""Step 3: everything else that a recipe can say. An empty field means the default."""

from functools import partial
from itertools import islice, product

import streamlit as st

from mol_core.analysis.preview import Preview
from mol_core.dashboard.new_study.answers import CLASSES, OWN, TARGETS
from mol_core.dashboard.new_study.form import Form
from mol_core.dashboard.new_study.table_step import recipe_upload
from mol_core.dashboard.new_study.trade_step import amounts, loss_field
from mol_core.dashboard.shell import literal
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.labels import METHODS, MODELS, TEACHERS
from mol_core.problem.limits import MAX_OBJECTIVES


def options_step(form: Form, found: Preview) -> None:
    literal.heading("3. Fine-tune, if you like", 2)
    literal.caption("The defaults suit most tables.")
    with st.expander("The model"):
        _model(form.fields, found)
    with st.expander("Measuring"):
        _measuring(form.fields, found)
    with st.expander("Search and effort"):
        _search(form.fields)
    recipe_upload(form)


def _model(fields: Fields, found: Preview) -> None:
    left, right = st.columns(2)
    with left:
        model = fields.one("model", MODELS, placeholder=MODELS["auto"], help="What gets shipped.")
        loss_field(fields, "Chosen by the target")
        if model == "polynomial":
            fields.number("degree", step=1, placeholder="Automatic")
    with right:
        fields.one(
            "teacher",
            TEACHERS,
            placeholder=TEACHERS["auto"],
            help="Helper models that guess the unknown answers. They are not shipped.",
        )
        fields.one("method", METHODS, placeholder=METHODS["pseudo-label"])
    fields.many(
        "teacher_only",
        list(found.profiles),
        placeholder="Columns that only the teachers see",
        help="Such as a lab result or a larger model's score. Rows may lack it.",
    )
    fields.flag(
        "use_group",
        help="The model can then treat each group differently, which usually ends the trade-off.",
    )


def _measuring(fields: Fields, found: Preview) -> None:
    left, right = st.columns(2)
    with left:
        fields.one(
            "keep_together",
            list(found.profiles),
            placeholder="Rows are independent",
            help="Such as the patient: a model is then never measured on a patient it has seen.",
        )
        fields.one(
            "time",
            [
                name
                for name, it in found.profiles.items()
                if it.column.kind in ("date", "number") or it.column.unusable
            ],
            placeholder="Rows have no order",
            help="A date, or a number that grows with time. Later rows are foretold from earlier.",
        )
    with right:
        fields.many(
            "baseline",
            list(found.profiles),
            placeholder="None",
            help="Columns with the predictions of the model in use, to show beside the new ones.",
        )
    shares = fields.within("class_shares")
    classes = found.classes(_first_target(fields))
    if classes or any(shares.values.values()):
        literal.caption(
            "If the labeled rows were picked by class, give each class's true share, from 0 to 1."
        )
        groups = _groups(fields, found)
        if groups and fields.flag("shares_by_group", label="Each group picked its own"):
            classes = tuple(f"{group}/{name}" for group in groups for name in classes)
        amounts(shares, classes, "True share of", "As in the table")


def _groups(fields: Fields, found: Preview) -> list[str]:
    held = fields.values
    if held.get("kind") == OWN:
        return [
            it["name"] for it in held.get("objectives", []) if it.get("name") and it.get("rows")
        ]
    if held.get("kind") == CLASSES or not held.get("per"):
        return []
    combinations = product(*map(found.values, held["per"]))
    return ["/".join(map(str, it)) for it in islice(combinations, MAX_OBJECTIVES**2)]


def _first_target(fields: Fields) -> str | None:
    held = fields.values
    named = {
        OWN: [entry.get("target") for entry in held.get("objectives", [])],
        TARGETS: held.get("targets", []),
    }
    return next(iter(named.get(held.get("kind", ""), [held.get("target")])), None)


def _search(fields: Fields) -> None:
    left, right = st.columns(2)
    share = partial(fields.number, step=0.001, format="%g")
    with left:
        fields.number("max_models", step=100, placeholder="2000", help="Trade-offs to prepare.")
        least = "How little an objective may count. Lower it for a rare class."
        share("min_weight", placeholder="0.01", help=least)
        fields.number("jobs", step=1, placeholder="All")
    with right:
        close = "Stop once every trade-off is this close to its optimum, as a share of the range."
        share("tolerance", placeholder="Automatic", help=close)
        fields.number("seed", step=1, placeholder="0", help="The same seed gives the same study.")
