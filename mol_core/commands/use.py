"""`paretoscope front`, `scores`, `export` and `predict`."""

from argparse import Namespace

from mol_core.analysis import frames
from mol_core.analysis.scoring import appended
from mol_core.commands.choosing import choose, read_options
from mol_core.commands.terminal import say, write_csv
from mol_core.study.choice import Use, assessment_of
from mol_core.study.study import Study, evaluator_of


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
    use = Use(choice := choose(arguments, ships=True))
    table = use.open(arguments.table, read_options(arguments))
    predicted, notices = use.predict(table, arguments.reasons)
    write_csv(appended(table, predicted))
    for notice in notices:
        say("Note: ", notice)
    say(f"Predicted with model {choice.id}")
