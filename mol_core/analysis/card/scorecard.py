"""An additive model as a table of points, and how to get any model's reasons from its bundle."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mol_core.analysis.card.markdown import block, code
from mol_core.analysis.reasons.shares import BASE, Explainer, seeks_first
from mol_core.deciding.assessment import Assessment
from mol_core.errors import Option, as_flag
from mol_core.learning.features.encoding import DAY, Scaled
from mol_core.measures.policies import band_of
from mol_core.problem.support import UNBOUNDED
from mol_core.problem.values import cells_of

SCORECARD = "scorecard.csv"
EMPTY, OTHER, DECISION = "(empty)", "(any other, or empty)", "(decision)"
# A knot is written to this many decimals of its column's spread.
DECIMALS = 5
DIGITS = 8
REASONS = """\
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

{loading}
{score}
# Each row is reached from other rows of the table, a column at a time (Shapley values, sampled).
rng, columns, walks = np.random.default_rng(0), {columns!a}, 32
reasons = pd.DataFrame(0.0, table.index, [*columns, "(base)"])
for _ in range(walks):
    mixed = table.sample(frac=1, random_state=rng).set_axis(table.index)
    before = score(mixed)
    reasons["(base)"] += before / walks
    for name in rng.permutation(columns):
        mixed[name] = table[name]
        after = score(mixed)
        reasons[name] += (after - before) / walks
        before = after
reasons.to_csv(sys.stdout, index=False)
"""

#: A column, a value, its (C,) points, and what each further unit adds to them.
Line = tuple[str, Any, np.ndarray, np.ndarray | float]


def _explainer(chosen: Assessment) -> Explainer | None:
    """If a person can work the model out."""
    if chosen.record.summary.own_estimator or chosen.record.encoder.words:
        return None
    explainer = Explainer(chosen.evaluator, chosen.candidate.model, chosen.decision.positive)
    return explainer if explainer.additive else None


def scorecard(chosen: Assessment) -> pd.DataFrame | None:
    """`chosen` is for sharing."""
    if not (explainer := _explainer(chosen)):
        return None
    lines: list[Line] = [(BASE, "", explainer.base, np.nan)]
    for at, part in enumerate(explainer.encoder.parts):
        name = part.column.name
        if isinstance(part, Scaled):
            lines += _curve(explainer, at, part)
            continue
        named = [*(chosen.disclosure.cell(name, cell) for cell in part.categories), OTHER]
        points = _points(explainer, at, np.eye(part.width + 1, part.width))
        lines += [(name, cell, own, np.nan) for cell, own in zip(named, points, strict=True)]
    lines += ((DECISION, text, total, np.nan) for text, total in _decision(chosen, explainer))
    classes, shape = chosen.record.summary.classes, explainer.base.shape
    ends = [f".{name}" for name in classes] if shape[0] > 1 else [""]
    rows = [
        [
            name,
            cell,
            *(float(f"{x:.{DIGITS}g}") + 0 for x in np.r_[own, np.broadcast_to(rise, shape)]),
        ]
        for name, cell, own, rise in lines
    ]
    numbers = [f"{kind}{end}" for kind in ("points", "per_unit") for end in ends]
    return pd.DataFrame(rows, columns=["column", "value", *numbers])


def _points(explainer: Explainer, at: int, own: np.ndarray) -> np.ndarray:
    """(n, C) the shares of feature `at`, from its (n, width) encoded cells."""
    encoded = np.zeros((len(own), explainer.encoder.width))
    encoded[:, explainer.encoder.source == at] = own
    return np.asarray(explainer.factor * (explainer.curves(encoded)[:, at] - explainer.centers[at]))


def _curve(explainer: Explainer, at: int, part: Scaled) -> Iterator[Line]:
    """A number's own line, an empty cell, and then each wave of a date or a time."""
    column, ramps, names = part.column, explainer.store.feature_map().ramps, part.feature_names

    def knots(place: int, end: float) -> np.ndarray:
        if not ramps:
            return np.array([-end, end])
        own = ramps.columns == explainer.encoder.span(column.name).start + place
        return np.asarray(np.r_[-end, end, ramps.lows[own], ramps.highs[own]])

    def points(place: int, values: np.ndarray) -> np.ndarray:
        return _points(explainer, at, np.outer(values, np.eye(part.width)[place]))

    values = np.array([0.0, 1.0] if column.kind == "boolean" else [part.fill])
    if part.scale and column.kind != "boolean":
        decimals = 0 if column.kind == "date" else DECIMALS + int(np.log10(part.scale))
        values = np.unique(((knots(0, part.clip) - part.shift) / part.scale).round(decimals))
    linked = part.linked(values) if column.kind == "boolean" else values
    own = points(0, np.clip(linked * part.scale + part.shift, -part.clip, part.clip))
    if column.kind == "boolean":
        yield from ((column.name, bool(at), each, np.nan) for at, each in enumerate(own))
    else:
        cells, unit = cells_of(values, column), DAY if column.kind == "date" else 1
        yield from _lines(names[0], list(cells), values / unit, own)
    part.write(cells_of(np.array([np.nan]), column), empty := np.zeros((1, part.width)))
    yield column.name, EMPTY, _points(explainer, at, empty)[0], np.nan
    for place in range(1 + part.gaps, part.width):
        values = np.unique(knots(place, 1).round(DECIMALS + 1))
        own = points(place, values) - points(place, np.zeros(1))
        yield from _lines(names[place], values.tolist(), values, own)


def _lines(name: str, cells: list[Any], values: np.ndarray, points: np.ndarray) -> Iterator[Line]:
    slopes = np.diff(points, axis=0) / np.diff(values)[:, None]
    slopes = np.pad(slopes, ((1, 1), (0, 0)))
    # A line that goes on as before says nothing.
    turns = np.flatnonzero(~np.isclose(slopes[1:], slopes[:-1], rtol=1e-7, atol=0).all(axis=1))
    return (
        (name, cells[at], points[at], slopes[at + 1]) for at in turns.tolist() or [len(cells) // 2]
    )


def _decision(chosen: Assessment, explainer: Explainer) -> Iterator[tuple[str, np.ndarray]]:
    classes, policy = chosen.record.summary.classes, chosen.candidate.policy
    if len(classes) > 2:
        yield "add before taking the largest", -explainer.scores(np.zeros((1, len(classes))))[0]
    elif classes:
        band = band_of(policy)
        ends = special.logit(band) if band else np.array([policy.shift])
        *low, high = np.sort(explainer.scores(ends[:, None]), axis=0)
        yield from ((f"{chosen.decision.review_label} from", own) for own in low)
        yield f"{classes[1 - explainer.first]} from", high
    for total, logit in explainer.calibration.bend.T[1:-1] * (-1 if explainer.first else 1):
        yield f"a chance of {special.expit(logit):.2%} at", np.array([total])


def score_meaning(chosen: Assessment, first: bool = False) -> str:
    classes = chosen.record.summary.classes
    if len(classes) > 2:
        return "a class's score, before the softmax"
    if chosen.evaluator.calibration(chosen.candidate.model).bend.size:
        return f"a score that rises with the chance of {code(classes[1 - first])}"
    if classes:
        return f"the log odds of {code(classes[1 - first])}"
    return "the log of the prediction" if chosen.record.link.bounded else "the prediction"


def reasons_section(chosen: Assessment) -> Iterator[str]:
    """For the card's details."""
    if explainer := _explainer(chosen):
        clipped = chosen.evaluator.store.support != UNBOUNDED
        yield (
            f"{code(SCORECARD)} is the whole model. Start from the points of {code(BASE)}, and add "
            "those of one line for each column. For a number, take the last line whose value is "
            "not above it, and add `per_unit` for each unit, or day, beyond that value; below the "
            f"first line, take its points. The total is {score_meaning(chosen, explainer.first)}"
            f"{', before it is kept within the ends that the card names' * clipped}. A column's "
            "points are its reason: how much it adds, against an average row."
        )
        if chosen.record.summary.classes:
            yield f"The lines of {code(DECISION)} say which class a total gives."
        if any(isinstance(part, Scaled) and part.periods for part in explainer.encoder.parts):
            yield (
                "A filled date or time also adds a line for each of its waves. Their angle is 2π "
                "times the days, weeks or years of 365.2425 days since 1970, or since midnight."
            )
    own = code(f"paretoscope predict {as_flag(Option('reasons', 3))}")
    yield (
        "This gives each column's share of each row's score, with no Paretoscope. It measures a "
        f"row against the others of its table, so give it many. {own} measures against the "
        "study's rows, and names the words of a text."
    )
    yield block("python reasons.py table.csv > reasons.csv", "sh")


def reasons_script(chosen: Assessment, loading: str) -> str:
    """`loading` defines `model` and `table`."""
    record, classes = chosen.record, chosen.record.summary.classes
    score = "np.log(model.predict(rows))" if record.link.bounded else "model.predict(rows)"
    start = "# The score is the prediction, or under a log link its log."
    if classes:
        first = seeks_first(record, chosen.decision.positive)
        own = "model.predict_proba(table).argmax(axis=1)" if len(classes) > 2 else 1 - first
        start = f"# The score is the log odds of this class.\nown = np.arange(len(table)), {own}"
        score = "logit(model.predict_proba(rows)[own].clip(1e-12, 1 - 1e-12))"
    text = REASONS.format(
        loading=loading,
        score=f"{start}\n\n\ndef score(rows):\n    return {score}\n\n",
        columns=record.encoder.names,
    )
    return text.replace("as pd\n", "as pd\nfrom scipy.special import logit\n", bool(classes))
