"""Where each of learning's records lies in an archive, and how it is read back."""

import hashlib
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features.feature_map import BLOCKS, FeatureMap
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.quadratic import Moments
from mol_core.problem.losses import Divergence, Loss, Undefined, is_known, loss_named
from mol_core.problem.objectives import Objective
from mol_core.problem.problem import Problem, Rows
from mol_core.study.storage.archive import Archive
from mol_core.study.storage.summary import Summary
from mol_core.tables.columns import Column

FULL = "full"
FIRST_BATCH = "cache"

_LABELING = ("rows", "mass", "label", "floor", "size")


def arrays_of(record: Any) -> dict[str, np.ndarray]:
    return {field.name: np.asarray(getattr(record, field.name)) for field in fields(record)}


def model_id(weights: np.ndarray, risks: np.ndarray) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return "m" + hashlib.sha256(weights.tobytes() + risks.tobytes()).hexdigest()[:9]


def put_problem(archive: Archive, problem: Problem) -> None:
    archive.put("rows.parquet", problem.table)
    archive.put("rows.npz", arrays_of(problem.rows))


def get_columns(summary: Summary) -> dict[str, Column]:
    return {column["name"]: Column(**column) for column in summary.columns}


def get_objectives(summary: Summary) -> tuple[Objective, ...]:
    def loss(name: str) -> Loss | str:
        return name if is_known(name) else Undefined(name, summary.link)

    return tuple(
        Objective(**{**entry, "loss": loss(entry["loss"])}) for entry in summary.objectives
    )


def get_problem(archive: Archive, summary: Summary) -> Problem:
    columns, objectives = get_columns(summary), get_objectives(summary)
    return Problem(
        table=archive.get("rows.parquet"),
        columns=columns,
        features=tuple(columns[name] for name in summary.features),
        objectives=objectives,
        loss_of=tuple(loss_named(objective.loss or "") for objective in objectives),
        classes=tuple(summary.classes),
        class_shares=None if summary.class_shares is None else np.array(summary.class_shares),
        rows=Rows(*(archive.array("rows.npz", field.name) for field in fields(Rows))),
        pool_size=summary.pool_size,
    )


def encoder_data(encoder: Encoder) -> list[dict[str, Any]]:
    return [{**asdict(part), "column": part.column.name} for part in encoder.parts]


def get_encoder(summary: Summary) -> Encoder:
    columns = get_columns(summary)

    def part(entry: dict[str, Any]) -> Scaled | OneHot:
        if "categories" in entry:
            return OneHot(columns[entry["column"]], tuple(entry["categories"]))
        typed: dict[str, Any] = {
            "column": columns[entry["column"]],
            "periods": (*entry["periods"],),
        }
        return Scaled(**entry | typed)

    return Encoder(tuple(map(part, summary.encoder)))


def put_features(archive: Archive, fit: str, features: FeatureMap) -> list[str]:
    """Returns the blocks that it has."""
    present = [name for name in BLOCKS if getattr(features, name)]
    arrays = {
        f"{name}.{key}": array
        for name in present
        for key, array in arrays_of(getattr(features, name)).items()
    }
    archive.put(f"features-{fit}.npz", arrays)
    return present


def get_features(archive: Archive, fit: str, blocks: list[str], inputs: int) -> FeatureMap:
    def block(name: str) -> Any:
        keys = [f"{name}.{field.name}" for field in fields(BLOCKS[name])]
        return BLOCKS[name](*(archive.array(f"features-{fit}.npz", key) for key in keys))

    features = FeatureMap(inputs, **{name: block(name) for name in blocks})
    if features.trees:
        features.trees.check(inputs)
    return features


def put_labeling(archive: Archive, fit: str, labeling: Labeling) -> None:
    archive.put(f"pool-{fit}.npz", {key: getattr(labeling, key) for key in _LABELING})


def get_labeling(archive: Archive, fit: str, losses: tuple[Divergence, ...]) -> Labeling:
    return Labeling(
        **{key: archive.array(f"pool-{fit}.npz", key) for key in _LABELING}, losses=losses
    )


def put_moments(archive: Archive, moments: Moments) -> None:
    """Only the upper triangle of each Gram matrix, which includes the penalty."""
    upper = np.triu(np.ones(moments.gram.shape[1:], dtype=bool))
    archive.put("moments.npz", arrays_of(moments) | {"gram": moments.gram[:, upper]})


def get_moments(archive: Archive) -> Moments:
    packed, cross, square, center = (archive.array("moments.npz", f.name) for f in fields(Moments))
    upper = np.triu(np.ones((cross.shape[1], cross.shape[1]), dtype=bool))
    gram = np.empty((len(cross), *upper.shape))
    for matrix, triangle in zip(gram, packed, strict=True):
        matrix[upper] = matrix.T[upper] = triangle
    return Moments(gram, cross, square, float(center))
