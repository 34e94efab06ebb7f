"""Errors and messages for users. They carry the options that they name, for each front end."""

import json
import os
import shlex
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

# Enough names to recognize a list by, and few enough for one line.
NAMES_SHOWN = 12
# Of a warning, the gravest first.
SEVERITIES = GRAVE, CAUTION, NOTE = "grave", "caution", "note"
HEADINGS = {GRAVE: "Warning", CAUTION: "Caution", NOTE: "Note"}
# Around an option in an f-string. It is random, so that no user's text holds it.
_MARK = os.urandom(8).hex()


class Option(NamedTuple):
    """A keyword of the Python interface, with the value to give it if the message knows one.

    It may stand in the f-string of a `Message` or an `InputError`, which takes it out again.
    """

    key: str
    value: Any = None

    def __format__(self, _: str) -> str:
        return f"{_MARK}{json.dumps(self)}{_MARK}"


def as_keyword(option: Option) -> str:
    return f"`{option.key}=`" if option.value is None else f"{option.key}={option.value!r}"


def as_flag(option: Option) -> str:
    flag, value = "--" + option.key.replace("_", "-"), option.value
    if value is None or value is True:
        return flag
    return f"{flag} {shlex.quote(','.join(value) if isinstance(value, list) else str(value))}"


class Message(str):
    """Text and options in a row. As a string, it spells the options as keywords."""

    parts: list[str | Option]
    severity: str

    def __new__(cls, *parts: object, severity: str = NOTE) -> "Message":
        flat = [each for part in parts for each in parts_of(part)]
        message = super().__new__(cls, "".join(spelled(part, as_keyword) for part in flat))
        message.parts, message.severity = flat, severity
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return from_json, (self.parts, self.severity)


def grave(*parts: object) -> Message:
    """The numbers are wrong, or the model is not worth having."""
    return Message(*parts, severity=GRAVE)


def caution(*parts: object) -> Message:
    """The numbers need care."""
    return Message(*parts, severity=CAUTION)


def severity_of(message: str) -> str:
    return message.severity if isinstance(message, Message) else NOTE


class InputError(ValueError):
    """Input that cannot be used. The message is one line, with the cause and the way out.

    Examples
    --------
    >>> try:
    ...     Rule("recall", at_least=90)
    ... except InputError as error:
    ...     print(error)
    A rule on recall takes a share from 0 to 1; write 0.9, or in text 90% or 180/200.
    """

    def __init__(self, *parts: object) -> None:
        super().__init__(Message(*parts))


def parts_of(message: object) -> list[str | Option]:
    message = message.args[0] if isinstance(message, InputError) else message
    if isinstance(message, Message):
        return message.parts
    if isinstance(message, Option):
        return [message]
    pieces = enumerate(str(message).split(_MARK))
    return [Option(*json.loads(piece)) if at % 2 else piece for at, piece in pieces]


def spelled(message: object, spelling: Callable[[Option], str]) -> str:
    """An error or any text, in one front end's words."""
    return "".join(
        spelling(part) if isinstance(part, Option) else part for part in parts_of(message)
    )


def from_json(parts: Iterable[str | list[Any]], severity: str = NOTE) -> Message:
    """The message whose `parts_of` went through JSON."""
    return Message(
        *(part if isinstance(part, str) else Option(*part) for part in parts), severity=severity
    )


def cause_of(error: Exception) -> str:
    """A library's error, to stand within a one-line message."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def listed(names: Iterable[object]) -> str:
    """Quote names for a one-line message, and cut a long list short."""
    shown = [repr(str(name)) for name in islice(names, NAMES_SHOWN + 1)]
    return ", ".join(shown[:NAMES_SHOWN]) + (", ..." if len(shown) > NAMES_SHOWN else "")
