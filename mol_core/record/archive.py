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
from functools import reduce
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd

from mol_core.errors import InputError

#: Of new studies. One that was loaded keeps its own, since its parts never change.
FORMAT = 2
CHUNK_BYTES = 2**20

Content: TypeAlias = Mapping[str, Any] | pd.DataFrame
# What reading data of the wrong shape raises.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class Stored:
    """A file of a saved study, with what the manifest says about it."""

    path: Path
    size: int
    crc: int
    _sound: set[tuple[int, int, int]] = field(default_factory=set, compare=False)

    def read(self) -> bytes:
        data = self.path.read_bytes()
        if self.path.suffix == ".json":
            # As git checks text out with `core.autocrlf`.
            data = data.replace(b"\r\n", b"\n")
        self._check(zlib.crc32(data))
        return data

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Its checksum is taken once, and again whenever the file has been touched."""
        with self.path.open("rb") as file:
            known = os.fstat(file.fileno())
            if (stamp := (known.st_ino, known.st_mtime_ns, known.st_ctime_ns)) not in self._sound:
                chunks = iter(lambda: file.read(CHUNK_BYTES), b"")
                self._check(reduce(lambda crc, chunk: zlib.crc32(chunk, crc), chunks, 0))
                self._sound.add(stamp)
                file.seek(0)
            yield file

    def _check(self, crc: int) -> None:
        if crc != self.crc:
            raise ValueError(f"the checksum of {self.path.name} has changed")


@dataclass(eq=False)
class Archive:
    """Parts are added and never changed: `.json` data, `.npz` arrays, or a `.parquet` frame."""

    id: str = field(default_factory=lambda: secrets.token_hex(6))
    parts: dict[str, Content | Stored] = field(default_factory=dict)
    format: int = FORMAT
    _read: dict[tuple[str, str], Any] = field(default_factory=dict)

    def put(self, name: str, part: Content) -> None:
        self.parts[name] = json.loads(_json(part)) if name.endswith(".json") else part

    def _part(self, name: str) -> Any:
        if name not in self.parts:
            raise InputError(
                f"The study is damaged: its manifest lacks {name}; restore it from a copy, or fit "
                "it again."
            )
        return self.parts[name]

    def forget(self) -> None:
        """Free what can be read from the folder again."""
        self._read = {}

    def get(self, name: str) -> Any:
        """A JSON or Parquet part."""
        part = self._part(name)
        if not isinstance(part, Stored):
            return part
        read, load = self._read, json.load if name.endswith(".json") else pd.read_parquet
        if (name, "") not in read:
            with reading(part.path):
                read[name, ""] = load(io.BytesIO(part.read()))
        return read[name, ""]

    def array(self, name: str, key: str) -> np.ndarray:
        """One array of an `.npz` part, without reading the others."""
        part = self._part(name)
        if not isinstance(part, Stored):
            return np.asarray(part[key])
        read = self._read
        if (name, key) not in read:
            with (
                reading(part.path),
                part.opened() as file,
                np.load(file, allow_pickle=False) as arrays,
            ):
                read[name, key] = arrays[key]
        return np.asarray(read[name, key])

    def write(self, name: str, file: IO[bytes]) -> None:
        part = self.parts[name]
        if isinstance(part, Stored):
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
