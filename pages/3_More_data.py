"""The More data page."""

from mol_core.dashboard.frame import frame
from mol_core.dashboard.more_data import more_data

more_data(frame("More data"))
