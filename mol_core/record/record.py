"""A study's stored data. It neither predicts nor solves, and reads nothing before it is used."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from mol_core.errors import InputError, Message
from mol_core.front.bound import Bound
from mol_core.front.presets import presets
from mol_core.front.scalarizers import Scalarizer, Scales, undominated
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.labeling import Labeling
from mol_core.learning.measuring.band import band
from mol_core.learning.measuring.baselines import CONSTANT, TEACHER
from mol_core.learning.measuring.held_out import HeldOutRows
from mol_core.problem.holding_out.doubts import fold_doubts
from mol_core.problem.holding_out.splits import FULL
from mol_core.problem.links import LINKS, Link
from mol_core.problem.losses import Loss, Undefined, is_custom, loss_named
from mol_core.problem.objectives import Objective
from mol_core.problem.preparing.given_vectors import with_given_vectors
from mol_core.problem.problem import Problem, Rows
from mol_core.problem.service import ServiceLevels, service_levels
from mol_core.record import layout, migrations
from mol_core.record.archive import Archive
from mol_core.record.joint_classes.background import as_frame, background_of
from mol_core.record.outline import Outline, mark_of
from mol_core.record.summary import Summary

#: Models, by their index in `Record.models`.
Indices = Sequence[int] | np.ndarray
# Of a clean frame's columns, by kind. Numbers and booleans are floats.
DTYPES = {"text": "str", "date": "datetime64[s]"}


@dataclass(frozen=True, eq=False)
class Models:
    """Every model of a study, in the order of adding. The first K are the corners.

    weights, estimated: (M, K). exact: (M,) whether it was solved to all digits.
    batch, position: (M,) where its arrays lie. shifts: (M,) what is added to its weights' optimum.
    offered: indices of the models that none dominates, in the order of the front.
    """

    ids: list[str]
    weights: np.ndarray
    estimated: np.ndarray
    exact: np.ndarray
    batch: np.ndarray
    position: np.ndarray
    shifts: np.ndarray

    @cached_property
    def offered(self) -> np.ndarray:
        solved = np.flatnonzero(self.solved)
        kept = solved[undominated(self.estimated[solved])]
        return np.asarray(kept[np.lexsort(-self.weights[kept].T[::-1])])

    @property
    def solved(self) -> np.ndarray:
        """(M,) whether it is the optimum of its weights."""
        return np.asarray((self.shifts == 0) & (self.batch != layout.UNTOUCHED_BATCH))

    @property
    def front(self) -> np.ndarray:
        """Those that are offered, and then any that the study builds on."""
        return np.append(self.offered, np.flatnonzero(self.batch == layout.UNTOUCHED_BATCH))

    @property
    def cached(self) -> np.ndarray:
        """(M,) whether the study was learned with it, and so learning again gives it again."""
        return np.asarray((self.batch == layout.FIRST_BATCH) | ~self.solved)

    @cached_property
    def index(self) -> dict[str, int]:
        return {model: at for at, model in enumerate(self.ids)}

    def best(self, scalarizer: Scalarizer) -> int | None:
        """Of those that are offered, if any is within its limits."""
        best = scalarizer.best(self.estimated[self.offered])
        return None if best is None else int(self.offered[best])


class Record:
    """`losses` are those that it was learned with. A loaded study makes them from their names."""

    def __init__(self, archive: Archive, losses: Sequence[Loss] = ()) -> None:
        self.archive, self._losses = archive, tuple(losses)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.archive, self._losses)

    @cached_property
    def summary(self) -> Summary:
        return migrations.get_summary(self.archive)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(entry["name"] for entry in self.summary.objectives)

    @property
    def link(self) -> Link:
        return LINKS[self.summary.link]

    @property
    def time(self) -> str | None:
        """The column by which it was measured forward."""
        name = self.summary.recipe.get("time")
        return name if any(entry["name"] == name for entry in self.summary.columns) else None

    @property
    def sided(self) -> bool:
        return any("side" in entry for entry in self.summary.objectives)

    @cached_property
    def levels(self) -> ServiceLevels | None:
        return service_levels(self.problem, np.array(self.summary.shares)) if self.sided else None

    @property
    def warnings(self) -> list[Message]:
        return migrations.get_warnings(self.archive)

    @cached_property
    def doubts(self) -> list[Message]:
        """While there is any, no rule is vouched for. Each names what the user has to say."""
        return [
            *fold_doubts(self.problem),
            *migrations.get_label_doubts(self.archive, self.problem),
        ]

    @cached_property
    def models(self) -> Models:
        return self.read_models()

    def read_models(self) -> Models:
        names = [name for name in self.archive.parts if name.startswith("models-")]
        ids, weights, estimated, exact = (
            np.concatenate([self.archive.array(name, key) for name in names])
            for key in ("ids", "weights", "estimated", "exact")
        )
        sizes = [len(self.archive.array(name, "ids")) for name in names]
        batch = np.repeat(
            [name.removeprefix("models-").removesuffix(".npz") for name in names], sizes
        )
        position = np.concatenate([np.arange(size) for size in sizes])
        shifts = np.zeros(len(ids))
        if (shifted := batch == layout.SHIFTED_BATCH).any():
            shifts[shifted] = self.archive.array(f"models-{layout.SHIFTED_BATCH}.npz", "shifts")
        return Models(ids.tolist(), weights, estimated, exact, batch, position, shifts)

    @cached_property
    def scales(self) -> Scales:
        return Scales.of_corners(self.models.estimated[: len(self.names)])

    @property
    def preset_scalarizers(self) -> dict[str, Scalarizer]:
        return presets(self.scales, self.summary.scale, np.array(self.summary.shares))

    @property
    def presets(self) -> dict[str, str]:
        """Each preset's model id. It gives way to a later solve that dominates it."""
        models, ids = self.models, dict(self.summary.presets)
        for name, scalarizer in self.preset_scalarizers.items():
            if models.index[ids[name]] not in models.offered:
                ids[name] = models.ids[models.best(scalarizer) or 0]
        return ids

    def is_untouched(self, model: int) -> bool:
        return bool(self.models.batch[model] == layout.UNTOUCHED_BATCH)

    def repeats_scores(self, model: int) -> bool:
        """Whether it gives a user's own scores as they are. A class alone has none."""
        name = self.summary.recipe.get("build_on", "")
        return self.is_untouched(model) and layout.get_columns(self.summary)[name].kind != "text"

    @property
    def joint_class(self) -> str:
        return str(self.summary.fits[FULL]["model"])

    @property
    def bound(self) -> Bound | None:
        if not (bound := self.summary.bound):
            return None
        alone = len(self.names) == 1
        found: Bound = layout.unpacked(Bound, bound.__getitem__, smoothed=self.sided, alone=alone)
        return found

    @property
    def taught(self) -> bool:
        """Whether teachers pseudo-labeled the pool, or the labels were used alone."""
        return TEACHER in self.summary.baselines

    @cached_property
    def objectives(self) -> tuple[Objective, ...]:
        entries = self.summary.objectives
        losses = self._losses or [self._loss(entry["loss"]) for entry in entries]
        pairs = zip(entries, losses, strict=True)
        return tuple(Objective(**{**entry, "loss": loss}) for entry, loss in pairs)

    def _loss(self, name: str) -> Loss:
        with suppress(InputError):
            return loss_named(name)
        return Undefined(name, self.link.name)

    @cached_property
    def problem(self) -> Problem:
        rows = layout.unpacked(Rows, partial(self.archive.array, "rows.npz"))
        problem = self._problem(self.archive.get("rows.parquet"), rows)
        problem = replace(problem, weighting=migrations.get_weighting(self.archive, problem))
        return replace(
            problem, loss_of=tuple(self._checked(problem, k) for k in range(len(self.names)))
        )

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self.problem, self.encoder)

    @cached_property
    def blank(self) -> Problem:
        """The problem with no row, for those of a new table. It needs only the `outline`."""
        outline, kinds = self.outline, {c["name"]: c["kind"] for c in self.summary.columns}
        table = pd.DataFrame({n: pd.Series(dtype=DTYPES.get(kinds[n], float)) for n in kinds})
        problem = self._problem(table, Rows(*(np.empty(0, t) for t in (float, int, int, bool))))
        losses = [
            Undefined(entry["loss"], self.link.name)
            if is_custom(loss) and not (mark and np.allclose(mark_of(loss) or np.nan, mark))
            else loss
            for loss, mark, entry in zip(
                problem.loss_of, outline.marks, self.summary.objectives, strict=True
            )
        ]
        return replace(
            problem,
            loss_of=tuple(losses),
            class_shares=None if outline.class_shares is None else np.array(outline.class_shares),
            asked={**problem.asked, "positive": outline.sought},
        )

    @cached_property
    def probe(self) -> pd.DataFrame:
        """A few clean rows, on which an export has to predict as its model does."""
        return self.archive.get("probe.parquet")

    @cached_property
    def background(self) -> pd.DataFrame:
        """Made-up clean rows that reasons are measured from."""
        return as_frame(self.encoder, self.background_cells())

    def background_cells(self) -> np.ndarray:
        return background_of(self.problem, self.encoder)

    def _problem(self, table: pd.DataFrame, rows: Rows) -> Problem:
        summary, columns = self.summary, layout.get_columns(self.summary)
        told = summary.recipe.get("keep_together")
        return Problem(
            table=table,
            columns=columns,
            features=tuple(columns[name] for name in summary.features),
            objectives=self.objectives,
            loss_of=tuple(loss_named(objective.loss or "") for objective in self.objectives),
            classes=tuple(summary.classes),
            class_shares=None if summary.class_shares is None else np.array(summary.class_shares),
            rows=rows,
            pool_size=summary.pool_size,
            asked=summary.recipe,
            time=self.time,
            teacher_only=tuple(columns[name] for name in summary.teacher_only),
            keep_together=told if told in columns else summary.found_units,
            units_told=told is not None,
        )

    def with_vectors(self) -> Problem:
        """The problem as its teachers had it. Only new teachers need the sentence vectors."""
        read = partial(self.archive.array, "vectors.npz")
        columns = self.problem.free_text if "vectors.npz" in self.archive.parts else ()
        stored = {it.name: read(str(at)) for at, it in enumerate(columns)}
        return with_given_vectors(replace(self.problem, vectors=stored))

    def _checked(self, problem: Problem, k: int) -> Loss:
        """A custom loss is the study's only if it gives the constant's stored risk again."""
        if not is_custom(loss := problem.loss_of[k]):
            return loss
        held_out = HeldOutRows(problem, problem.splits)
        raw, stored = self.baseline_predictions(CONSTANT)[:, k, :, None], self.rival("baselines")[0]
        with suppress(AttributeError, TypeError, ValueError):
            losses = held_out.losses(k, np.arange(len(raw)), raw)[:, 0]
            if np.isclose(np.average(losses, weights=held_out.weights[:, k]), stored[0, k], atol=0):
                return loss
        return Undefined(self.summary.objectives[k]["loss"], self.link.name)

    @cached_property
    def data_hash(self) -> str:
        """SHA-256 of the rows as they were read. The file's format and name do not change it."""
        table = self.problem.table
        rows = hash_pandas_object(table, index=False).to_numpy().astype("<u8")
        return sha256(repr(list(table)).encode() + rows.tobytes()).hexdigest()

    @cached_property
    def held_out(self) -> HeldOutRows:
        return HeldOutRows(self.problem, self.problem.splits)

    @cached_property
    def encoder(self) -> Encoder:
        return layout.get_encoder(self.archive, self.summary, FULL, self.summary.encoder)

    def encoder_of(self, split: str) -> Encoder:
        """A fit has its own if it is a period's or reads free text, and else the full fit's."""
        own = self.summary.fits[split].get("encoder")
        return layout.get_encoder(self.archive, self.summary, split, own) if own else self.encoder

    def pool(self, split: str = FULL) -> Labeling:
        """A fit's masses and pseudo-labels."""
        return layout.get_pool(self.archive, split, self.problem.losses)

    def by_model(self, part: str, key: str, models: Indices) -> np.ndarray:
        """(M, ...) from the batches' "models" or "measured" files."""
        rows = zip(self.models.batch[list(models)], self.models.position[list(models)], strict=True)
        return np.array([self.archive.array(f"{part}-{b}.npz", key)[at] for b, at in rows])

    def measured(self, models: Indices) -> tuple[np.ndarray, ...]:
        """(M, K) measured risks, and the low and high ends of their band."""
        risks, errors = (self.by_model("measured", key, models) for key in ("risks", "errors"))
        return risks, *band(risks, errors, np.array(self.summary.critical))

    def rival(self, part: str) -> tuple[np.ndarray, ...]:
        """The same for the "supervised" front or the "baselines"."""
        read = partial(self.archive.array, f"{part}.npz")
        return read("risks"), *band(read("risks"), read("errors"), read("critical"))

    def baseline_predictions(self, name: str) -> np.ndarray:
        """(n, K, C) one of `summary.baselines`: its raw prediction for each objective."""
        return self.archive.array(
            "baselines.npz", f"predictions.{self.summary.baselines.index(name)}"
        )

    def supervised(self, key: str) -> np.ndarray:
        """The supervised front's (M, K) "weights", or its (n, C, M) raw "predictions"."""
        return self.archive.array("supervised.npz", key)
