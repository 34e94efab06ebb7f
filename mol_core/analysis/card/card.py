"""A model card: what a model is for, how good it is, and how to use it and get it again."""

import platform
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from mol_core.analysis.card import coefficients, measures, rebuilding
from mol_core.analysis.card.markdown import block, code, sentence, table
from mol_core.analysis.verdict import how_measured
from mol_core.deciding.disclosure import Disclosure
from mol_core.errors import HEADINGS, as_flag, spelled
from mol_core.learning.features.encoding import OneHot, Part
from mol_core.measures.intervals import TOO_FEW, is_vague
from mol_core.measures.subjects import populations
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.holding_out.periods import periods_of
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.losses import name_of
from mol_core.problem.objectives import Objective
from mol_core.problem.recipe import MODELS
from mol_core.problem.values import one_or_many
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record
from mol_core.study.choice import Choice, model_of, scores_of
from mol_core.study.study import Study
from mol_core.tables.cells.aliases import lost_categories
from mol_core.tables.cells.placeholders import declared_missing

CATEGORIES_SHOWN = 8
HELD = "It holds the columns' names, categories, medians and scales."


def model_card(study: Study, choice: Choice, loader: str, pins: Mapping[str, str]) -> str:
    """`loader` is the code that loads the model, and `pins` are the versions that it needs."""
    (store, model), scores = model_of(choice), scores_of(choice).for_sharing()
    record, disclosure, said = store.record, scores.disclosure, scores.notices()
    warnings = [f"{HEADINGS[it.severity]}: {sentence(spelled(it, as_flag))}" for it in said]
    sections = {
        "The study": list(map(sentence, study.verdict.splitlines())),
        **measures.sections(scores),
        "Objectives": _objectives(record, choice),
        "Risks": _risks(record, choice) + _periods(record, disclosure),
        "Warnings": ["\n".join(f"- {each}" for each in warnings) or "None."],
        **coefficients.sections(store, model, disclosure),
        "Use": _use(loader),
        "Columns that it expects": _columns(store, disclosure),
        "Training data in the file": [f"{store.training_data()} {HELD}", *_vocabulary(record)],
        "Rebuild": _rebuild(record, choice),
        "Versions": _versions(record, pins),
    }
    paragraphs = [f"# Model {choice.id}", _purpose(study, record, choice), *_aim(store, choice)]
    for title, section in sections.items():
        paragraphs += [f"## {title}", *section]
    return "\n\n".join(paragraphs) + "\n"


def _codes(values: Sequence[object]) -> str:
    return ", ".join(map(code, values))


def _purpose(study: Study, record: Record, choice: Choice) -> str:
    presets = [name for name, model in study.presets.items() if model == choice.id]
    text = [
        f"One {code(study.model)} model that predicts {_codes(record.problem.targets)} for "
        f"{len(record.names)} objectives, picked from {len(record.models.offered):,} trade-offs."
    ]
    if presets:
        text.append(f"Presets that pick it: {', '.join(presets)}.")
    if classes := record.summary.classes:
        text.append(f"Its classes, in the order of `predict_proba`: {_codes(classes)}.")
    if choice.cutoff is not None:
        score = "score" if choice.note else "probability"
        text.append(f"It predicts {code(classes[1])} from a {score} of {choice.cutoff:g}.")
    return " ".join(text)


def _aim(store: ModelStore, choice: Choice) -> list[str]:
    record, text, (lowest, highest) = store.record, [], store.support
    if record.levels:
        levels, subjects = record.levels.of(choice.weights.to_numpy()), populations(record.held_out)
        aims = {it.title: f"{100 * levels[it.objective]:.3g}%" for it in subjects}
        aim = ", ".join(f"{share} of {code(title)}" for title, share in aims.items())
        if len(shares := set(aims.values())) == 1:
            aim = f"{shares.pop()} of the rows"
        text.append(
            f"It predicts a quantile, not a mean, and aims to cover {aim}. `coverage` below is "
            "what it does cover."
        )
    ends = [f"below {lowest:.10g}"] * (lowest > -np.inf) + [f"above {highest:.10g}"] * (
        highest < np.inf
    )
    if ends:
        text.append(f"It never predicts {' or '.join(ends)}, where the labels end.")
    return [" ".join(text)] * bool(text)


def _rows(objective: Objective) -> str:
    text = [
        f"{code(name)} is {' or '.join(map(code, one_or_many(values)))}"
        for name, values in (objective.rows or {}).items()
    ]
    if objective.of_class is not None:
        text.append(f"true class {code(objective.of_class)}")
    text += [f"{code(name)} costs {cost:g}" for name, cost in (objective.class_costs or {}).items()]
    if objective.row_weights:
        text.append(f"weighted by {code(objective.row_weights)}")
    return "; ".join(text) or "all"


def _objectives(record: Record, choice: Choice) -> list[str]:
    summary = record.summary
    weights = zip(scores_of(choice).slider_weights(), choice.weights, strict=True)
    each = zip(record.objectives, weights, summary.labeled, summary.pooled, strict=True)
    rows = [
        [
            code(o.name),
            code(o.target),
            _rows(o),
            f"{shown:.0%}",
            f"{raw:.4g}",
            f"{n:,}",
            f"{pool:,}",
        ]
        for o, (shown, raw), n, pool in each
    ]
    return [
        table(["Objective", "Target", "Rows", "Slider", "Weight", "Labeled rows", "Pool"], rows),
        "The sliders are those of the dashboard. The model minimizes the sum of the estimated "
        f"risks with the weights beside them. It was learned from {summary.pool_size:,} rows, "
        f"labeled or not. The hash of the data is {code(record.data_hash)}.",
    ]


def _risks(record: Record, choice: Choice) -> list[str]:
    summary = record.summary
    rows = []
    for name, loss in zip(record.names, record.problem.losses, strict=True):
        each = (choice.estimated, choice.measured, choice.low, choice.high)
        estimated, measured, low, high = (f"{risks[name]:.4g}" for risks in each)
        interval = TOO_FEW if is_vague(choice.low[name], choice.high[name]) else f"{low} to {high}"
        risk = loss.described or f"mean {code(name_of(loss.loss))} deviance"
        rows.append([code(name), risk, estimated, measured, interval])
    held_out = f"{len(record.held_out.rows):,} labeled rows"
    estimated = (
        "are from the training labels themselves, so they flatter"
        if summary.recipe.get("method") == "supervised"
        else "are from the teachers' pseudo-labels, so they are no guarantee"
    )
    estimated += ". A side's is smoothed, and the solver's bound refers to that" * record.sided
    measured = (
        f"are of this very model, on the {held_out} of the test table"
        if summary.tested
        else f"are {how_measured(record)} on {held_out}: they measure the procedure, not this very "
        "file"
    )
    text = [
        table(["Objective", "Risk", "Estimated", "Measured", "95% interval"], rows),
        f"Lower is better. Estimated risks {estimated}. Measured risks {measured}.",
    ]
    if choice.cutoff is not None:
        text.append("These risks judge the scores, which the cutoff does not change.")
    return text


def _periods(record: Record, disclosure: Disclosure) -> list[str]:
    time = partial(disclosure.cell, str(record.problem.time))
    rows = [
        [code(time(it.first)), code(time(it.last)), f"{it.rows:,}", f"{it.earlier_labels:,}"]
        for it in periods_of(record.problem)
    ]
    if not rows:
        return []
    return [
        f"These periods of {code(record.problem.time)} were measured. Risks can rise as a model "
        "ages; `paretoscope check` tells.",
        table(["From", "To", "Labeled rows", "Labels learned from"], rows),
    ]


def _use(loader: str) -> list[str]:
    return [
        block("pip install -r requirements.txt\npython predict.py table.csv", "sh"),
        "The model is a scikit-learn pipeline, and does not need Paretoscope. `predict.py` is:",
        block(loader.strip(), "python"),
        "Loading a joblib file runs code, so load only one whose source you trust.",
    ]


def _named(part: OneHot, disclosure: Disclosure) -> list[str]:
    """The categories that the card may name. An older study's model knows rarer ones too."""
    return [it for it in part.categories if disclosure.cell(part.column.name, it) == it]


def _expected(part: Part, disclosure: Disclosure) -> list[str]:
    column = part.column
    if column.free_text:
        return [code(column.name), "free text", "any text, of any length; or empty"]
    if isinstance(part, OneHot):
        shown = _named(part, disclosure)[:CATEGORIES_SHOWN]
        more = len(part.categories) - len(shown)
        cells = _codes(shown) + f" and {more} more" * bool(more) if shown else "any text"
    elif column.kind == "date":
        cells = f"datetimes, or text in the format {code(column.date_format or 'ISO8601')}"
    elif column.clock:
        cells = "times such as 14:35, 14:35:07 or 2:35 PM"
    elif column.kind == "boolean":
        cells = "True and False, or 1 and 0"
    else:
        cells = "finite numbers" + (", or text with decimal commas" if column.decimal else "")
    return [code(column.name), column.kind, cells]


def _columns(store: ModelStore, disclosure: Disclosure) -> list[str]:
    record, parts = store.record, store.record.encoder.parts
    text = [
        "A pandas DataFrame with these columns, in any order. Other columns are ignored.",
        table(["Column", "Type", "Cells"], [_expected(it, disclosure) for it in parts]),
    ]
    text += filter(None, [store.missing_cells])
    if placeholders := declared_missing(record.summary.recipe):
        text.append(f"These cells count as missing too: {_codes(placeholders)}.")
    for part in parts:
        named = _named(part, disclosure) if isinstance(part, OneHot) else []
        if named and (lost := lost_categories(named)):
            text.append(
                f"Read {code(part.column.name)} as `predict.py` does: left to itself, "
                f"`pandas.read_csv` loses {_codes(lost[:CATEGORIES_SHOWN])}."
            )
    return text


def _vocabulary(record: Record) -> list[str]:
    return [
        f"It holds a **vocabulary** of {code(part.column.name)}: {len(part.vocabulary):,} words, "
        f"pairs of words and pieces of words, each from at least {FEWEST_CASES} training rows. A "
        "name that occurs so often is among them. There is no pretrained model in the file."
        for part in record.encoder.words
    ]


def _rebuild(record: Record, choice: Choice) -> list[str]:
    commands, solving = rebuilding.commands(choice), rebuilding.solving(choice)
    text = [
        f"Put {_codes(list(rebuilding.tables(record).values()))} beside "
        f"{code(rebuilding.RECIPE)}, and run:",
        block("\n".join(commands), "sh"),
    ]
    if solving not in commands:
        text += [
            "Other versions or hardware can change the ids. This gives the same trade-off then:",
            block(solving, "sh"),
        ]
    if record.summary.fits[FULL]["model"] not in MODELS or "table" not in record.summary.recipe:
        text.append(
            "This study was learned from Python, and a recipe holds no DataFrame or estimator. "
            "Save the tables as files, or pass them and the estimators again, as in "
            f'`learn("{rebuilding.RECIPE}", unlabeled=rows, model=estimator)`.'
        )
    teachers = dict.fromkeys(name for shares in record.summary.teachers for name in shares)
    if teachers:
        text.append(
            f"The teachers were made of {_codes(list(teachers))}. One that you passed yourself is "
            "not in the recipe."
        )
    if teachers and record.summary.teacher_only:
        text.append(f"They also saw {_codes(record.summary.teacher_only)}, and the model does not.")
    if revision := record.summary.sentence_revision:
        name = rebuilding.sentence_model(record)["sentence_model"].partition("@")[0]
        text.append(f"They read text through {code(name)}, at revision {code(revision)}.")
    return text


def _versions(record: Record, pins: Mapping[str, str]) -> list[str]:
    learned = record.summary.versions
    rows = [[name, learned.get(name, ""), pins.get(name, "")] for name in {**learned, **pins}]
    return [
        table(["Package", "Learned with", "Needed to load"], rows),
        f"Exported under Python {platform.python_version()}.",
    ]
