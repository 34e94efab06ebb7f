"""A study's folder: `manifest.json` lists the files of one `data-ID` subfolder.

Files are written first and the manifest is replaced last, so a reader sees the old study or the
new one. Writers take turns behind a lock, and each adds to what the manifest lists by then.
"""

import json
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mol_core.errors import InputError
from mol_core.record.archive import FORMAT, Archive, Stored, reading
from mol_core.record.files import PARTIAL, locked, replacing, writing
from mol_core.record.ledger import SECTIONS, SHIPPED, Entries, Ledger

MANIFEST = "manifest.json"
LOCK = ".lock"
KIND = "paretoscope study"
#: An optional part, which the dashboard adds.
ADVICE = "advice.json"

_DATA = re.compile(r"data-[0-9a-f]{12}")
# A writer that is adding parts has their files there before it lists them.
_ADDED = re.compile(rf"(models|measured|estimators)-m[0-9a-f]+\.npz|{re.escape(ADVICE)}")
_PART = re.compile(r"[a-z0-9-]+\.(json|npz|parquet|zip)")


def check_destination(folder: Path) -> None:
    """Only a new folder, an empty one, or one that holds a study may be written to."""
    with writing(folder):
        nearest = _nearest(folder)
        if not nearest.is_dir():
            raise InputError(f"{str(nearest)!r} is a file; name a new folder for the study.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"{str(nearest)!r} cannot be written to; name another folder.")
        if manifest := _manifest(folder):
            _check_format(folder, manifest)
        elif folder.exists() and not all(_is_ours(path.name) for path in folder.iterdir()):
            raise InputError(
                f"{str(folder)!r} holds something other than a readable study; name a new or empty "
                "folder."
            )


def check_locks(folder: Path) -> None:
    """So that a file system without them is found before a study is learned."""
    probe = _nearest(folder) / f".{secrets.token_hex(4)}{PARTIAL}"
    with writing(folder):
        try:
            with locked(probe):
                pass
        finally:
            probe.unlink(missing_ok=True)


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _is_ours(name: str) -> bool:
    return name == LOCK or name.endswith(PARTIAL) or bool(_DATA.fullmatch(name))


def _manifest(folder: Path) -> dict[str, Any]:
    """Empty if there is no readable one."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get("kind") == KIND else {}


def _check_format(folder: Path, manifest: dict[str, Any]) -> None:
    if manifest.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise InputError(
            f"The study {str(folder)!r} has format {manifest['format']!r}, and this version "
            f"reads formats 1 to {FORMAT}; upgrade Paretoscope."
        )


def holds_study(folder: Path) -> bool:
    """Whole or damaged."""
    return bool(_manifest(folder)) or any(_DATA.fullmatch(p.name) for p in folder.glob("data-*"))


def id_in(folder: Path) -> str | None:
    """Of the study that it holds, by the manifest alone."""
    return _manifest(folder).get("id")


def has_shipped(folder: Path) -> bool:
    """Whether it is known to hold a model that was kept or exported, by the manifest alone."""
    manifest = _manifest(folder)
    packed = any(name.endswith(".zip") for name in manifest.get("files", ()))
    return packed or SHIPPED in manifest.get("ledger", ())


def save(archive: Archive, folder: Path, inherit: Callable[[Path], None] | None = None) -> None:
    """Add to the same study, or replace another. `inherit` is called first with that one."""
    check_destination(folder)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / LOCK):
            before = _manifest(folder)
            if before and before.get("id") != archive.id:
                _check_no_update_is_lost(archive, folder, before)
                if inherit:
                    inherit(folder)
                    seen = folder if before.get("id") in archive.parents else None
                    archive.ledger = Ledger(
                        archive.ledger.merged(before.get("ledger", {}), seen, SECTIONS)
                    )
            _write(archive, folder, before if before.get("id") == archive.id else {}, SECTIONS)


def add(archive: Archive, folder: Path, sections: Collection[str] = SECTIONS) -> None:
    """New models and these sections of the ledger, if the folder still holds this study."""
    check_destination(folder)
    with writing(folder):
        if id_in(folder) == archive.id:
            with locked(folder / LOCK):
                if (before := _manifest(folder)).get("id") == archive.id:
                    return _write(archive, folder, before, sections)
    raise InputError(f"The study in {str(folder)!r} was replaced meanwhile; open it again.")


def _check_no_update_is_lost(archive: Archive, folder: Path, before: dict[str, Any]) -> None:
    shared = {archive.id, *archive.parents} & set(before.get("parents", ()))
    if shared and before.get("id") not in archive.parents:
        raise InputError(
            f"The study in {str(folder)!r} has an update that this one lacks, whose rows would be "
            "lost; open it again and go on from there, or save into another folder."
        )


def _write(
    archive: Archive, folder: Path, before: dict[str, Any], sections: Collection[str]
) -> None:
    """`before` is the manifest of the same study, if the folder has it."""
    data, files = folder / f"data-{archive.id}", dict(before.get("files", {}))
    data.mkdir(exist_ok=True)
    try:
        for name in list(archive.parts):
            if name not in files or not (data / name).is_file():
                files[name] = _write_part(archive, data / name)
        ledger = archive.ledger.merged(
            before.get("ledger", {}), folder if before else None, sections
        )
        with replacing(folder / MANIFEST) as file:
            file.write(json.dumps(_about(archive, ledger) | {"files": files}, indent=1).encode())
        archive.ledger.saved_in(folder, sections)
    finally:
        _sweep(folder)


def _about(archive: Archive, ledger: dict[str, Entries]) -> dict[str, Any]:
    """An older study keeps its number until it holds what its own release would drop."""
    about = {"kind": KIND, "format": archive.format, "id": archive.id}
    if archive.format < FORMAT and not (ledger or any(n.endswith(".zip") for n in archive.parts)):
        return about
    about |= {"format": FORMAT, "parts_format": archive.format, "date": archive.date.isoformat()}
    return about | {"parents": list(archive.parents), "ledger": ledger}


def _write_part(archive: Archive, path: Path) -> dict[str, int]:
    with replacing(path) as file:
        archive.write(path.name, file)
    content = path.read_bytes()
    return {"size": len(content), "crc": zlib.crc32(content)}


def _sweep(folder: Path) -> None:
    """Remove a replaced study's data, and what failed or killed writers left."""
    manifest = _manifest(folder)
    if not manifest and (folder / MANIFEST).exists():
        return
    current = f"data-{manifest.get('id')}"
    for path in folder.iterdir():
        if _DATA.fullmatch(path.name) and path.name != current:
            shutil.rmtree(path, ignore_errors=True)
    for path in (*folder.glob(f".*{PARTIAL}"), *folder.glob(f"data-*/.*{PARTIAL}")):
        path.unlink(missing_ok=True)


def load(folder: Path) -> Archive:
    manifest = _manifest(folder)
    if not manifest:
        if any(folder.glob("data-*")) or (folder / MANIFEST).exists():
            raise InputError(
                f"The study {str(folder)!r} is damaged: its {MANIFEST} is missing or unreadable; "
                "restore it from a copy, or fit it again into a new folder."
            )
        raise InputError(f"{str(folder)!r} is not a study; name the folder of a saved one.")
    _check_format(folder, manifest)
    with reading(folder):
        data, parts = f"data-{manifest['id']}", {}
        for name, entry in manifest["files"].items():
            path = folder.absolute() / data / name
            named = _DATA.fullmatch(data) and _PART.fullmatch(name)
            if not named or not path.resolve().is_relative_to(folder.resolve()):
                raise ValueError("it lists a file outside of itself")
            parts[name] = Stored(path, entry["crc"])
            if not path.is_file() or not _has_size(parts[name], entry["size"]):
                raise ValueError(f"{name} is missing or has another size")
        for name in sorted(set(os.listdir(folder / data)) - parts.keys()):
            if _PART.fullmatch(name) and not _ADDED.fullmatch(name):
                raise ValueError(f"its {MANIFEST} lacks {name}")
        written = datetime.fromtimestamp((folder / data).stat().st_mtime, UTC).isoformat()
        archive = Archive(
            manifest["id"],
            dict(parts),
            manifest.get("parts_format", manifest["format"]),
            datetime.fromisoformat(manifest.get("date", written)),
            tuple(manifest.get("parents", ())),
            Ledger(manifest.get("ledger")),
        )
    archive.ledger.saved_in(folder)
    return archive


def _has_size(part: Stored, size: int) -> bool:
    """Text may have other line ends than it was written with."""
    if part.path.stat().st_size == size:
        return True
    return part.path.suffix == ".json" and len(part.read()) == size
