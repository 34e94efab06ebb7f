"""`paretoscope keep`, `to-label` and `update`."""

import shlex
from argparse import Namespace
from pathlib import Path

from mol_core.commands.choosing import asked_of, choose, read_options
from mol_core.commands.terminal import say, write_csv
from mol_core.errors import GRAVE, HEADINGS
from mol_core.learning.progress import reporting
from mol_core.record.folder import check_destination, check_locks
from mol_core.record.noting import add_to
from mol_core.study.study import Study, evaluator_of, record_of


def keep(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    choice = None if arguments.remove else choose(arguments, study)
    before = study.decisions.get(name := arguments.name.strip())
    study.keep(name, choice)
    add_to(evaluator_of(study).solver, Path(arguments.study))
    if choice:
        say(f"Kept model {choice.id} as {name!r}; choose it with --decision {shlex.quote(name)}")
    if before and (not choice or before.id != choice.id):
        say(f"{name!r} no longer names model {before.id}, which keeps its id.")


def to_label(arguments: Namespace) -> None:
    study = Study.load(arguments.study, trust=arguments.trust)
    rows = study.to_label(arguments.rows, **asked_of(arguments, study))
    write_csv(rows)
    record = record_of(study)
    if len(rows) < arguments.rows:
        say(f"Note: The groups that this decision needs have only {len(rows):,} unlabeled rows.")
    if record.summary.tested:
        say("Note: These labels teach the models. Rules are measured on the test table alone.")
    targets = ", ".join(map(repr, record.problem.targets))
    say(
        f"Drew {len(rows):,} rows. Fill in {targets} from the top, and give the file to: "
        f"paretoscope update {shlex.quote(arguments.study)} FILE"
    )


def update(arguments: Namespace) -> None:
    folder = Path(arguments.out or arguments.study)
    study = Study.load(arguments.study, trust=arguments.trust)
    check_destination(folder)
    check_locks(folder)
    keys = {
        key: getattr(arguments, key)
        for key in ("unlabeled", "unlabeled_sheet", "sentence_model", "jobs")
    }
    keys = {key: value for key, value in keys.items() if value is not None}
    reading = {key: value for key, value in vars(read_options(arguments)).items() if value}
    with reporting(True) as report:
        newer = study.update(arguments.table, key=arguments.key, progress=report, **keys, **reading)
    newer.save(folder)
    for warning in record_of(newer).warnings:
        if warning.severity == GRAVE or warning not in record_of(study).warnings:
            say(f"{HEADINGS[warning.severity]}: ", warning)
    changed = newer.last_update
    assert changed
    for line in changed.said():
        say(line)
    if len(measures := changed.measures):
        say("Old beside new, with the 95% interval of new minus old:")
        say(measures.to_string(index=False, float_format="{:.4g}".format))
    if not newer.decisions:
        say("No decision is kept, so none was made again; see `paretoscope keep --help`.")
    say(f"Saved the updated study in {folder}")
