"""Users' names as literal text in Plotly figures."""

import html


def plotly_text(text: object) -> str:
    """Plotly reads tags in every label, and `%{...}` in hover templates."""
    return html.escape(str(text), quote=False).replace("%", "&#37;")
