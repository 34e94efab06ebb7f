"""`paretoscope front`, `scores`, `export`, `predict` and `check`."""

import sys
from argparse import Namespace
from contextlib import suppress

import pandas as pd

from mol_core.analysis import frames
from mol_core.analysis.scoring import appended, predictions
from mol_core.commands.choosing import choose, read_options
from mol_core.commands.terminal import say, write_csv
from mol_core.deciding.checking.check import Check
from mol_core.deciding.checking.lines import FAILS, HOLDS, UNJUDGED
from mol_core.deciding.checking.new_rows import open_for, read_rows
from mol_core.study.choice import assessment_of
from mol_core.study.study import Study, evaluator_of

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
    chosen = assessment_of(choice := choose(arguments))
    write_csv(choice.scores(arguments.by))
    say(f"Measured model {chosen.id}, learned from data with the hash {chosen.record.data_hash}")


def export(arguments: Namespace) -> None:
    chosen = choose(arguments, ships=not str(arguments.out).lower().endswith(".html"))
    chosen.export(arguments.out, allow_rows=arguments.allow_rows)
    say(f"Wrote model {chosen.id} to {arguments.out}")


def predict(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    table = open_for(evaluator_of(study).record, arguments.table, read_options(arguments))
    frame, notices = read_rows(evaluator_of(study).record, table)
    chosen = assessment_of(choose(arguments, study, ships=True))
    write_csv(appended(table, predictions(chosen.evaluator.store, chosen.candidate, frame)))
    for notice in notices:
        say("Note: ", notice)
    say(f"Predicted with model {chosen.id}")


def check(arguments: Namespace) -> int:
    """A terminal gets the promises and what drifted, and a file or a pipe all lines."""
    found = Check(assessment_of(choose(arguments)), arguments.table, read_options(arguments))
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
