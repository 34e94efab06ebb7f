"""A choice as the bytes of a file."""

import io
from typing import TYPE_CHECKING

from mol_core.problem.errors import InputError

if TYPE_CHECKING:
    from mol_core.study.choice import Choice

FORMATS = ("joblib",)


def to_bytes(choice: "Choice", suffix: str) -> bytes:
    if suffix not in FORMATS:
        raise InputError(f"There is no {suffix!r} format; end the file's name in .joblib.")
    import joblib

    file = io.BytesIO()
    joblib.dump(choice.pipeline, file, compress=3)
    return file.getvalue()
