"""Estimators as bytes that have been seen to load again."""

import io
import pickle
import zipfile
from typing import Any

from mol_core.errors import InputError, cause_of


def loaded(data: bytes, library: str) -> Any:
    """This runs code from `data`."""
    if library == "joblib":
        import joblib

        return joblib.load(io.BytesIO(data))
    import skops.io

    return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))


def dumped(estimator: Any, library: str) -> tuple[bytes, Any]:
    """The bytes from "joblib" or "skops", and the copy that they give."""
    try:
        # skops stores a function's name without asking whether that name leads back to it.
        pickle.dumps(estimator)
    except Exception as error:
        raise InputError(
            f"Your estimator cannot be stored ({cause_of(error)}), so nothing was written. Define "
            "each lambda, inner function or inner class at the top level of a module, and learn "
            "again."
        ) from error
    try:
        data = _bytes(estimator, library)
        return data, loaded(data, library)
    except Exception as error:
        other = "skops" if library == "joblib" else "joblib"
        raise InputError(
            f"{library} cannot store this estimator and load it again ({cause_of(error)}), so "
            f"nothing was written. Export the models that you need as .{other}."
        ) from error


def _bytes(estimator: Any, library: str) -> bytes:
    if library == "joblib":
        import joblib

        joblib.dump(estimator, file := io.BytesIO(), compress=3)
        return file.getvalue()
    import skops.io

    return bytes(skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED))
