"""Merge the warnings that say one thing about many columns."""

import re
from collections.abc import Collection, Iterable

from mol_core.errors import Message, Option, parts_of, severity_of, spelled

# A name or cell as `repr` writes it. An apostrophe within a word opens none.
QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
NUMBER = re.compile(r"\d[\d,.]*")


def merged(warnings: Iterable[str], columns: Collection[str]) -> list[Message]:
    """Of those that differ only in names and numbers, the first stays and names the others."""
    alike: dict[str, list[str]] = {}
    for warning in dict.fromkeys(warnings):
        pattern = NUMBER.sub("", QUOTED.sub("", spelled(warning, lambda option: option.key)))
        alike.setdefault(pattern, []).append(warning)
    quoted = set(map(repr, columns))
    return [merger for group in alike.values() for merger in _merged(group, quoted)]


def _about(warning: str, columns: set[str]) -> list[str]:
    """The columns that its way out applies to, or else all that it names."""
    given = [repr(part.value) for part in parts_of(warning) if isinstance(part, Option)]
    named = [name for name in QUOTED.findall(warning) if name in columns]
    return [name for name in given if name in columns] or named


def _merged(group: list[str], columns: set[str]) -> list[Message]:
    names = [_about(text, columns) for text in group]
    others = [[name for name in own if name not in names[0]] for own in names[1:]]
    # One that names no other column has something of its own to say.
    apart = [it for it, own in zip(group[1:], others, strict=True) if not own]
    more = ", ".join(dict.fromkeys(name for own in others for name in own))
    first = Message(group[0], f" Likewise {more}." if more else "", severity=severity_of(group[0]))
    return [first, *(Message(text, severity=severity_of(text)) for text in apart)]
