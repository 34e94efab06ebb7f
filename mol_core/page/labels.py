"""The forms' word for each key of a recipe, and messages that use these words for options."""

from mol_core.errors import Option, as_flag, spelled

LABELS = {
    "target": "Column to predict",
    "per": "Column with the groups",
    "per_class": "One objective per class",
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
CHOICES = {"model": MODELS, "teacher": TEACHERS, "method": METHODS}


def as_label(option: Option) -> str:
    """Such as “Decimal mark: comma”. An option that no form has is the command line's."""
    if option.key not in LABELS:
        return as_flag(option)
    value = ",".join(option.value) if isinstance(option.value, list) else option.value
    if option.key in CHOICES:
        value = CHOICES[option.key].get(value, value)
        value = value and value.partition(":")[0]
    return (
        f"“{LABELS[option.key]}”" if value in (None, True) else f"“{LABELS[option.key]}: {value}”"
    )


def in_form_words(message: object) -> str:
    return spelled(message, as_label)
