"""The Explore page."""

from mol_core.dashboard.explore.explorer import explorer, prepare
from mol_core.dashboard.shell.frame import frame

page = frame("Explore")
prepare(page)
explorer(page)
