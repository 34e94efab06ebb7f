"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence

# What could start markup, HTML or a link in a sentence.
MARKUP = re.compile(r"[\\`*_\[<&~$#@\n\r]|://|www\.")


def fence(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: object) -> str:
    line = " ".join(str(text).splitlines())
    ticks, gap = fence(line, 1), " " if "`" in line else ""
    return f"{ticks}{gap}{line}{gap}{ticks}"


def sentence(text: str) -> str:
    return code(text) if MARKUP.search(text) else text


def block(text: str, language: str) -> str:
    return f"{fence(text, 3)}{language}\n{text}\n{fence(text, 3)}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def codes(values: Iterable[object]) -> str:
    return ", ".join(map(code, values))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def document(title: str, sections: Mapping[str, Iterable[str]]) -> str:
    """From each heading's paragraphs. A section without any is left out."""
    paragraphs = [f"# {title}"]
    for heading, section in sections.items():
        if own := list(filter(None, section)):
            paragraphs += [f"## {heading}", *own]
    return "\n\n".join(paragraphs) + "\n"
