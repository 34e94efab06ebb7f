"""The Explore page."""

from mol_core.dashboard.explorer import explorer, prepare
from mol_core.dashboard.frame import frame

page = frame("Explore")
prepare(page)
explorer(page)
