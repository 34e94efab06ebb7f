"""Colors that color-blind people can tell apart, on a light and on a dark background."""

# Okabe and Ito's palette. Its yellow and black vanish on one of the two backgrounds, so an olive
# and a gray stand in for them.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#8c8c8c")
DASHES = ("solid", "dash", "dot")

NEUTRAL = "#8c8c8c"
# No objective has either of the first two, so that "estimated" is never read as a group.
ROLES = {"estimated": "#8a6be2", "measured": "#6f7b8f"}
ROLES |= {"supervised": COLORS[2], "cutoff": COLORS[5], "neutral": NEUTRAL}


def color(index: int) -> str:
    """The color of the objective, or of the compared model, at this position."""
    return COLORS[index % len(COLORS)]


def dash(index: int) -> str:
    """A line style that keeps series apart once the colors repeat."""
    return DASHES[index // len(COLORS) % len(DASHES)]


def faded(hex_color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
