"""The forms' word for each key of a recipe, and messages that use these words for options."""

import re

from mol_core.errors import Option, as_flag, parts_of, spelled

LABELS = {
    "target": "Column to predict",
    "per": "Column with the groups",
    "per_class": "Kinds of mistake",
    "positive": "Class sought",
    "per_side": "Too high against too low",
    "unlabeled": "Unlabeled rows",
    "test": "Test table",
    "ignore": "Leave out",
    "free_text": "Read as free text",
    "sentence_model": "Use the sentence model",
    "teacher_only": "Hidden from the model",
    "use_group": "Let the model see the group",
    "loss": "Loss",
    "model": "Kind of model",
    "increasing": "Only rises with",
    "decreasing": "Only falls with",
    "build_on": "Build on the predictions in",
    "degree": "Polynomial degree",
    "teacher": "Teachers",
    "method": "Method",
    "seed": "Seed",
    "jobs": "Cores",
    "min_weight": "Smallest weight",
    "max_models": "Most models",
    "tolerance": "Tolerance",
    "keep_together": "Keep rows together by",
    "time": "Measure forward in time by",
    "baseline": "Current predictions",
    "class_shares": "True share",
    "missing": "Also counts as empty",
    "decimal": "Decimal mark",
    "dates": "Date order",
    "text": "Read as categories",
    "header": "Column names",
    "sheet": "Sheet",
    "unlabeled_sheet": "Sheet of the unlabeled rows",
    "test_sheet": "Sheet of the test table",
    "missing_target": "Label that means unlabeled",
    "encoding": "Encoding",
    "key": "Key",
    "rows": "Rows",
    "confidence": "Confidence",
    "review_label": "Word for review",
}
MODELS = {
    "auto": "Automatic",
    "linear": "Linear: simple and quick",
    "additive": "Additive: one curve per column",
    "polynomial": "Polynomial",
    "smooth": "Smooth curves",
    "trees": "Boosted trees",
}
TEACHERS = {"auto": "A blend of several models", "linear": "Linear: quick"}
METHODS = {
    "auto": "Whichever measures better",
    "pseudo-label": "Use unlabeled rows too",
    "supervised": "Labeled rows only",
}
LOSSES = {
    "square": "Squared error, for numbers",
    "log": "Log loss, for classes",
    "poisson": "Poisson, for counts",
    "gamma": "Gamma, for positive amounts",
    "tweedie:1.5": "Tweedie, for amounts with zeros",
}
DECIMALS = {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}
DATES = {"day-first": "Day first: 31/01/2024", "month-first": "Month first: 01/31/2024"}
CHOICES = {"model": MODELS, "teacher": TEACHERS, "method": METHODS, "loss": LOSSES}
CHOICES |= {"decimal": DECIMALS, "dates": DATES}
CHANGE_TAB = "Change the answers"
#: The keys that Explore has a field for, and those that need the study's files again.
OF_A_DECISION = {"confidence", "positive", "review_label"}
OF_FILES = {"missing", "decimal", "dates", "text", "header", "sheet", "encoding", "missing_target"}
OF_FILES |= {"unlabeled", "test", "unlabeled_sheet", "test_sheet"}


def as_label(option: Option) -> str:
    """Such as “Decimal mark: Comma”. An option that no form has is the command line's."""
    if option.key not in LABELS:
        return as_flag(option)
    if option.key == "sentence_model" and option.value:
        # The form has only a tick box, for the model that the server offers.
        return f"`paretoscope serve {as_flag(option)}`"
    value = ",".join(option.value) if isinstance(option.value, list) else option.value
    if value in CHOICES.get(option.key, {}):
        value = re.split("[:,]", CHOICES[option.key][value])[0]
    label = LABELS[option.key]
    return f"“{label}”" if value is None or value is True else f"“{label}: {value}”"


def in_form_words(message: object) -> str:
    return spelled(message, as_label)


def with_directions(message: object) -> str:
    """For a page about a study that is learned already. It says where the fields are."""
    keys = {part.key for part in parts_of(message) if isinstance(part, Option)}
    keys, said = keys & LABELS.keys() - OF_A_DECISION, in_form_words(message)
    if keys & OF_FILES:
        return f"{said} For that, upload the table again on New study."
    return f"{said} See “{CHANGE_TAB}” on More data." if keys else said
