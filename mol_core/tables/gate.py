"""Opening a table: find its columns, sample them, and decide how each is read."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mol_core.errors import InputError, listed
from mol_core.tables.cells.arrow_types import MISSING_SPELLINGS
from mol_core.tables.cells.conventions import Conventions
from mol_core.tables.cells.conversion import Reading
from mol_core.tables.cells.period_columns import Verdict, find_periods
from mol_core.tables.cells.placeholders import as_categories
from mol_core.tables.columns import Column, ReadOptions, Target
from mol_core.tables.decisions import as_periods, decide, note_case, note_codes, read_as
from mol_core.tables.names import UNNAMED, find, resolve, unknown_columns
from mol_core.tables.reading.failures import about, naming
from mol_core.tables.reading.raw import RawTable, Second
from mol_core.tables.reading.sources import Source, open_source
from mol_core.tables.remarks import on_categories, remark
from mol_core.tables.sample import Sample, take_samples
from mol_core.tables.table import Partition, Table
from mol_core.tables.usability import IGNORED, INDEX

Names = Sequence[str]


def open_table(
    source: Source,
    options: ReadOptions,
    *,
    expect: Names = (),
    ignore: Names = (),
    free_text: Names = (),
    targets: Mapping[str, Target] | None = None,
    time: str | None = None,
    settled: Mapping[str, Column] | None = None,
) -> Table:
    """Open a table and decide what each column is.

    `expect` are columns that the user named, `targets` among them. They help to find the sheet and
    the header, and are never left out. Those in `ignore` are marked unusable, and no cell of theirs
    is refused unless they are expected too. Those in `free_text` are text, whatever they look like.
    `time` is the one that the user says orders the rows. `settled` columns are not decided again.
    """
    raw = open_source(source, options, [*expect, *ignore, *options.text, *free_text])
    expected, ignored, literal, language = (
        {resolve(name, raw.names) for name in names}
        for names in (expect, ignore, options.text, free_text)
    )
    if not raw.names:
        raise InputError("The table has no columns. It needs a target and at least one feature.")
    _check_named_once(raw, expected | language)
    targets = {resolve(name, raw.names): target for name, target in (targets or {}).items()}
    time = time and resolve(time, raw.names)
    as_text = {}
    for name in raw.names:
        column = Column(name, "text", free_text=name in language)
        as_text[name] = _reading(column, name, options, targets, literal)
    samples = take_samples(raw, {name: as_text[name].missing for name in raw.names}, search=True)
    conventions = Conventions(options, raw, samples)
    left_out = dict.fromkeys(raw.index - expected - literal - language, INDEX)
    left_out |= dict.fromkeys(ignored, IGNORED)

    readings, notices = [], [*raw.notices, _on_repeated_names(raw)]
    for name, sample in samples.items():
        if name not in expected and _is_padding(raw, sample):
            continue
        if settled and name in settled:
            reading = _reading(settled[name], name, options, targets, literal)
            readings.append(read_as(reading, sample, conventions))
            continue
        reading, named = as_text[name], name in expected
        if name in literal:
            notices.append(on_categories(sample))
        elif name not in language and (named or name not in left_out):
            numeric = name in targets and targets[name].numeric
            periods = Verdict()
            if name not in targets:
                periods = find_periods(sample, reading.missing, time=name == time)
            if periods.doubt and name == time:
                raise InputError(periods.doubt)
            if periods.date_format:
                reading = as_periods(reading, sample, conventions, periods.date_format)
            else:
                reading = decide(reading, sample, conventions, expected=named, numeric=numeric)
            reading = note_case(reading, sample)
            notices += [
                remark(reading, sample),
                periods.doubt if reading.column.kind != "date" else None,
            ]
        else:
            reading = note_case(reading, sample)
        unusable = left_out.get(name, reading.column.unusable)
        column = replace(reading.column, unusable=unusable, renamed=raw.renamed)
        readings.append(note_codes(replace(reading, column=column), sample))
        if unusable == INDEX:
            notices.append(remark(readings[-1], sample))
    names = [reading.column.name for reading in readings]
    return _table(raw, readings, list(filter(None, notices)), names)


def open_like(
    source: Source,
    columns: Sequence[Column],
    options: ReadOptions,
    *,
    optional: Names = (),
    targets: Mapping[str, Target] | None = None,
    learned: Names = (),
    second: Second | None = None,
) -> Table:
    """Open a second table, whose frames then have exactly `columns`.

    A column in `optional` that the table lacks has only missing cells. `learned` are placeholders
    with which the columns were first read, and whose values they already hold.
    """
    second, known = second or Second(), [column.name for column in columns]
    with naming(second.title):
        needed = [name for name in known if name not in optional]
        raw = open_source(source, options, needed, second)
        unclaimed = [name for name in raw.names if name not in known]
        found = {name: name if name in raw.names else find(name, unclaimed) for name in known}
        if lacking := [name for name in needed if found[name] is None]:
            raise unknown_columns(lacking, raw.names)

        literal = {find(name, known) for name in options.text}
        readings = [
            _reading(column, found[column.name], options, targets or {}, literal, learned)
            for column in columns
        ]
        missing = {name: MISSING_SPELLINGS for name in raw.names if name.startswith(UNNAMED)}
        missing |= {each.name: each.missing for each in readings if each.name is not None}
        samples = take_samples(raw, missing, search=False)
        conventions = Conventions(options, raw, samples, second=True)
        for place, reading in enumerate(readings):
            if reading.name is not None:
                readings[place] = read_as(reading, samples[reading.name], conventions)
    padding = {name for name, sample in samples.items() if _is_padding(raw, sample)}
    names = [name for name in raw.names if name not in padding]
    return _table(raw, readings, raw.notices, names, second.title)


def _table(
    raw: RawTable, readings: Sequence[Reading], notices: Names, raw_names: Names, title: str = ""
) -> Table:
    return Table(
        columns=tuple(reading.column for reading in readings),
        notices=tuple(about(title, said) if title else said for said in dict.fromkeys(notices)),
        partitions=tuple(Partition(piece, tuple(readings), title) for piece in raw.pieces),
        raw_names=tuple(raw_names),
        likely_rows=raw.likely_rows,
        typed=not raw.typed_by_hand,
        sheet=raw.sheet,
        title=title,
    )


def _reading(
    column: Column,
    name: str | None,
    options: ReadOptions,
    targets: Mapping[str, Target],
    literal: Collection[str | None],
    learned: Names = (),
) -> Reading:
    own = targets.get(column.name, Target()).missing
    declared = tuple(str(spelling).strip() for spelling in (*options.missing, *own))
    usual = ("",) if column.name in literal else MISSING_SPELLINGS
    return Reading(column, name, (*usual, *as_categories(declared), *learned), declared)


def _is_padding(raw: RawTable, sample: Sample) -> bool:
    return raw.typed_by_hand and sample.name.startswith(UNNAMED) and not len(sample.cells)


def _check_named_once(raw: RawTable, expected: set[str]) -> None:
    for name in sorted(expected):
        if raw.written.count(name) > 1:
            raise InputError(f"The table has several columns named {name!r}. Rename all but one.")


def _on_repeated_names(raw: RawTable) -> str | None:
    counts = Counter(raw.written)
    pairs = zip(raw.names, raw.written, strict=True)
    renamed = [name for name, was in pairs if was.strip() and counts[was] > 1 and name != was]
    return f"Columns that repeat a name are called {listed(renamed)}." if renamed else None
