"""A study's parts by file name, in memory or read from its folder on first use.

A study that was just learned and one that was loaded are both views of an archive, so saving and
loading cannot change one.
"""

import io
import json
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd

from mol_core.errors import InputError

#: Of new studies. One that was loaded keeps its own, since its parts never change.
FORMAT = 2

Part: TypeAlias = Mapping[str, Any] | pd.DataFrame
# What reading data of the wrong shape raises.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class Stored:
    """A file of a saved study, with what the manifest says about it."""

    path: Path
    size: int
    crc: int

    def read(self) -> bytes:
        data = self.path.read_bytes()
        if zlib.crc32(data) != self.crc:
            raise ValueError("its checksum has changed")
        return data


@dataclass(eq=False)
class Archive:
    """Parts are added and never changed: `.json` data, `.npz` arrays, or a `.parquet` frame."""

    id: str = field(default_factory=lambda: secrets.token_hex(6))
    parts: dict[str, Part | Stored] = field(default_factory=dict)
    format: int = FORMAT
    _read: dict[tuple[str, str], Any] = field(default_factory=dict)

    def put(self, name: str, part: Part) -> None:
        self.parts[name] = json.loads(_json(part)) if name.endswith(".json") else part

    def get(self, name: str) -> Any:
        """A JSON or Parquet part."""
        part = self.parts[name]
        if not isinstance(part, Stored):
            return part
        if (name, "") not in self._read:
            with reading(part.path):
                data = io.BytesIO(part.read())
                self._read[name, ""] = (json.load if name.endswith(".json") else pd.read_parquet)(
                    data
                )
        return self._read[name, ""]

    def array(self, name: str, key: str) -> np.ndarray:
        """One array of an `.npz` part, without reading the others. The zip checks its own sums."""
        part = self.parts[name]
        if not isinstance(part, Stored):
            return np.asarray(part[key])
        if (name, key) not in self._read:
            with reading(part.path), np.load(part.path, allow_pickle=False) as arrays:
                self._read[name, key] = arrays[key]
        return np.asarray(self._read[name, key])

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
