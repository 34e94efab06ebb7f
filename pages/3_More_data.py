"""The More data page."""

from mol_core.dashboard.loop.page import more_data
from mol_core.dashboard.shell.frame import frame

more_data(frame("More data"))
