"""The How it works page."""

from mol_core.dashboard.how_it_works import how_it_works
from mol_core.dashboard.shell.frame import plain_frame

plain_frame("How it works")
how_it_works()
