"""Where each of learning's records lies in an archive, and under which keys."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mol_core.errors import GRAVE, from_json, parts_of
from mol_core.front.bound import Bound
from mol_core.learning.distributions import Distributions
from mol_core.learning.features.encoding import Encoder, OneHot, Scaled
from mol_core.learning.features.feature_map import (
    BLOCKS,
    FeatureMap,
    GivenSlopes,
    Kernel,
    Polynomial,
    Ramps,
    Splines,
)
from mol_core.learning.features.history import History
from mol_core.learning.features.monotone import Monotone
from mol_core.learning.features.trees import Trees
from mol_core.learning.features.words import Vocabulary, Words
from mol_core.learning.labeling import Labeling, Losses
from mol_core.learning.sides import Sides
from mol_core.learning.solvers.quadratic import GramMoments
from mol_core.problem.problem import Rows
from mol_core.problem.weighting.weighting import Weighting
from mol_core.record.archive import Archive
from mol_core.record.summary import Summary
from mol_core.tables.columns import Column

FIRST_BATCH, SHIFTED_BATCH, UNTOUCHED_BATCH = "cache", "shifted", "untouched"

# The stored keys never change. A field that has another name than its key is listed in FIELDS.
KEYS: dict[type, str] = {
    Bound: "epsilon proven samples",
    Column: "name kind date_format unusable decimal code_suffix untidy clock placeholders renamed"
    " free_text any_case",
    Scaled: "column fill scale shift clip gaps periods link edge",
    OneHot: "column categories shared",
    Words: "projection shift start rows crossed",
    Rows: "stands_for unit fold test",
    Weighting: "cell weight shifts",
    Labeling: "rows mass label floor size",
    Distributions: "mean offsets",
    Sides: "index low",
    GramMoments: "gram cross square center",
    Polynomial: "columns degree scale",
    Splines: "columns knots",
    Ramps: "columns lows highs sizes",
    GivenSlopes: "slopes",
    Monotone: "signs pairs contrasts",
    Kernel: "stretch landmarks whitening",
    Trees: "starts feature threshold left right value ensemble free leaf_size",
    History: "slopes time series clock span levels seasons",
}
STORED_BLOCKS = BLOCKS | {"history": History, "monotone": Monotone, "given": GivenSlopes}
# Listed among a feature map's blocks, and has no arrays.
SETTLED = "settled"
FIELDS = {"stands_for": "sample_weight"}


def packed(record: object, prefix: str = "") -> dict[str, Any]:
    return {prefix + k: getattr(record, FIELDS.get(k, k)) for k in KEYS[type(record)].split()}


def unpacked(kind: type, read: Callable[[str], Any], prefix: str = "", **given: Any) -> Any:
    return kind(**{FIELDS.get(k, k): read(prefix + k) for k in KEYS[kind].split()} | given)


def model_id(weights: np.ndarray, risks: np.ndarray) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return "m" + hashlib.sha256(weights.tobytes() + risks.tobytes()).hexdigest()[:9]


def get_columns(summary: Summary) -> dict[str, Column]:
    return {entry["name"]: unpacked(Column, entry.__getitem__) for entry in summary.columns}


def put_weighting(archive: Archive, weighting: Weighting) -> None:
    doubts = list(map(parts_of, weighting.doubts))
    archive.put("rows-weights.npz", packed(weighting))
    archive.put("weights.json", {"by_class": weighting.by_class, "doubts": doubts})


def get_weighting(archive: Archive) -> Weighting:
    stored, read = archive.get("weights.json"), partial(archive.array, "rows-weights.npz")
    doubts = tuple(from_json(parts, GRAVE) for parts in stored["doubts"])
    return unpacked(Weighting, read, by_class=stored["by_class"], doubts=doubts)


def put_encoder(archive: Archive, split: str, encoder: Encoder) -> list[dict[str, Any]]:
    """Returns an entry per part. That of free text lists its analyzers; its arrays lie apart."""
    entries = [packed(part) | {"column": part.column.name} for part in encoder.plain]
    arrays: dict[str, np.ndarray] = {}
    for at, part in enumerate(encoder.words, len(entries)):
        known, name = part.vocabulary, part.column.name
        entries.append({"analyzers": list(known.terms), "further": known.further, "column": name})
        arrays |= packed(part, f"{at}.")
        arrays |= {f"{at}.{analyzer}.terms": terms for analyzer, terms in known.terms.items()}
        arrays |= {f"{at}.{analyzer}.idf": idf for analyzer, idf in known.idf.items()}
    if arrays:
        archive.put(f"words-{split}.npz", arrays)
    return entries


def get_encoder(
    archive: Archive, summary: Summary, split: str, entries: list[dict[str, Any]]
) -> Encoder:
    columns, read = get_columns(summary), partial(archive.array, f"words-{split}.npz")
    parts = []
    for at, entry in enumerate(entries):
        column = columns[entry["column"]]
        if "analyzers" in entry:
            terms = {analyzer: read(f"{at}.{analyzer}.terms") for analyzer in entry["analyzers"]}
            idf = {analyzer: read(f"{at}.{analyzer}.idf") for analyzer in terms}
            known = Vocabulary(terms, idf, entry["further"])
            parts.append(unpacked(Words, read, f"{at}.", column=column, vocabulary=known))
        else:
            tuples = {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
            kind = OneHot if "categories" in entry else Scaled
            parts.append(unpacked(kind, {**entry, **tuples}.__getitem__, column=column))
    return Encoder(tuple(parts))


def put_features(archive: Archive, split: str, features: FeatureMap) -> list[str]:
    """Returns the blocks that it has."""
    blocks = [name for name in STORED_BLOCKS if getattr(features, name)]
    arrays: dict[str, np.ndarray] = {}
    for name in blocks:
        arrays |= packed(getattr(features, name), f"{name}.")
    archive.put(f"features-{split}.npz", arrays)
    return blocks + [SETTLED] * features.settled


def get_features(archive: Archive, split: str, blocks: list[str], encoder: Encoder) -> FeatureMap:
    read = partial(archive.array, f"features-{split}.npz")
    kinds = {name: STORED_BLOCKS[name] for name in blocks if name != SETTLED}
    stored = {name: unpacked(kind, read, f"{name}.") for name, kind in kinds.items()}
    features = FeatureMap(encoder.width, start=encoder.start, settled=SETTLED in blocks, **stored)
    if features.trees:
        features.trees.check(encoder.width)
    return features


def put_pool(archive: Archive, split: str, labeling: Labeling) -> None:
    archive.put(f"pool-{split}.npz", packed(labeling))
    if sides := labeling.sides:
        archive.put(f"sides-{split}.npz", packed(sides) | packed(sides.distributions))


def get_pool(archive: Archive, split: str, losses: Losses) -> Labeling:
    sides, read = None, partial(archive.array, f"sides-{split}.npz")
    if any(loss.side for loss in losses):
        sides = unpacked(Sides, read, distributions=unpacked(Distributions, read))
    read = partial(archive.array, f"pool-{split}.npz")
    return unpacked(Labeling, read, losses=losses, sides=sides)


def put_moments(archive: Archive, moments: GramMoments) -> None:
    """Only the upper triangle of each Gram matrix, which includes the penalty."""
    upper = np.triu(np.ones(moments.gram.shape[1:], dtype=bool))
    archive.put("moments.npz", packed(moments) | {"gram": moments.gram[:, upper]})


def get_moments(archive: Archive) -> GramMoments:
    read = partial(archive.array, "moments.npz")
    count, width = read("cross").shape
    upper, gram = np.triu(np.ones((width, width), dtype=bool)), np.empty((count, width, width))
    for matrix, triangle in zip(gram, read("gram"), strict=True):
        matrix[upper] = matrix.T[upper] = triangle
    return unpacked(GramMoments, read, gram=gram, center=float(read("center")))
