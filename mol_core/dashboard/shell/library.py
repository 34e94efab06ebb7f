"""The studies that a server offers, with one copy of each in memory for all browsers."""

import ctypes
import gc
import os
import platform
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from mol_core import Study, __version__
from mol_core.dashboard.shell.settings import Settings
from mol_core.demos.catalog import DEMOS
from mol_core.errors import InputError
from mol_core.learning.progress import Progress
from mol_core.record import folder as folders
from mol_core.record.archive import Archive
from mol_core.record.folder import MANIFEST
from mol_core.record.noting import add_to
from mol_core.record.opening import opened
from mol_core.study.loop import keeping
from mol_core.study.study import evaluator_of, record_of

# No folder's name holds a slash, so a demo's key never hides a user's study.
DEMO_PREFIX = "demo/"
# So many stay in memory. Another takes a few seconds to open again.
OPEN_STUDIES = 5


@dataclass(frozen=True)
class Entry:
    """A study that can be opened. `key` names it in the address; `demo` is a key of `DEMOS`."""

    key: str
    title: str
    path: Path
    description: str = ""
    credit: str = ""
    demo: str | None = None

    @property
    def name(self) -> str:
        """A short name, for files."""
        return self.demo or self.title


@dataclass
class _Slot:
    """The `archive` outlasts a study that was put aside, with any models that are not saved.

    `stored` is what the archive held when it last was all that the folder of this `stamp` has.
    """

    study: Study | None = None
    archive: Archive | None = None
    used: float = 0.0
    saved: bool = True
    stamp: object = None
    stored: object = None
    lock: threading.RLock = field(default_factory=threading.RLock)


class Library:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._slots: dict[str, _Slot] = {}

    @property
    def single(self) -> bool:
        """Whether the served folder is itself a study, which leaves no place for new ones."""
        return (self.settings.folder / MANIFEST).is_file()

    def entries(self) -> dict[str, Entry]:
        """By key: the user's studies, then the demos.

        An address is only ever looked up here and never joined to a path, so it cannot reach
        outside the served folder.
        """
        entries = [Entry(path.name, unquote(path.name), path) for path in self._folders()]
        if self.settings.demos:
            caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            cached = caches / "paretoscope" / __version__
            for name, demo in DEMOS.items():
                key, path = DEMO_PREFIX + name, cached / name
                entries.append(Entry(key, demo.title, path, demo.description, demo.credit, name))
        found = {entry.key: entry for entry in entries}
        if deleted := set(self._slots) - found.keys():
            for key in deleted:
                self._slots.pop(key, None)
            _release()
        return found

    def _folders(self) -> list[Path]:
        served = self.settings.folder
        if self.single:
            return [served]
        inside = (p for p in sorted(served.glob("[!.]*")) if p.resolve().is_relative_to(served))
        # One that may not be read is listed, so that opening it can say why it fails.
        return [
            path
            for path in filter(Path.is_dir, inside)
            if not os.access(path, os.R_OK | os.X_OK) or folders.holds_study(path)
        ]

    def can_change(self, entry: Entry) -> bool:
        """Whether decisions and updates go into its folder. A demo's is only a cache."""
        return not (self.settings.read_only or entry.demo) and os.access(entry.path, os.W_OK)

    def can_move(self, entry: Entry) -> bool:
        """Whether it can be renamed and removed."""
        movable = not self.single and os.access(self.settings.folder, os.W_OK)
        return movable and self.can_change(entry)

    def is_learned(self, entry: Entry) -> bool:
        """False for a demo that `open` has yet to learn."""
        return entry.demo is None or self._slot(entry).archive is not None or entry.path.is_dir()

    def open(self, entry: Entry, progress: Progress | bool = False) -> Study:
        """The shared copy, read again when its folder has changed. Raises `InputError`."""
        slot = self._slot(entry)
        slot.used = time.monotonic()
        # Without the lock, so that one browser's exact solve does not hold up the others.
        if (study := slot.study) is not None and slot.stamp == _stamp(entry):
            return study
        with slot.lock:
            stamp = _stamp(entry)
            if slot.archive is not None and slot.stamp == stamp:
                if slot.study is not None:
                    return slot.study
                study = Study(opened(slot.archive, entry.path))
            elif entry.demo is None:
                study = load(entry.path)
                slot.stored = _contents(record_of(study).archive)
            else:
                study, stamp = self._demo(entry.demo, entry.path, progress), _stamp(entry)
                slot.stored = stamp and _contents(record_of(study).archive)
            replaced = slot.study is not None
            slot.study, slot.archive, slot.stamp = study, record_of(study).archive, stamp
        if self._put_aside() or replaced:
            _release()
        return study

    def _put_aside(self) -> bool:
        """Those used longest ago, unless models are being added. False if few are held."""
        held = [slot for slot in list(self._slots.values()) if slot.study]
        for slot in sorted(held, key=lambda slot: slot.used)[:-OPEN_STUDIES]:
            if slot.archive and slot.lock.acquire(blocking=False):
                slot.study = None
                slot.archive.forget()
                slot.lock.release()
        return len(held) > OPEN_STUDIES

    def _demo(self, name: str, path: Path, progress: Progress | bool) -> Study:
        try:
            return load(path)
        except InputError:
            from mol_core.study.learn import learn

            study = learn(DEMOS[name].table(), **DEMOS[name].keywords, progress=progress)
        if not self.settings.read_only:
            shutil.rmtree(path, ignore_errors=True)
            # Without a cache, a demo is only learned again at the next start.
            with suppress(InputError):
                keeping.save(evaluator_of(study), path)
        return study

    @contextmanager
    def adding_to(self, entry: Entry) -> Iterator[Study]:
        """Add models to the shared copy, one browser at a time, and save them if possible."""
        slot = self._slot(entry)
        with slot.lock:
            study = self.open(entry)
            yield study
            slot.saved = self.store(entry, study)

    @contextmanager
    def changing(self, entry: Entry) -> Iterator[Study]:
        """Change the shared copy's ledger and its folder's, or else raise and change neither."""
        with self._slot(entry).lock:
            study = self.open(entry)
            ledger = record_of(study).archive.ledger
            before = ledger.copy().sections
            try:
                yield study
                self._write(entry, study)
            except InputError:
                ledger.sections = before
                raise

    def store(self, entry: Entry, study: Study) -> bool:
        """Add to its folder what the study has gained or noted, if that is possible."""
        with suppress(InputError):
            self._write(entry, study)
            return True
        return False

    def _write(self, entry: Entry, study: Study) -> None:
        if self.settings.read_only:
            raise InputError("This dashboard is read-only; start it without --read-only.")
        slot, archive = self._slot(entry), record_of(study).archive
        with slot.lock:
            if (slot.stamp, slot.stored) == (_stamp(entry), _contents(archive)):
                return
            add_to(evaluator_of(study).solver, entry.path)
            # It is read again only if another writer has added something too.
            stamp = _stamp(entry)
            if slot.archive is archive and _contents(folders.load(entry.path)) == _contents(
                archive
            ):
                slot.stamp, slot.stored = stamp, _contents(archive)

    @contextmanager
    def letting_go(self, entry: Entry) -> Iterator[None]:
        """While its folder is moved, nothing is written to it."""
        with self._slot(entry).lock:
            yield
            self._slots.pop(entry.key, None)

    def is_saved(self, entry: Entry) -> bool:
        """Whether the models that were last added are in its folder."""
        return self._slot(entry).saved

    def _slot(self, entry: Entry) -> _Slot:
        return self._slots.setdefault(entry.key, _Slot())


def _release() -> None:
    """A study and its caches refer to each other, and glibc keeps freed pages until it is asked."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def load(folder: Path) -> Study:
    """Unlike one from `Study.load`, it notes nothing in its folder by itself."""
    return Study(opened(folders.load(folder), folder))


def _contents(archive: Archive) -> object:
    return archive.id, set(archive.parts), archive.ledger.copy().sections


def _stamp(entry: Entry) -> object:
    """Each write makes a new file, which two writes in one tick of the clock would hide."""
    with suppress(OSError):
        known = (entry.path / MANIFEST).stat()
        return known.st_ino, known.st_mtime_ns, known.st_size
    return None


shared_library = cache(Library)
