"""The encoding of a table or a recipe."""

import math

import charset_normalizer

# Unrestricted, charset_normalizer garbles many Windows files.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# No scoring of how much like prose the text looks, since a table never does.
UNSCORED = {"threshold": math.inf, "steps": 1, "chunk_size": 1, "preemptive_behaviour": False}


def detect(data: bytes) -> charset_normalizer.CharsetMatch | None:
    """Its `encoding` is one of the usual ones, and as a string it is the text."""
    return charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, **UNSCORED).best()  # type: ignore[arg-type]
