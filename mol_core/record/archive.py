"""A study's parts by file name, in memory or read from its folder on first use.

A study that was just learned and one that was loaded are both views of an archive, so saving and
loading cannot change one.
"""

import io
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.record.ledger import Ledger

#: Of new studies. One that was loaded keeps its own, since its parts never change.
FORMAT = 3
CHUNK_BYTES = 2**20

Content: TypeAlias = Mapping[str, Any] | pd.DataFrame
# What reading data of the wrong shape raises.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class Held:
    """A file's bytes in memory."""

    name: str
    data: bytes

    @property
    def path(self) -> Path:
        return Path(self.name)

    def read(self) -> bytes:
        return self.data

    def load(self, key: str | None) -> Any:
        """A JSON or Parquet file, or one array of an `.npz` file."""
        file = io.BytesIO(self.data)
        if key is not None:
            return np.load(file, allow_pickle=False)[key]
        return json.load(file) if self.name.endswith(".json") else pd.read_parquet(file)


@dataclass(frozen=True)
class Stored:
    """A file of a saved study, with its checksum in the manifest."""

    path: Path
    crc: int
    _sound: set[tuple[int, int, int]] = field(default_factory=set, compare=False)

    def read(self) -> bytes:
        data = self.path.read_bytes()
        if self.path.suffix == ".json":
            # As git checks text out with `core.autocrlf`.
            data = data.replace(b"\r\n", b"\n")
        self._check(zlib.crc32(data))
        return data

    def load(self, key: str | None) -> Any:
        if key is None:
            return Held(self.path.name, self.read()).load(key)
        with self.path.open("rb") as file:
            known, crc = os.fstat(file.fileno()), 0
            # Its checksum is taken once, and again whenever the file has been touched.
            if (stamp := (known.st_ino, known.st_mtime_ns, known.st_ctime_ns)) not in self._sound:
                while chunk := file.read(CHUNK_BYTES):
                    crc = zlib.crc32(chunk, crc)
                self._check(crc)
                self._sound.add(stamp)
                file.seek(0)
            return np.load(file, allow_pickle=False)[key]

    def _check(self, crc: int) -> None:
        if crc != self.crc:
            raise ValueError(f"the checksum of {self.path.name} has changed")


@dataclass(eq=False)
class Archive:
    """Parts are added and never changed: `.json` data, `.npz` arrays, or a `.parquet` frame.

    date: when it was learned. parents: the ids of the studies that it updates, the latest last.
    home: the folder in which an export or a sheet is noted at once.
    """

    id: str = field(default_factory=lambda: secrets.token_hex(6))
    parts: dict[str, Content | Stored | Held] = field(default_factory=dict)
    format: int = FORMAT
    date: datetime = field(default_factory=lambda: datetime.now(UTC))
    parents: tuple[str, ...] = ()
    ledger: Ledger = field(default_factory=Ledger)
    home: Path | None = None
    _read: dict[tuple[str, str | None], Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds all of its files, and writes to no folder until it is saved."""
        return vars(self) | {"parts": self._detached(), "home": None, "_read": {}}

    def put(self, name: str, part: Content) -> None:
        self.parts[name] = json.loads(_json(part)) if name.endswith(".json") else part

    def forget(self) -> None:
        """Free what can be read from the folder again."""
        self._read = {}

    def get(self, name: str, key: str | None = None) -> Any:
        """A JSON or Parquet part, or one array of an `.npz` part without reading the others."""
        if name not in self.parts:
            raise InputError(
                f"The study is damaged: its manifest lacks {name}; restore it from a copy, or fit "
                "it again."
            )
        part, read = self.parts[name], self._read
        if not isinstance(part, Stored | Held):
            return part if key is None else part[key]
        if (name, key) not in read:
            with reading(part.path):
                read[name, key] = part.load(key)
        return read[name, key]

    def array(self, name: str, key: str) -> np.ndarray:
        return np.asarray(self.get(name, key))

    def keys(self, name: str) -> list[str]:
        """Of an `.npz` part, if there is one."""
        return list(np.load(io.BytesIO(self.held(name).data))) if name in self.parts else []

    def held(self, name: str) -> Held:
        """A part as its file."""
        self.write(name, file := io.BytesIO())
        return Held(name, file.getvalue())

    def detach(self) -> None:
        """Read all files, so that it outlasts its folder."""
        self.parts |= self._detached()

    def _detached(self) -> dict[str, Content | Stored | Held]:
        return {
            k: self.held(k) if isinstance(own, Stored) else own for k, own in self.parts.items()
        }

    def write(self, name: str, file: IO[bytes]) -> None:
        part = self.parts[name]
        if isinstance(part, Stored | Held):
            with reading(part.path):
                data = part.read()
            file.write(data)
        elif isinstance(part, pd.DataFrame):
            part.to_parquet(file, index=False, compression="zstd")
        elif name.endswith(".json"):
            file.write(_json(part).encode())
        else:
            # Masses and labels repeat a lot; coefficients and moments do not compress.
            repeats = name.startswith(("pool-", "rows", "estimators-", "words-"))
            (np.savez_compressed if repeats else np.savez)(file, allow_pickle=False, **part)


def _json(data: object) -> str:
    return json.dumps(data, indent=1, default=lambda array: array.tolist())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into an error that names it."""
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, *MALFORMED) as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise InputError(
            f"{str(path)!r} is damaged or was replaced ({cause}); open the study again, restore it "
            "from a copy, or fit it again."
        ) from error
