"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mol_core.errors import InputError

# Marks a file that is still being written, or whose writer was killed.
PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """What was at `path` stays until the new file is complete and on disk."""
    partial = path.with_name(f".{secrets.token_hex(4)}{PARTIAL}")
    try:
        with writing(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with writing(path):
            partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Could not write {str(path)!r} ({error.strerror or error}); what was there is "
            "unchanged. Free some space, or choose another place."
        ) from error
