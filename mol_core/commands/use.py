"""`paretoscope front`, `export` and `predict`."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from mol_core.commands.terminal import parse_amounts, say, write_csv
from mol_core.errors import InputError
from mol_core.study.choice import Choice
from mol_core.study.storage.files import replacing
from mol_core.study.study import Study, record_of
from mol_core.tables.columns import ReadOptions


def front(arguments: Namespace) -> None:
    write_csv(Study.load(arguments.study).front)


def export(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    choice = _choose(study, arguments)
    path = Path(arguments.out)
    if path.suffix.lower() == ".zip":
        from mol_core.analysis.card.bundle import bundle

        data = bundle(study, choice)
        with replacing(path) as file:
            file.write(data)
    else:
        choice.export(path)
    say(f"Wrote model {choice.id} to {arguments.out}")


def predict(arguments: Namespace) -> None:
    from mol_core.analysis.scoring import doubts, open_for, scored

    study = Study.load(arguments.study, trust=arguments.trust)
    given = {key.name: getattr(arguments, key.name) for key in fields(ReadOptions)}
    options = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    table = open_for(record_of(study), arguments.table, ReadOptions(**options))  # type: ignore[arg-type]
    choice = _choose(study, arguments)
    frame = table.frame()
    write_csv(scored(choice, table, frame))
    for notice in (*table.notices, *doubts(record_of(study), frame)):
        say("Note: ", notice)
    say(f"Predicted with model {choice.id}")


def _choose(study: Study, arguments: Namespace) -> Choice:
    steering = ("weights", "scalarizer", "scale", "limit", "exact")
    steered = any(getattr(arguments, name) not in (None, False) for name in steering)
    if steered + (arguments.id is not None) + (arguments.cutoff is not None) > 1:
        raise InputError("Choose one way: by --id, by --cutoff, or by --weights and its options.")
    if arguments.id is not None:
        choice = study.choice(arguments.id)
    elif arguments.cutoff is not None:
        choice = study.at_cutoff(arguments.cutoff)
    else:
        weights = limits = None
        if arguments.weights is not None:
            weights = parse_amounts(arguments.weights, "--weights", study.names)
        if arguments.limit:
            limits = parse_amounts(",".join(arguments.limit), "--limit", study.names)
        rule, scale, exact = arguments.scalarizer or "sum", arguments.scale, arguments.exact
        choice = study.pick(weights, scalarizer=rule, scale=scale, limits=limits, exact=exact)
        if exact:
            study.save(arguments.study)
    if choice.note:
        say(f"Note: {choice.note}")
    return choice
