"""Uploaded files. The gate reads paths, so they wait in a hidden folder inside the served one."""

import os
import re
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import FileLock

from mol_core.dashboard.shell.settings import Settings
from mol_core.errors import InputError, parts_of
from mol_core.record.files import writing

# Streamlit holds an upload in memory. A larger table belongs on the command line.
MAX_UPLOAD_MB = 200
MAX_KEPT_MB = 4000
# As the browser counts.
MB = 10**6
PREFIX = ".uploads-"
LOCK = ".lock"
# File systems allow 255 bytes, and a letter takes up to four.
LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class Upload:
    """A file that never changes, and is deleted once nothing refers to it."""

    path: Path
    size: int

    def __deepcopy__(self, _: object) -> "Upload":
        """A copy would not keep the file."""
        return self


def file_name(given: str) -> str:
    """The last part of a path of any system, as a name that any system takes literally."""
    last = re.split(r"[/\\]", given)[-1]
    return re.sub(r'[\x00-\x1f:*?"<>|]', "-", last)[-LONGEST_NAME:].strip(" .~") or "table"


class Scratch:
    """One server's hidden folder. Its lock tells a later server whether the owner still lives."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._kept = weakref.WeakSet[Upload]()
        self._mutex = threading.RLock()
        self._held: tuple[TemporaryDirectory[str], FileLock] | None = None
        if not settings.read_only:
            _sweep(settings.folder)

    def new_folder(self) -> Path:
        if self.settings.read_only:
            raise InputError("This dashboard is read-only; start it without --read-only.")
        served = self.settings.folder
        with self._mutex, writing(served):
            if self._held is None or not Path(self._held[0].name).is_dir():
                served.mkdir(parents=True, exist_ok=True)
                root = TemporaryDirectory(prefix=PREFIX, dir=served, ignore_cleanup_errors=True)
                lock = FileLock(Path(root.name) / LOCK, thread_local=False)
                lock.acquire()
                self._held = root, lock
            return Path(mkdtemp(dir=self._held[0].name))

    def has_room(self, size: int) -> bool:
        with self._mutex:
            return size + sum(upload.size for upload in self._kept) <= MAX_KEPT_MB * MB

    def keep(self, name: str, content: bytes) -> Upload:
        _check_size(content)
        with self._mutex:
            if not self.has_room(len(content)):
                raise InputError(
                    f"Open forms already hold {MAX_KEPT_MB:,} MB of uploads, which is the limit; "
                    "close some tabs and wait a few minutes, or use `paretoscope fit`."
                )
            upload = Upload(self.new_folder() / file_name(name), len(content))
            weakref.finalize(upload, shutil.rmtree, upload.path.parent, ignore_errors=True)
            self._kept.add(upload)
        with writing(Path(upload.path.name)):
            upload.path.write_bytes(content)
        return upload

    @contextmanager
    def passing(self, name: str, content: bytes) -> Iterator[Path]:
        """A path for one reading. On Linux it is in memory, which a read-only server allows."""
        if not hasattr(os, "memfd_create"):
            upload = self.keep(name, content)
            yield upload.path
            return
        _check_size(content)
        with open(os.memfd_create("upload"), "wb") as file:
            file.write(content)
            file.flush()
            path = Path(f"/proc/self/fd/{file.fileno()}")
            try:
                yield path
            except InputError as error:
                first, *rest = parts_of(error)
                if isinstance(first, str):
                    first = re.sub(f"^{path.name!r}", lambda _: repr(name), first)
                raise InputError(first, *rest) from None


def _check_size(content: bytes) -> None:
    if len(content) > MAX_UPLOAD_MB * MB:
        raise InputError(
            f"An upload may have {MAX_UPLOAD_MB} MB; save the table as Parquet, or use the "
            "command line."
        )


def _sweep(served: Path) -> None:
    """Remove what killed servers left."""
    for lock in served.glob(f"{PREFIX}*/{LOCK}"):
        if not (lock.is_symlink() or lock.parent.is_symlink()):
            # A lock that is held raises a TimeoutError, which is an OSError.
            with suppress(OSError), FileLock(lock, timeout=0):
                shutil.rmtree(lock.parent, ignore_errors=True)


shared_scratch = cache(Scratch)
