"""`paretoscope sample`."""

from argparse import Namespace

from mol_core.commands.terminal import say, write_csv
from mol_core.demos.catalog import DEMOS
from mol_core.errors import InputError, listed


def sample(arguments: Namespace) -> None:
    if arguments.name not in DEMOS:
        raise InputError(f"There is no sample {arguments.name!r}; use one of {listed(DEMOS)}.")
    write_csv(DEMOS[arguments.name].table())
    say(DEMOS[arguments.name].credit)
