"""Cards of intervals in plain HTML, which wraps long names and fits a phone. It escapes text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from mol_core.plots.comparison import SYMBOLS
from mol_core.plots.palette import color

#: A value, and the ends of its interval.
Ends = tuple[Any, Any, Any]
UNDEFINED = "n/a"


def number(value: float, percent: bool = False, sign: bool = False, digits: int = 3) -> str:
    """At least whole units. A signed percentage is a difference in points, and has no % sign."""
    if np.isnan(value):
        return UNDEFINED
    size = abs(value) * (100 if percent else 1)
    if np.isinf(size):
        text = "∞"
    elif percent:
        text = f"{size:.1f}" if size >= 0.095 or size == 0 else f"{size:.1g}"
    elif size == 0:
        text = "0"
    else:
        text = f"{size:,.0f}" if 10 ** (digits - 1) - 0.05 <= size < 1e9 else f"{size:#.{digits}g}"
    lead = "\N{MINUS SIGN}" if value < 0 else "+" if sign and value > 0 else ""
    return lead + text + ("%" if percent and not sign else "")


def span(ends: Ends, percent: bool = False, sign: bool = False) -> str:
    _, low, high = ends
    return "" if np.isnan(low) else f"{number(low, percent, sign)} to {number(high, percent, sign)}"


def mark(at: int) -> str:
    return f'<span class="mark {SYMBOLS[at]}" style="--model:{color(at)}"></span>'


def named(at: int, name: str) -> str:
    return f'<span class="named">{mark(at)}<span>{escape(name)}</span></span>'


@dataclass(frozen=True)
class BarScale:
    """The values at a bar's two edges."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], *, centered: bool = False) -> "BarScale":
        """From 0, or with 0 in the middle."""
        reach = max((abs(value) for value in values if np.isfinite(value)), default=0) or 1
        return cls(-reach if centered else 0, reach)

    def place(self, value: float) -> float:
        return float(100 * np.clip((value - self.low) / (self.high - self.low), 0, 1))

    def bar(self, at: int, ends: Ends | None = None) -> str:
        """The line at 0, and on it a model's value with its interval."""
        parts = [f'<span class="zero" style="left:{self.place(0):.1f}%"></span>']
        if ends is not None and not np.isnan(ends).any():
            value, low, high = map(self.place, ends)
            start, stop = sorted((self.place(0), value))
            parts += [
                f'<span class="stem" style="left:{start:.1f}%;width:{stop - start:.1f}%"></span>',
                f'<span class="reach" style="left:{low:.1f}%;width:{high - low:.1f}%"></span>',
                f'<span class="point" style="left:{value:.1f}%">{mark(at)}</span>',
            ]
        tint = f"--model:{color(at)}"
        return f'<span class="bar" style="{tint}" aria-hidden="true">{"".join(parts)}</span>'


def stacked(main: str, small: str = "", tone: str = "") -> str:
    return f'<span class="main {tone}">{escape(main)}</span><small>{escape(small)}</small>'


def card(title: str, aside: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """`title` and the cells of `rows` are HTML, and `aside` and `head` are text."""
    columns = "".join(f'<th scope="col">{escape(text)}</th>' for text in head)
    body = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for first, *cells in rows
    )
    return (
        f"<header><h3>{title}</h3><small>{escape(aside)}</small></header>"
        f"<table><thead><tr>{columns}</tr></thead><tbody>{body}</tbody></table>"
    )


def grid(cards: Iterable[str], kind: str) -> str:
    sections = "".join(f"<section>{card}</section>" for card in cards)
    return f'<div class="cards {kind}">{sections}</div>'
