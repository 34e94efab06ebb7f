"""`paretoscope front`, `scores`, `export`, `predict` and `check`."""

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields, replace

import pandas as pd

from mol_core.analysis import frames
from mol_core.analysis.scoring import appended, predictions
from mol_core.commands.terminal import say, write_csv
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.checking.check import Check
from mol_core.deciding.checking.lines import FAILS, HOLDS, UNJUDGED
from mol_core.deciding.checking.new_rows import open_for, read_rows
from mol_core.deciding.search import decide
from mol_core.deciding.spellings import from_flags
from mol_core.errors import InputError
from mol_core.measures.policies import Cutoff
from mol_core.study.choice import Choice, assessment_of, require_rules
from mol_core.study.study import Study, evaluator_of
from mol_core.tables.columns import ReadOptions

STEERING = ("weights", "scalarizer", "scale", "limit", "best", "exact")
# Significant digits in what `check` writes.
DIGITS = 4
# What `check` exits with. Bad input has 2.
STATUS = {HOLDS: 0, FAILS: 1, UNJUDGED: 3}


def front(arguments: Namespace) -> None:
    study = Study.load(arguments.study)
    frame = study.front
    for measure in arguments.measure:
        table = frames.of_the_front(evaluator_of(study), measure)
        frame = frame.assign(**frames.measured_columns(table))
        if table.left_out:
            say("Note: ", table.left_out_note)
    write_csv(frame)


def scores(arguments: Namespace) -> None:
    chosen = _choose(arguments)
    write_csv(Choice(chosen).scores(arguments.by))
    say(f"Measured model {chosen.id}, learned from data with the hash {chosen.record.data_hash}")


def export(arguments: Namespace) -> None:
    chosen = _choose(arguments, ships=not str(arguments.out).lower().endswith(".html"))
    Choice(chosen).export(arguments.out, allow_rows=arguments.allow_rows)
    say(f"Wrote model {chosen.id} to {arguments.out}")


def predict(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    table = open_for(evaluator_of(study).record, arguments.table, _read_options(arguments))
    frame, notices = read_rows(evaluator_of(study).record, table)
    chosen = _choose(arguments, study, ships=True)
    write_csv(appended(table, predictions(chosen.evaluator.store, chosen.candidate, frame)))
    for notice in notices:
        say("Note: ", notice)
    say(f"Predicted with model {chosen.id}")


def check(arguments: Namespace) -> int:
    """A terminal gets the promises and what drifted, and a file or a pipe all lines."""
    found = Check(_choose(arguments), arguments.table, _read_options(arguments))
    # A reader that has had enough, such as `head`, does not change the verdict.
    with suppress(BrokenPipeError):
        if sys.stdout.isatty():
            lines = [*found.promised, *(line for line in found.drifts if line.state != HOLDS)]
            print(pd.DataFrame([line.shown() for line in lines]).to_string(index=False))
        else:
            table = found.table()
            numbers = table.select_dtypes(float).map(lambda value: float(f"{value:.{DIGITS}g}"))
            write_csv(table.assign(**numbers))
    for note in found.notes:
        say("Note: ", note)
    for line in (f"Checked model {found.shipped.id}.", found.headline, *found.findings()):
        say(line)
    return STATUS[found.verdict]


def _read_options(arguments: Namespace) -> ReadOptions:
    given = {key.name: getattr(arguments, key.name) for key in fields(ReadOptions)}
    options = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    return ReadOptions(**options)  # type: ignore[arg-type]


def _choose(arguments: Namespace, study: Study | None = None, *, ships: bool = False) -> Assessment:
    """Rules steer a pick. What is named outright is held against them, and `ships` if it passes."""
    study = study or Study.load(arguments.study, trust=arguments.trust)
    evaluator, cutoff = evaluator_of(study), arguments.cutoff
    decision, known = from_flags(evaluator.record, vars(arguments)), evaluator.record.models
    steered = any(getattr(arguments, name) not in (None, False) for name in STEERING)
    by_id = arguments.id is not None and (steered or arguments.answer)
    if by_id or (arguments.answer and arguments.exact) or (decision.best and cutoff is not None):
        raise InputError("Choose one way: by --id, by --best, or by --weights and its options.")
    if decision.model is None and cutoff is not None and not steered:
        decision = replace(decision, model=assessment_of(study.at_cutoff(cutoff)).decision.model)
    elif decision.model is None:
        asked = decision if cutoff is None else replace(decision, rules=())
        decision = replace(decide(evaluator, asked, exact=arguments.exact), rules=decision.rules)
    if cutoff is not None:
        decision = replace(
            decision, policy=Cutoff.checked(evaluator.record, cutoff, decision.positive)
        )
    chosen = Assessment(evaluator, decision)
    if ships:
        require_rules(chosen)
    if arguments.exact or evaluator.record.models is not known:
        try:
            study.save(arguments.study)
        except InputError as error:
            say("Note: The solved model is not added to the study, so --id cannot name it. ", error)
    if arguments.run != "use.check":
        for line in chosen.standing():
            say(line)
        if chosen.note:
            say("Note: ", chosen.note)
    for warning in chosen.warnings():
        say("Note: ", warning)
    return chosen
