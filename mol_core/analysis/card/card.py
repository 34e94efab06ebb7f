"""A model card of two pages: what was decided, how good this model is, and how to use it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mol_core.analysis import wording
from mol_core.analysis.card.markdown import block, bullets, code, codes, document, sentence, table
from mol_core.analysis.card.rebuilding import check_commands
from mol_core.deciding.assessment import Assessment, groups_note
from mol_core.deciding.picking import scalarizer_of
from mol_core.errors import GRAVE, HEADINGS, Message, as_flag, spelled
from mol_core.learning.features.history import History
from mol_core.measures.definitions import UNDER_REVIEW
from mol_core.measures.per_objective import populations
from mol_core.measures.policies import Review, threshold_of
from mol_core.problem.directions import Direction, directions_in
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.service import percent
from mol_core.problem.sought import sought_class

DETAILS, SCORES = "DETAILS.md", "scores.csv"
# The files beside the card have the rest. Every grave warning is on the card.
MOST_MEASURES = 12
MOST_NOTICES = 4
# A service level is held against the one that is so much less far out.
NEIGHBOR = 0.05


def model_card(chosen: Assessment) -> str:
    """`chosen` is for sharing."""
    return document(
        f"Model {chosen.id}",
        {
            "Decision": [*_decision(chosen), " ".join(_behavior(chosen))],
            "Measured": _measured(chosen),
            "Warnings": [bullets(_notices(chosen)) or "None."],
            "Use": _use(chosen),
        },
    )


def _decision(chosen: Assessment) -> Iterator[str]:
    record, decision = chosen.record, chosen.decision
    asked = f"This model was picked from {len(record.models.offered):,} trade-offs "
    if alone := len(record.names) == 1:
        asked = "This is the model of a study with one objective"
    if decision.best:
        asked += ", as picked " * alone
        basis = "as measured" if decision.confidence is None else "by estimate"
        asked += f"for the best {code(chosen.disclosure.quantity(decision.best))}, {basis}"
    elif decision.weights and not alone:
        given = scalarizer_of(record, decision)
        weights = zip(record.names, given.weights, strict=True)
        asked += f"by the {code(given.rule)} of the {code(given.scale)} risks, weighted "
        asked += ", ".join(
            f"{percent(weight)} on {code(name)}" for name, weight in weights if weight
        )
    elif not alone:
        presets = [name for name, model in record.presets.items() if model == chosen.id]
        by = "by a function of the risks" if callable(decision.scalarizer) else "by its id"
        asked += f"as the preset {' and '.join(presets)}" if presets else by
    for k, cap in decision.limits.items():
        asked += f", with the estimated risk of {code(record.names[k])} at most {cap:g}"
    locked = dict.fromkeys(lock.measure for lock in decision.locks if not lock.is_limit)
    yield asked + (f", within locks on {codes(sorted(locked))}." if locked else ".")
    if decision.rules:
        rows = [
            [
                code(rule),
                state,
                code(group),
                rule.quantity.shown(value),
                rule.quantity.span(low, high, record.time),
            ]
            for rule, state, group, value, low, high, _, _ in chosen.rules
        ]
        yield table(["Rule", "State", "Worst group", "Measured", "95% interval"], rows)
        notes = (groups_note(chosen.table(rule.quantity)) for rule in decision.rules)
        said = map(sentence, filter(None, dict.fromkeys(notes)))
        yield " ".join([*said, wording.promise(record, decision.confidence)])


def _behavior(chosen: Assessment) -> Iterator[str]:
    record, (model, policy) = chosen.record, chosen.candidate
    article = "an" if record.joint_class[0] in "aeiouAEIOU" else "a"
    yield f"It is {article} {code(record.joint_class)} model of {codes(record.problem.targets)}."
    calibration, score = (
        chosen.evaluator.calibration(model),
        "score" if chosen.note else "probability",
    )
    if len(record.summary.classes) == 2:
        policy = policy.after(calibration) if calibration else policy
    if (threshold := threshold_of(policy)) is not None:
        first, second = map(code, record.summary.classes)
        if sought_class(record.problem, chosen.decision.positive) == 0:
            yield f"It predicts {first} above a {score} of {1 - threshold:g}, and else {second}."
        else:
            yield f"It predicts {second} from a {score} of {threshold:g}."
    if isinstance(policy, Review):
        band = _band(chosen, policy, score)
        yield f"{band} it predicts {code(policy.label)}, for a person to decide."
    untouched = record.is_untouched(model)
    if given := record.summary.recipe.get("build_on"):
        does = "repeats" if untouched else "corrects"
        yield f"It {does} the model whose predictions are in {code(given)}."
    if record.summary.classes and not (chosen.note or record.repeats_scores(model)):
        yield "Its probabilities are calibrated, and the trade-off shows in its classes alone."
    for direction in directions_in(record.summary.recipe, record.encoder.names):
        yield _direction(chosen, direction)
    if record.levels and not untouched:
        levels = record.levels.of(record.models.weights[model])
        aims = {g.label: percent(levels[g.objectives[0]]) for g in populations(record.problem)}
        aim = ", ".join(f"{share} of {code(title)}" for title, share in aims.items())
        if len(shares := set(aims.values())) == 1:
            aim = f"{shares.pop()} of the rows"
        yield f"It predicts a quantile, not a mean, and aims to cover {aim}."
        if not record.models.shifts[model] and (crossed := _crossed(chosen)):
            yield (
                f"Each level is a model of its own: on {crossed:.1%} of the measured rows, this "
                f"one is on the wrong side of the model {100 * NEIGHBOR:g} points less far out."
            )
    if shift := record.models.shifts[model]:
        yield f"Beyond that, every prediction is shifted by {shift:+.4g}."
    if (history := _history(chosen)) and history.slopes[history.time]:
        yield f"It follows a trend in {code(record.time)}, without end."
    for side, end in zip(("below", "above"), chosen.evaluator.store.support, strict=True):
        if abs(end) < float("inf"):
            yield f"It never predicts {side} {end:.10g}, where the labels end."


def _direction(chosen: Assessment, direction: Direction) -> str:
    classes, sought = chosen.record.summary.classes, sought_class(chosen.record.problem)
    what = "prediction" if sought is None else f"score of {code(classes[sought])}"
    order = f" in the order {codes(direction.order)}" if direction.order else ""
    never = "falls" if direction.sign > 0 else "rises"
    return f"Its {what} never {never} as {code(direction.column)} rises{order}."


def _band(chosen: Assessment, policy: Review, score: str) -> str:
    if not policy.low:
        return f"Where no class has a raw score of {policy.high:g},"
    first, second = map(code, chosen.record.summary.classes)
    return (
        f"It predicts {first} where {second} has a {score} under {policy.low:g}, and {second} "
        f"from {policy.high:g} on. In between"
    )


def _crossed(chosen: Assessment) -> float:
    """The share of rows on which a level and its neighbor are out of order."""
    record, model = chosen.record, chosen.candidate.model
    assert record.levels
    own = record.levels.of(record.models.weights[model])
    way = 1 if own.mean() >= 0.5 else -1
    weights, offered = record.levels.weights(own - way * NEIGHBOR), record.models.offered
    neighbor = offered[np.abs(record.models.weights[offered] - weights).sum(axis=1).argmin()]
    raw = chosen.evaluator.held_out.raw([model, neighbor])[:, 0]
    return round(float(np.mean(way * (raw[:, 0] - raw[:, 1]) < 0)), 3)


def _history(chosen: Assessment) -> History | None:
    return (
        None
        if chosen.record.summary.own_estimator
        else chosen.evaluator.store.feature_map().history
    )


def _measured(chosen: Assessment) -> list[str]:
    record = chosen.record
    labels = f"{len(record.held_out.rows):,} labeled rows"
    basis = f"of this very model, on the {labels} of the test table"
    if not record.summary.tested:
        basis = f"{wording.how_measured(record)} on {labels}, so of the procedure and not this file"
    text = f"These values are {basis}."
    if record.summary.classes:
        text += " A selection rate needs no labels, and is of the whole pool."
    if chosen.alone.reviews:
        text += f" So is the review rate. {UNDER_REVIEW}"
    picked = "Only their intervals allow"
    if record.time:
        picked = "All intervals are for the next period, and none allows"
    estimated = "the teachers' pseudo-labels" if record.taught else "the training labels themselves"
    return [
        f"{text} {code(SCORES)} has all measures by group, and baselines. "
        f"There a group of fewer than {FEWEST_CASES} cases is numbered, so as to name nobody.",
        _table(wording.measure_texts(chosen).head(MOST_MEASURES)),
        f"The objectives' risks judge the raw scores, before any calibration or cutoff. {picked} "
        f"for this model having been picked. Quote no estimate: those are from {estimated}.",
        _table(wording.risk_texts(chosen)),
    ]


def _table(texts: pd.DataFrame) -> str:
    """Its first two columns can hold users' text."""
    rows = [[code(first), code(second), *rest] for first, second, *rest in texts.to_numpy()]
    return table(list(texts), rows)


def _notices(chosen: Assessment) -> Iterator[str]:
    notices = chosen.notices()
    own = len(notices) - len(chosen.record.warnings)
    count = max(MOST_NOTICES, own + sum(notice.severity == GRAVE for notice in notices))
    yield from map(notice_text, notices[:count])
    if notices[count:]:
        yield f"{len(notices[count:])} more, in {code(DETAILS)}."


def notice_text(notice: Message) -> str:
    return f"{HEADINGS[notice.severity]}: {sentence(spelled(notice, as_flag))}"


def _use(chosen: Assessment) -> list[str]:
    store = chosen.evaluator.store
    return [
        block("pip install -r requirements.txt\npython predict.py table.csv", "sh"),
        "The model is a scikit-learn pipeline, and does not need Paretoscope. Loading a joblib "
        f"file runs code, so load only one that you trust. {store.training_data()} {code(DETAILS)} "
        "has its columns, how to get reasons, and how to learn it again. To see whether this "
        "decision still holds on new rows (status 0), fails (1) or cannot be judged (3), check "
        "this bundle, or else the study:",
        block(check_commands(chosen), "sh"),
    ]
