"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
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
            if path.exists():
                _inherit(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        with writing(path):
            partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


def _inherit(earlier: Path, new: Path) -> None:
    """Its permissions, and its owner and group as far as this user may give them."""
    if not earlier.is_file():
        raise OSError("it is not a plain file")
    known = earlier.stat()
    for owner, group in ((-1, known.st_gid), (known.st_uid, -1)):
        # Windows has no owners.
        with suppress(OSError, AttributeError):
            os.chown(new, owner, group)
    with suppress(PermissionError):
        shutil.copymode(earlier, new)


def locked(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    try:
        return FileLock(path).acquire()
    except (NotImplementedError, OSError) as error:
        if getattr(error, "errno", errno.ENOLCK) not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        raise InputError(
            f"The file system of {str(path.parent)!r} has no locks, which keep a study's writers "
            "apart. Save the study on a local disk, and copy its folder there afterward."
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise InputError(
            f"Could not write {str(path)!r} ({error.strerror or error}); what was there is "
            f"unchanged. {'Free some space, or choose' if full else 'Choose'} another place."
        ) from error
