"""`paretoscope check`, of a study's model or of a bundle."""

import shlex
import sys
import zipfile
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mol_core.analysis.shipping.package import agrees
from mol_core.commands.choosing import choose, read_options
from mol_core.commands.terminal import say, write_csv
from mol_core.deciding.calibration import with_cutoff
from mol_core.deciding.checking.lines import FAILS, HOLDS, UNJUDGED
from mol_core.deciding.spellings import as_flags, as_keywords, from_flags
from mol_core.errors import InputError
from mol_core.study.choice import Choice, Use

# Significant digits in what it writes.
DIGITS = 4
# What it exits with. Bad input has 2.
STATUS = {HOLDS: 0, FAILS: 1, UNJUDGED: 3}


def check(arguments: Namespace) -> int:
    """A terminal gets the promises and what drifted, and a file or a pipe all lines."""
    path = Path(arguments.study)
    bundled = not path.is_dir() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))
    choice = _bundled(arguments) if bundled else choose(arguments)
    found = Use(choice).check(arguments.table, read_options(arguments))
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
    for line in (f"Checked model {choice.id}.", found.headline, *found.findings()):
        say(line)
    return STATUS[found.verdict]


def _bundled(arguments: Namespace) -> Choice:
    choice = Choice.load(arguments.study, trust=arguments.trust)
    if not _restates(arguments, use := Use(choice)):
        raise InputError(
            "A bundle carries its own decision, and these options ask for another. Drop them, or "
            f"check the study. The bundle's is {shlex.join(as_flags(use.record, use.decision))}."
        )
    for warning in choice.warnings:
        say("Note: ", warning)
    return choice


def _restates(arguments: Namespace, use: Use) -> bool:
    """Whether the flags of a choice say nothing else than the decision does."""
    record, own, flags = use.record, use.decision, vars(arguments)
    with suppress(InputError):
        asked = from_flags(record, flags | {"positive": flags["positive"] or own.positive})
        keywords = as_keywords(record, asked).keys() - {"id"}
        keywords |= {key for key in ("confidence", "scalarizer") if flags[key] is not None}
        if asked.model is None:
            asked = replace(asked, model=own.model, policy=own.policy)
        if arguments.cutoff is not None:
            asked = with_cutoff(use.evaluator, asked, arguments.cutoff)
        return not (flags["exact"] or flags["decision"]) and agrees(record, own, asked, keywords)
    return False
