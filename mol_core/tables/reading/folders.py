"""Which files of a folder make up its table."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from mol_core.errors import InputError

PARQUET = b"PAR1"
ENDINGS = (".parquet", ".parq", ".pq")
# These keep replaced and deleted rows on disk, and only their log says which rows count.
LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/*.metadata.json": "an Iceberg table",
}


def parquet_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files that `pyarrow.dataset` finds: those in Parquet, and the others."""
    partitions = list(takewhile(lambda above: "=" in above.name, [folder, *folder.parents]))
    root = partitions[-1].parent if partitions else folder
    _check_no_log(root.parent if root.name == "data" else root)
    found = {file: _is_parquet(file) for file in _walk(folder, frozenset())}
    if not any(found.values()):
        raise InputError(f"The folder {folder.name!r} has no .parquet files. Name a file in it.")
    return [file for file in found if found[file]], [file for file in found if not found[file]]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, but not in a circle."""
    if folder.resolve() in above:
        return
    _check_no_log(folder)
    for entry in sorted(folder.iterdir()):
        # Writers keep their bookkeeping under such names.
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            yield from _walk(entry, above | {folder.resolve()})
        elif entry.is_file():
            yield entry


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as stream:
        return file.suffix.lower() in ENDINGS or stream.read(len(PARQUET)) == PARQUET


def _check_no_log(folder: Path) -> None:
    for log, table in LOGS.items():
        if any(folder.glob(log)):
            example = ", as in deltalake.DeltaTable(path).to_pandas()" if "Delta" in table else ""
            raise InputError(
                f"The folder {folder.name!r} is {table}, whose files also hold deleted rows. Read "
                f"it with its own library{example}, and pass that or save it as plain Parquet."
            )
