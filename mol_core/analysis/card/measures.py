"""The card's sections on the rules and the everyday measures."""

from collections.abc import Iterable

from mol_core.analysis.card.markdown import code, table
from mol_core.deciding.rules import Quantity, quantity_of
from mol_core.deciding.scores import Row, Scores
from mol_core.deciding.wording import guarantee, shown, span
from mol_core.measures.parts import group_columns, has_few_groups
from mol_core.problem.holding_out.cases import FEWEST_CASES

NUMBERS = ["Measured", "95% interval", "Cases"]


def sections(scores: Scores) -> dict[str, list[str]]:
    found = {"Rules": _rules(scores)} if scores.decision.rules or scores.decision.best else {}
    found["Measures"] = _measures(scores)
    if counts := _confusion(scores):
        found["Confusion counts"] = counts
    baselines = [(name.removeprefix("baseline_"), *rest) for name, *rest in scores.baselines()]
    return found | {
        "Baselines": [
            _table("Baseline", baselines),
            "A constant and a teacher are fitted to each objective's rows, so they know the group.",
        ]
    }


def _numbers(quantity: Quantity, value: float, low: float, high: float, cases: int) -> list[str]:
    return [shown(quantity, value), span(quantity, low, high), f"{cases:,}"]


def _table(heading: str, rows: Iterable[Row]) -> str:
    cells = [
        [code(measure), code(group), *_numbers(Quantity.parse(measure), *numbers)]
        for measure, group, *numbers in rows
    ]
    return table(["Measure", heading, *NUMBERS], cells)


def _rules(scores: Scores) -> list[str]:
    decision = scores.decision
    each = zip(decision.rules, scores.rules().itertuples(index=False), strict=True)
    rows = [
        [code(text), state, code(group), *_numbers(quantity_of(rule), *numbers)]
        for rule, (text, state, group, *numbers) in each
    ]
    text = [table(["Rule", "State", "Worst group", *NUMBERS], rows)] if rows else []
    if decision.best:
        basis = "as measured" if decision.confidence is None else "by estimate"
        best = scores.disclosure.quantity(decision.best)
        text.append(f"It was picked for the best {code(best)}, {basis}.")
    return text + guarantee(scores)


def _measures(scores: Scores) -> list[str]:
    cut = "" if scores.cutoff is None else f" at the cutoff of {scores.cutoff:g}"
    text = [f"Measured on held-out labels{cut}. Cases are the rows that a value rests on."]
    if scores.problem.classes:
        text[0] += " A selection rate needs no labels, and is of the whole pool."
    text.append(_table("Rows", scores.measures(None)))
    for column in _columns(scores):
        text += [f"By {code(column)}:", _table("Group", scores.measures(column))]
    if "(rare " in "".join(text):
        text.append(
            f"A group of fewer than {FEWEST_CASES} cases is numbered, so as to name nobody."
        )
    return [*text, "An interval does not allow for this model having been picked."]


def _columns(scores: Scores) -> list[str]:
    """Those of the rules, and those whose groups are the objectives."""
    columns = dict.fromkeys([*scores.columns, *group_columns(scores.problem)])
    return [name for name in columns if has_few_groups(scores.problem, name)]


def _confusion(scores: Scores) -> list[str]:
    classes = list(map(code, scores.problem.classes))
    groups = {code(name): counts for name, counts in scores.confusion(None).items()}
    for column in _columns(scores):
        each = scores.confusion(column).items()
        groups |= {code(f"{column}={name}"): counts for name, counts in each}
    rows = [
        [group, truth, *(f"{count:,}" for count in predicted)]
        for group, counts in groups.items()
        for truth, predicted in zip(classes, counts, strict=True)
    ]
    return [table(["Rows", "Really", *(f"Says {it}" for it in classes)], rows)] if rows else []
