"""`paretoscope front`, `scores`, `export`, `predict` and `check`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields

from mol_core.analysis.scoring import scored
from mol_core.commands.terminal import parse_amounts, say, write_csv
from mol_core.deciding.calibration import checked_cutoff
from mol_core.deciding.checking.check import Check
from mol_core.deciding.checking.new_rows import doubts, open_for
from mol_core.deciding.decision import CONFIDENCE, Decision
from mol_core.deciding.scores import of_the_front
from mol_core.deciding.wording import guarantee, standing
from mol_core.errors import InputError
from mol_core.study.choice import Choice, judged, model_of, scores_of
from mol_core.study.study import Study, record_of, solver_of
from mol_core.tables.columns import ReadOptions
from mol_core.tables.repeats import merged


def front(arguments: Namespace) -> None:
    study = Study.load(arguments.study)
    write_csv(study.front.join(of_the_front(solver_of(study), arguments.measure)))


def scores(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    choice = _choose(study, arguments)
    write_csv(choice.scores(arguments.by))
    say(f"Measured model {choice.id}, learned from data with the hash {record_of(study).data_hash}")


def export(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    choice = _choose(study, arguments)
    choice.export(arguments.out, allow_rows=arguments.allow_rows)
    say(f"Wrote model {choice.id} to {arguments.out}")


def predict(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    record = record_of(study)
    table = open_for(record, arguments.table, _read_options(arguments))
    choice = _choose(study, arguments)
    frame = table.frame()
    write_csv(scored(choice, table, frame))
    for notice in merged((*table.notices, *doubts(record, frame)), list(frame)):
        say("Note: ", notice)
    say(f"Predicted with model {choice.id}")


def check(arguments: Namespace) -> int:
    choice = _choose(Study.load(arguments.study, trust=arguments.trust), arguments)
    found = Check(scores_of(choice), arguments.table, _read_options(arguments))
    write_csv(found.table())
    for note in found.notes:
        say("Note: ", note)
    for line in (f"Checked model {choice.id}.", found.headline, *found.findings()):
        say(line)
    return 0 if found.holds else 1


def _read_options(arguments: Namespace) -> ReadOptions:
    given = {key.name: getattr(arguments, key.name) for key in fields(ReadOptions)}
    options = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    return ReadOptions(**options)  # type: ignore[arg-type]


def _choose(study: Study, arguments: Namespace) -> Choice:
    """Rules steer a pick. A model or cutoff that is named outright is only held against them."""
    steering = ("weights", "scalarizer", "scale", "limit", "exact", "best")
    steered = any(getattr(arguments, name) not in (None, False) for name in steering)
    rules, cutoff = arguments.rule or (), arguments.cutoff
    confidence = CONFIDENCE if arguments.confidence is None else arguments.confidence
    asked = Decision.of(rules, arguments.best, confidence)
    if (steered and arguments.id is not None) or (asked.best and cutoff is not None):
        raise InputError("Choose one way: by --id, by --best, or by --weights and its options.")
    if arguments.id is not None:
        choice = study.choice(arguments.id)
    elif cutoff is not None and not steered:
        choice = study.at_cutoff(cutoff)
    else:
        choice = _pick(study, arguments, rules if cutoff is None else (), asked.confidence)
    if cutoff is not None:
        cutoff = checked_cutoff(record_of(study), cutoff)
        choice = Choice(solver_of(study), model_of(choice)[1], cutoff)
    if arguments.id is not None or cutoff is not None:
        choice = judged(choice, asked)
    for line in (*standing(scores_of(choice)), *guarantee(scores_of(choice))):
        say(line)
    for note in filter(None, (choice.note, *choice.warnings)):
        say(f"Note: {note}")
    return choice


def _pick(
    study: Study, arguments: Namespace, rules: Sequence[str], confidence: float | None
) -> Choice:
    weights = limits = None
    if arguments.weights is not None:
        weights = parse_amounts(arguments.weights, "--weights", study.names)
    if arguments.limit:
        limits = parse_amounts(",".join(arguments.limit), "--limit", study.names)
    choice = study.pick(
        weights,
        scalarizer=arguments.scalarizer or "sum",
        scale=arguments.scale,
        limits=limits,
        exact=arguments.exact,
        rules=rules,
        best=arguments.best,
        confidence=confidence,
    )
    if arguments.exact:
        try:
            study.save(arguments.study)
        except InputError as error:
            say("Note: The solved model is not added to the study, so --id cannot name it. ", error)
    return choice
