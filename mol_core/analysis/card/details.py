"""What does not fit on the card: the study, the model's columns, and how to learn it again."""

import platform
from collections.abc import Iterator, Mapping
from functools import partial

from mol_core.analysis.card import rebuilding
from mol_core.analysis.card.card import notice_text
from mol_core.analysis.card.coefficients import coefficients
from mol_core.analysis.card.markdown import block, bullets, code, codes, document, sentence, table
from mol_core.analysis.card.scorecard import reasons_section
from mol_core.analysis.verdict import verdict_of
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.disclosure import Disclosure
from mol_core.errors import as_flag, spelled
from mol_core.learning.features.part import Part
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.holding_out.periods import periods_of
from mol_core.problem.objectives import Objective
from mol_core.problem.recipe import MODELS
from mol_core.problem.values import one_or_many
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record
from mol_core.tables.cells.aliases import lost_categories
from mol_core.tables.cells.placeholders import declared_missing

CATEGORIES_SHOWN = 8
HELD = "It holds the columns' names, categories, medians and scales."


def details(chosen: Assessment) -> str:
    """`chosen` is for sharing. The `versions` follow when the model is exported."""
    record, store, disclosure = chosen.record, chosen.evaluator.store, chosen.disclosure
    return document(
        f"Details of model {chosen.id}",
        {
            "Columns that it expects": _columns(store, disclosure),
            "Coefficients": coefficients(chosen),
            "Reasons": reasons_section(chosen),
            "Training data in the file": [f"{store.training_data()} {HELD}", *_vocabulary(record)],
            "The study": (sentence(spelled(own, as_flag)) for own in verdict_of(chosen.evaluator)),
            "Objectives": _objectives(chosen) + _periods(record, disclosure),
            "Warnings": [bullets(map(notice_text, chosen.notices()))],
            "Rebuild": _rebuild(chosen),
        },
    )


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


def _objectives(chosen: Assessment) -> list[str]:
    record, summary, rows = chosen.record, chosen.record.summary, []
    sliders, weights = chosen.slider_weights(), record.models.weights[chosen.candidate.model]
    for k, objective in enumerate(record.objectives):
        about = code(objective.name), code(objective.target), _rows(objective)
        counts = f"{summary.labeled[k]:,}", f"{summary.pooled[k]:,}"
        rows.append([*about, f"{sliders[k]:.0%}", f"{weights[k]:.4g}", *counts])
    return [
        table(["Objective", "Target", "Rows", "Slider", "Weight", "Labeled rows", "Pool"], rows),
        "The sliders are those of the dashboard. The model minimizes the sum of the estimated "
        f"risks with the weights beside them. Its study has {summary.pool_size:,} rows, "
        f"labeled or not. The hash of the data is {code(record.data_hash)}.",
    ]


def _periods(record: Record, disclosure: Disclosure) -> list[str]:
    time = partial(disclosure.cell, str(record.problem.time))
    rows = [
        [code(time(own.first)), code(time(own.last)), f"{own.rows:,}", f"{own.earlier_labels:,}"]
        for own in periods_of(record.problem)
    ]
    if not rows:
        return []
    return [
        f"These periods of {code(record.problem.time)} were measured. Intervals and rules are for "
        "one more such period. Risks can rise as a model ages; `paretoscope check` tells.",
        table(["From", "To", "Labeled rows", "Labels learned from"], rows),
    ]


def _named(part: Part, disclosure: Disclosure) -> list[str]:
    """The categories that the card may name. An older study's model knows rarer ones too."""
    return [cell for cell in part.categories if disclosure.cell(part.column.name, cell) == cell]


def _expected(part: Part, disclosure: Disclosure) -> list[str]:
    kind, cells = part.described
    if shown := _named(part, disclosure)[:CATEGORIES_SHOWN]:
        more = len(part.categories) - len(shown)
        cells = codes(shown) + (f" and {more} more" if more else "")
    return [code(part.column.name), kind, cells]


def _columns(store: ModelStore, disclosure: Disclosure) -> list[str]:
    record, parts = store.record, store.record.encoder.parts
    text = [
        "A pandas DataFrame with these columns, in any order. Other columns are ignored.",
        table(["Column", "Type", "Cells"], [_expected(part, disclosure) for part in parts]),
    ]
    text += filter(None, [store.missing_cells])
    if classes := record.summary.classes:
        text.append(f"Its classes, in the order of `predict_proba`: {codes(classes)}.")
    if placeholders := declared_missing(record.summary.recipe):
        text.append(f"These cells count as missing too: {codes(placeholders)}.")
    for part in parts:
        if (named := _named(part, disclosure)) and (lost := lost_categories(named)):
            text.append(
                f"Read {code(part.column.name)} as `predict.py` does: left to itself, "
                f"`pandas.read_csv` loses {codes(lost[:CATEGORIES_SHOWN])}."
            )
    return text


def _vocabulary(record: Record) -> list[str]:
    return [
        f"It holds a **vocabulary** of {code(part.column.name)}: {len(part.vocabulary):,} words, "
        f"pairs of words and pieces of words, each from at least {FEWEST_CASES} training rows. A "
        "name that occurs so often is among them. There is no pretrained model in the file."
        for part in record.encoder.words
    ]


def _rebuild(chosen: Assessment) -> Iterator[str]:
    record, summary = chosen.record, chosen.record.summary
    commands, solving = rebuilding.commands(chosen), rebuilding.solving(chosen)
    files = codes(rebuilding.tables(record).values())
    if record.archive.parents:
        yield (
            "This study was updated, so only its folder has all its rows. It gives this model "
            f"again, and {code(rebuilding.RECIPE)} has its options:"
        )
        yield block(commands[0], "sh")
        return
    yield f"Put {files} beside {code(rebuilding.RECIPE)}, and run:"
    yield block("\n".join(commands), "sh")
    decided = chosen.decision.rules or record.models.solved[chosen.candidate.model]
    if decided and solving not in commands:
        yield "Other versions or hardware can change the ids. This makes the same decision then:"
        yield block(solving, "sh")
    if record.joint_class not in MODELS or "table" not in summary.recipe:
        yield (
            "This study was learned from Python, and a recipe holds no DataFrame or estimator. "
            "Save the tables as files, or pass them and the estimators again, as in "
            f'`learn("{rebuilding.RECIPE}", unlabeled=rows, model=estimator)`.'
        )
    if teachers := dict.fromkeys(name for shares in summary.teachers for name in shares):
        yield (
            f"The teachers were made of {codes(teachers)}. One that you passed yourself is not in "
            "the recipe."
        )
    if teachers and summary.teacher_only:
        yield f"They also saw {codes(summary.teacher_only)}, and the model does not."
    if teachers and (revision := summary.sentence_revision):
        name = rebuilding.sentence_model(record)["sentence_model"].partition("@")[0]
        yield f"They read text through {code(name)}, at revision {code(revision)}."


def versions(record: Record, pins: Mapping[str, str]) -> str:
    """The last section. `pins` are the versions that the model needs."""
    learned = record.summary.versions
    rows = [[name, learned.get(name, ""), pins.get(name, "")] for name in {**learned, **pins}]
    listed = table(["Package", "Learned with", "Needed to load"], rows)
    return f"\n## Versions\n\n{listed}\n\nExported under Python {platform.python_version()}.\n"
