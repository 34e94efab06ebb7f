"""From the bytes of a table or a recipe to text."""

import math

import charset_normalizer

from mol_core.errors import InputError

# Unrestricted, charset_normalizer garbles many Windows files.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The encoding and the text of the file called `name`."""
    # These settings turn off the scoring of how much like prose the text looks: a table never does.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=ENCODINGS,
        threshold=math.inf,
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{name!r} has bytes that are not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as text in UTF-8."
        )
    if match.encoding == "cp1252":
        _refuse_damaged_utf8(data, name)
    return match.encoding, str(match)


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """Nearly any bytes are valid Windows-1252, so one stray byte would garble all other accents."""
    text = data.decode("utf-8", "replace")
    stray, accents = text.count(UNREADABLE), len(text) - len(text.encode("ascii", "ignore"))
    if 0 < stray <= accents - stray:
        line = len((text.partition(UNREADABLE)[0] + UNREADABLE).splitlines())
        raise InputError(
            f"{name!r} is in UTF-8, except for a character on line {line:,}. Type that one again, "
            "and save the file as UTF-8."
        )
