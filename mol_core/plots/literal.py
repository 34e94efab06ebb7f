"""Users' names as literal text in Plotly figures."""

import html


def plotly_text(text: object) -> str:
    """Plotly reads tags in every label, and `%{...}` in hover templates."""
    return html.escape(str(text), quote=False).replace("%", "&#37;")


def shortened(text: str, width: int) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"
