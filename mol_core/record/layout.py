"""Where each of learning's records lies in an archive, and under which keys."""

import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from mol_core.front.bound import Bound
from mol_core.learning.distributions import Distributions
from mol_core.learning.features.encoding import Encoder, OneHot, Part, Scaled
from mol_core.learning.features.feature_map import BLOCKS, FeatureMap, Kernel, Polynomial, Splines
from mol_core.learning.features.trees import Trees
from mol_core.learning.features.words import Vocabulary, Words
from mol_core.learning.labeling import Labeling, Losses
from mol_core.learning.sides import Sides
from mol_core.learning.solvers.quadratic import GramMoments
from mol_core.problem.problem import Rows
from mol_core.record.archive import Archive
from mol_core.record.summary import Summary
from mol_core.tables.cells.placeholders import as_numbers, declared_missing
from mol_core.tables.columns import Column

FIRST_BATCH = "cache"

# The stored keys never change. A field that has another name than its key is listed in FIELDS.
KEYS: dict[type, str] = {
    Bound: "epsilon proven samples",
    Column: "name kind date_format unusable decimal code_suffix untidy clock placeholders renamed"
    " free_text",
    Scaled: "column fill scale shift clip gaps periods",
    OneHot: "column categories",
    Words: "projection shift start rows crossed",
    Rows: "stands_for unit fold test",
    Labeling: "rows mass label floor size",
    Distributions: "mean offsets",
    Sides: "index low",
    GramMoments: "gram cross square center",
    Polynomial: "columns degree scale",
    Splines: "columns knots",
    Kernel: "stretch landmarks whitening",
    Trees: "starts feature threshold left right value ensemble free leaf_size",
}
FIELDS = {"stands_for": "sample_weight"}


def packed(record: object, prefix: str = "") -> dict[str, Any]:
    return {prefix + k: getattr(record, FIELDS.get(k, k)) for k in KEYS[type(record)].split()}


def unpacked(kind: type, read: Callable[[str], Any], prefix: str = "", **given: Any) -> Any:
    return kind(**{FIELDS.get(k, k): read(prefix + k) for k in KEYS[kind].split()} | given)


def model_id(weights: np.ndarray, risks: np.ndarray) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    return "m" + hashlib.sha256(weights.tobytes() + risks.tobytes()).hexdigest()[:9]


def _implied(kind: str, recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A column's optional keys, with the values that they have where they are absent."""
    numbers = as_numbers(declared_missing(recipe))
    placeholders = numbers if kind in ("number", "boolean") else ()
    return {"clock": False, "renamed": False, "free_text": False, "placeholders": placeholders}


def packed_column(column: Column, recipe: Mapping[str, Any]) -> dict[str, Any]:
    implied = _implied(column.kind, recipe)
    return {k: it for k, it in packed(column).items() if k not in implied or it != implied[k]}


def get_columns(summary: Summary) -> dict[str, Column]:
    entries = (_implied(entry["kind"], summary.recipe) | entry for entry in summary.columns)
    return {entry["name"]: unpacked(Column, entry.__getitem__) for entry in entries}


def put_encoder(archive: Archive, split: str, encoder: Encoder) -> list[dict[str, Any]]:
    """Returns an entry per part. That of free text lists its analyzers; its arrays lie apart."""
    entries, arrays = [], dict[str, np.ndarray]()
    for at, part in enumerate(encoder.parts):
        if isinstance(part, Words):
            known = vars(part.vocabulary)
            entry: dict[str, Any] = {"analyzers": list(known["terms"])}
            if part.vocabulary.further:
                entry["further"] = part.vocabulary.further
            arrays |= packed(part, f"{at}.")
            arrays |= {f"{at}.{n}.{k}": it for k in ("terms", "idf") for n, it in known[k].items()}
        else:
            entry = packed(part)
            if isinstance(part, OneHot) and part.shared is not None:
                entry["shared"] = part.shared
        entries.append(entry | {"column": part.column.name})
    if arrays:
        archive.put(f"words-{split}.npz", arrays)
    return entries


def get_encoder(
    archive: Archive, summary: Summary, split: str, entries: list[dict[str, Any]]
) -> Encoder:
    columns, read = get_columns(summary), partial(archive.array, f"words-{split}.npz")

    def part(at: int, entry: dict[str, Any]) -> Part:
        column = columns[entry["column"]]
        if column.free_text:
            names = entry["analyzers"]
            terms, idf = ({n: read(f"{at}.{n}.{k}") for n in names} for k in ("terms", "idf"))
            known = Vocabulary(terms, idf, entry.get("further", ""))
            return unpacked(Words, read, f"{at}.", column=column, vocabulary=known)
        values = {key: tuple(it) if isinstance(it, list) else it for key, it in entry.items()}
        if "categories" in entry:
            return unpacked(OneHot, values.__getitem__, column=column, shared=values.get("shared"))
        return unpacked(Scaled, values.__getitem__, column=column)

    return Encoder(tuple(starmap(part, enumerate(entries))))


def put_features(archive: Archive, split: str, features: FeatureMap) -> list[str]:
    """Returns the blocks that it has."""
    blocks = {name: packed(it, f"{name}.") for name in BLOCKS if (it := getattr(features, name))}
    archive.put(f"features-{split}.npz", {k: v for it in blocks.values() for k, v in it.items()})
    return list(blocks)


def get_features(archive: Archive, split: str, blocks: list[str], encoder: Encoder) -> FeatureMap:
    read = partial(archive.array, f"features-{split}.npz")
    stored = {it: unpacked(BLOCKS[it], read, f"{it}.") for it in blocks}
    features = FeatureMap(encoder.width, start=encoder.start, **stored)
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
    pool: Labeling = unpacked(
        Labeling, partial(archive.array, f"pool-{split}.npz"), losses=losses, sides=sides
    )
    return pool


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
