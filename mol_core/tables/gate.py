"""Opening a table: find its columns, sample them, and decide how each is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mol_core.errors import InputError, listed
from mol_core.tables.cells import MISSING_SPELLINGS
from mol_core.tables.columns import Column, ReadOptions
from mol_core.tables.conventions import Conventions
from mol_core.tables.conversion import Reading
from mol_core.tables.decisions import decide, note_codes, read_as
from mol_core.tables.names import UNNAMED, find, resolve, unknown_columns
from mol_core.tables.raw import RawTable
from mol_core.tables.remarks import remarks
from mol_core.tables.sample import Sample, take_samples
from mol_core.tables.sources import Source, open_source
from mol_core.tables.table import Partition, Table
from mol_core.tables.usability import IGNORED

Names = Sequence[str]


def open_table(
    source: Source, options: ReadOptions, *, expect: Names = (), ignore: Names = ()
) -> Table:
    """Open a table and decide what each column is.

    `expect` are columns that the user named. They help to find the sheet and the header, and are
    never left out. Those in `ignore` are marked unusable, and no cell of theirs is refused unless
    they are expected too.
    """
    raw = open_source(source, options, [*expect, *ignore, *options.text])
    expected, ignored, literal = (
        {resolve(name, raw.names) for name in names} for names in (expect, ignore, options.text)
    )
    if not raw.names:
        raise InputError("The table has no columns. It needs a target and at least one feature.")
    _check_named_once(raw, expected)
    missing = {name: _missing(options, name in literal) for name in raw.names}
    samples = take_samples(raw, missing, search=True)
    conventions = Conventions(options, raw, [sample.cells for sample in samples.values()])

    readings, notices = [], [*raw.notices, *_repeated_names(raw)]
    for name, sample in samples.items():
        if name not in expected and _is_padding(raw, name, sample):
            continue
        reading = Reading(Column(name, "text"), name, missing[name])
        if name not in literal and (name in expected or name not in ignored):
            reading = decide(reading, sample, conventions, expected=name in expected)
            notices += remarks(reading, sample)
        if name in ignored:
            reading = replace(reading, column=replace(reading.column, unusable=IGNORED))
        readings.append(note_codes(reading, sample))
    return _table(raw, readings, notices, [reading.column.name for reading in readings])


def open_like(
    source: Source, columns: Sequence[Column], options: ReadOptions, *, optional: Names = ()
) -> Table:
    """Open a second table, whose frames then have exactly `columns`.

    A column in `optional` that the table lacks has only missing cells.
    """
    raw = open_source(source, options, [column.name for column in columns], second=True)
    known = {column.name for column in columns}
    unclaimed = [name for name in raw.names if name not in known]
    found = {name: name if name in raw.names else find(name, unclaimed) for name in known}
    lacking = [c.name for c in columns if found[c.name] is None and c.name not in optional]
    if lacking:
        raise unknown_columns(lacking, raw.names)

    literal = {find(name, list(known)) for name in options.text}
    readings = [
        Reading(column, found[column.name], _missing(options, column.name in literal))
        for column in columns
    ]
    missing = {name: MISSING_SPELLINGS for name in raw.names if name.startswith(UNNAMED)}
    missing |= {reading.name: reading.missing for reading in readings if reading.name is not None}
    samples = take_samples(raw, missing, search=False)
    cells = [sample.cells for sample in samples.values()]
    conventions = Conventions(options, raw, cells, second=True)
    readings = [
        reading if reading.name is None else read_as(reading, samples[reading.name], conventions)
        for reading in readings
    ]
    padding = {name for name, sample in samples.items() if _is_padding(raw, name, sample)}
    return _table(raw, readings, raw.notices, [name for name in raw.names if name not in padding])


def _table(
    raw: RawTable, readings: Sequence[Reading], notices: Sequence[str], raw_names: Names
) -> Table:
    return Table(
        columns=tuple(reading.column for reading in readings),
        notices=tuple(dict.fromkeys(notices)),
        partitions=tuple(Partition(piece, tuple(readings)) for piece in raw.pieces),
        raw_names=tuple(raw_names),
        likely_rows=raw.likely_rows,
    )


def _missing(options: ReadOptions, literal: bool) -> tuple[str, ...]:
    declared = tuple(str(spelling).strip() for spelling in options.missing)
    return ("", *declared) if literal else MISSING_SPELLINGS + declared


def _is_padding(raw: RawTable, name: str, sample: Sample) -> bool:
    return raw.typed_by_hand and name.startswith(UNNAMED) and not len(sample.cells)


def _check_named_once(raw: RawTable, expected: set[str]) -> None:
    for name in sorted(expected):
        if raw.written.count(name) > 1:
            raise InputError(f"The table has several columns named {name!r}. Rename all but one.")


def _repeated_names(raw: RawTable) -> list[str]:
    counts = Counter(raw.written)
    pairs = zip(raw.names, raw.written, strict=True)
    renamed = [name for name, was in pairs if was.strip() and counts[was] > 1 and name != was]
    return [f"Columns that repeat a name are called {listed(renamed)}."] if renamed else []
