"""The forms' word for each key of a recipe, and messages that use these words for flags."""

import re

LABELS = {
    "target": "Column to predict",
    "per": "Column with the groups",
    "per_class": "One objective per class",
    "unlabeled": "Unlabeled rows",
    "test": "Test table",
    "ignore": "Leave out",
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
    "baseline": "Current predictions",
    "class_shares": "True share",
    "missing": "Also counts as empty",
    "decimal": "Decimal mark",
    "dates": "Date order",
    "text": "Read as categories",
    "header": "Column names",
    "sheet": "Sheet",
}

_WORDS = "point|comma|day-first|month-first|inf|a,b,c|polynomial|square|log|poisson"
_FLAG = re.compile(
    rf"""(?<!\S)--(?P<key>[a-z]+(?:-[a-z]+)?)"""
    rf"""(?: (?:point\|comma|COLUMN|(?P<value>'[^']*'|"[^"]*"|(?:{_WORDS})\b)))?"""
)


def in_form_words(message: object) -> str:
    """`--decimal comma` becomes “Decimal mark: comma”."""

    def reworded(flag: re.Match[str]) -> str:
        label = LABELS.get(flag["key"].replace("-", "_"))
        if label is None:
            return flag[0]
        return f"“{label}: {flag['value']}”" if flag["value"] else f"“{label}”"

    return _FLAG.sub(reworded, str(message))
