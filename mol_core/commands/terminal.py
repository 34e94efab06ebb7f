"""Text from and to the terminal."""

import re
import sys
from collections.abc import Sequence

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


def parse_amounts(text: str, flag: str, names: Sequence[str] = ()) -> dict[str, float]:
    """NAME=NUMBER,... where a name may itself hold commas and equals signs."""
    number = r"\s*=\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*(?:,|$)"
    known = [re.escape(name) for name in sorted(names, key=len, reverse=True)]
    entry = re.compile(rf"\s*({'|'.join([*known, '.+?'])}){number}", re.DOTALL)
    amounts: dict[str, float] = {}
    at = 0
    while at < len(text) or not amounts:
        found = entry.match(text, at)
        if found is None or found[2].count(".") > 1 or found[2].strip("+-") == ".":
            raise InputError(
                f"Cannot read {flag} {text!r}; write NAME=NUMBER, with commas between."
            )
        if found[1] in amounts:
            raise InputError(f"{flag} names {found[1]!r} twice; give it once.")
        amounts[found[1]], at = float(found[2]), found.end()
    return amounts
