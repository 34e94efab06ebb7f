"""Some of a study's models with none of its rows: enough to predict, to export and to check."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from mol_core.errors import InputError
from mol_core.learning.features.part import Part
from mol_core.learning.features.words import Words
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.problem import Problem
from mol_core.record import layout, migrations
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.calibration import UNCHANGED, Calibration
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.outline import Extent, Outline
from mol_core.record.record import Indices, Record
from mol_core.tables.cells.periods import spell_period, unit_of

PROBE_ROWS, PROBE_WORDS = 32, 8
# Days.
QUARTER = 92
MODEL_KEYS = ("ids", "weights", "estimated", "exact")
BACKGROUND = "background.npz"


def needs_rows(what: str) -> InputError:
    return InputError(
        f"{what} needs the rows that this model was learned from, and it is kept without them. "
        "Check it on labeled rows, or use a model of a study that has its rows."
    )


class RowFree(Record):
    """Its `problem` has an empty table, and its `models` are only those that were kept."""

    @cached_property
    def outline(self) -> Outline:
        stored = self.archive.get("outline.json")
        extents = {name: Extent(*own) for name, own in stored["extents"].items()}
        return Outline(**stored | {"extents": extents})

    @cached_property
    def problem(self) -> Problem:
        return self.blank

    @cached_property
    def data_hash(self) -> str:
        return str(self.archive.get("origin.json")["data_hash"])

    @cached_property
    def held_out(self) -> NoReturn:
        raise needs_rows("Measuring")

    @cached_property
    def scales(self) -> NoReturn:
        raise needs_rows("Picking")

    def background_cells(self) -> np.ndarray:
        if BACKGROUND not in self.archive.parts:
            raise needs_rows("Giving reasons")
        return self.archive.array(BACKGROUND, "cells")

    def calibration(self, model: int) -> Calibration:
        """A model that could not be measured has none."""
        part, id = f"models-{self.models.batch[model]}.npz", self.models.ids[model]
        if f"line.{id}" not in self.archive.keys(part):
            return UNCHANGED
        line, bend = (self.archive.array(part, f"{key}.{id}") for key in ("line", "bend"))
        return Calibration(float(line[0]), line[1:], bend)

    @cached_property
    def probe(self) -> pd.DataFrame:
        rng, extents = np.random.default_rng(0), self.outline.extents
        cells = {
            p.column.name: _made_up(p, extents[p.column.name], rng) for p in self.encoder.parts
        }
        return pd.DataFrame(cells).astype(self.blank.table.dtypes[list(cells)])


def _made_up(part: Part, extent: Extent, rng: np.random.Generator) -> Any:
    """Cells that the model knows, since a user's estimator may refuse any other."""
    column, known = part.column, list[Any](part.categories or [None])
    if isinstance(part, Words):
        words = rng.choice(part.vocabulary.words or ["a"], (PROBE_ROWS, PROBE_WORDS))
        known = list(map(" ".join, words))
    elif column.kind == "date":
        known = list(pd.to_datetime(np.array([extent.low, extent.high]).astype("datetime64[s]")))
        if unit_of(column.date_format):
            # A rounded end need not start a month, a quarter or a week.
            days = (day for end in known for day in pd.date_range(end, periods=QUARTER))
            known = [day for day in days if spell_period(day, column.date_format)]
    elif column.kind != "text":
        known = [8.0, 17.5] if column.clock else [extent.low, extent.high]
    return [known[at] for at in rng.integers(len(known), size=PROBE_ROWS)]


def without_rows(
    store: ModelStore,
    models: Indices,
    calibrations: Callable[[Indices], list[Calibration]],
    outline: Outline,
    recipe: Mapping[str, Any],
) -> Archive:
    """The archive of a `RowFree` record. A model that is not measured has no risks there."""
    record, old, new = store.record, store.archive, Archive()
    summary = replace(
        record.summary,
        recipe=dict(recipe),
        fits={FULL: record.summary.fits[FULL]},
        warnings=[],
        probe=[],
        seconds={},
    )
    migrations.put_summary(new, summary)
    new.put("outline.json", vars(outline))
    new.put("origin.json", {"data_hash": record.data_hash})
    new.put(f"pool-{FULL}.npz", {"size": old.array(f"pool-{FULL}.npz", "size")})
    if not isinstance(record, RowFree) or BACKGROUND in old.parts:
        new.put(BACKGROUND, {"cells": record.background_cells()})
    # The scores that the pool's rows got stay behind.
    words = (
        replace(part, rows=part.rows[:0], crossed=part.crossed[:0]) for part in record.encoder.words
    )
    layout.put_encoder(new, FULL, replace(record.encoder, parts=(*record.encoder.plain, *words)))
    chosen = np.unique(models)
    for batch in dict.fromkeys(record.models.batch[chosen].tolist()):
        members = chosen[record.models.batch[chosen] == batch]
        keys = [*MODEL_KEYS, *["shifts"] * (batch == layout.SHIFTED_BATCH)]
        arrays = {key: record.by_model("models", key, members) for key in keys}
        risks = dict.fromkeys(("risks", "errors"), np.full_like(arrays["weights"], np.nan))
        if f"measured-{batch}.npz" in old.parts:
            risks = {key: record.by_model("measured", key, members) for key in risks}
            for id, own in zip(arrays["ids"], calibrations(members), strict=True):
                if own:
                    arrays |= {
                        f"line.{id}": np.r_[own.slope, own.intercepts],
                        f"bend.{id}": own.bend,
                    }
        new.put(f"models-{batch}.npz", arrays | store.copy_models(new, batch, members))
        new.put(f"measured-{batch}.npz", risks)
    return new
