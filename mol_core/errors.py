"""The one error that users are meant to see."""

from collections.abc import Iterable
from itertools import islice

# Enough names to recognize a list by, and few enough for one line.
NAMES_SHOWN = 12


class InputError(ValueError):
    """Input that cannot be used. The message is one line, with the cause and the way out."""


def listed(names: Iterable[object]) -> str:
    """Quote names for a one-line message, and cut a long list short."""
    shown = [repr(str(name)) for name in islice(names, NAMES_SHOWN + 1)]
    return ", ".join(shown[:NAMES_SHOWN]) + (", ..." if len(shown) > NAMES_SHOWN else "")
