"""A choice as the bytes of a file."""

import io
import zipfile
from typing import TYPE_CHECKING

from mol_core.errors import InputError

if TYPE_CHECKING:
    from mol_core.study.choice import Choice

FORMATS = ("joblib", "skops", "onnx")


def obstacle(choice: "Choice", suffix: str) -> str | None:
    """Why this format cannot express this model, or None. It builds nothing."""
    if suffix not in FORMATS:
        return (
            f"There is no {suffix!r} format; end the file's name in .joblib, .skops or .onnx, or "
            "in .zip for a bundle from the command line."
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
    if suffix == "skops":
        return _skops_bytes(choice)
    import joblib

    file = io.BytesIO()
    joblib.dump(choice.pipeline, file, compress=3)
    return file.getvalue()


def _skops_bytes(choice: "Choice") -> bytes:
    import skops.io
    from skops.io.exceptions import UnsupportedTypeException

    pipeline = choice.pipeline
    try:
        return bytes(skops.io.dumps(pipeline, compression=zipfile.ZIP_DEFLATED))
    except (UnsupportedTypeException, TypeError) as error:
        raise InputError(f"skops cannot store this model ({error}); use .joblib.") from error
