"""Text from and to the terminal."""

import sys

import pandas as pd

from mol_core.errors import InputError, Message, as_flag, spelled
from mol_core.tables.safe_csv import to_csv


def say(*parts: object) -> None:
    print(spelled(Message(*parts), as_flag), file=sys.stderr)


def write_csv(frame: pd.DataFrame) -> None:
    try:
        sys.stdout.buffer.write(to_csv(frame).encode())
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Could not write the output ({error.strerror}); free some space."
        ) from None
