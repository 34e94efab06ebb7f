"""A study's name as its folder's name. `urllib.parse.unquote` is the way back."""

import os
import re
from collections.abc import Collection
from itertools import chain, count
from pathlib import Path

from mol_core.errors import InputError

# File systems allow 255 bytes, a letter takes up to four, and a number may follow.
LONGEST_NAME = 60
# What some file system forbids or reads as a path, what hides a folder, and what reads as a code.
UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^\.|\.$|%(?=[0-9a-fA-F]{2})')


def folder_name(name: str) -> str:
    return UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def free_name(served: Path, name: str, claimed: Collection[str] = ()) -> str:
    """`name`, or else the first of "name 2", "name 3" and so on that is free."""
    names = chain([name], (f"{name[: LONGEST_NAME - 5]} {number}" for number in count(2)))
    unclaimed = (name for name in names if name not in claimed)
    return next(name for name in unclaimed if not os.path.lexists(served / folder_name(name)))


def check_name(served: Path, name: str, claimed: Collection[str] = ()) -> None:
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the study a name of 1 to {LONGEST_NAME} characters.")
    free = free_name(served, name, claimed)
    if free != name:
        raise InputError(
            f"There is already a study named {name!r}, and it is never overwritten; choose "
            f"another name, such as {free!r}."
        )
