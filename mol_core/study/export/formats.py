"""A choice as the bytes of a file."""

from typing import TYPE_CHECKING

from mol_core.errors import InputError
from mol_core.study.export.pickling import dumped

if TYPE_CHECKING:
    from mol_core.study.choice import Choice

FORMATS = ("joblib", "skops", "onnx")


def obstacle(choice: "Choice", suffix: str) -> str | None:
    """Why this format cannot express this model, or None. It builds nothing."""
    if suffix not in FORMATS:
        return (
            f"There is no {suffix!r} format; end the file's name in .joblib, .skops or .onnx, in "
            ".zip for a bundle, or in .html for the page."
        )
    store = choice._solver.store
    if suffix == "onnx" and store.record.encoder.words:
        return "ONNX cannot split free text into words as this model does; use .joblib or .skops."
    return store.onnx_obstacle if suffix == "onnx" else None


def to_bytes(choice: "Choice", suffix: str) -> bytes:
    if reason := obstacle(choice, suffix):
        raise InputError(reason)
    if suffix == "onnx":
        from mol_core.study.export.onnx_file import onnx_bytes

        return onnx_bytes(choice)
    data, copy = dumped(choice.pipeline, suffix)
    if not choice._solver.store.predicts_alike(copy, choice._model):
        raise InputError(
            f"Loaded from .{suffix}, this model predicts differently from the study, so nothing "
            "was written; try another format."
        )
    return data
