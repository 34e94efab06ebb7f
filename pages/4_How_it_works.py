"""The How it works page."""

from mol_core.dashboard.frame import plain_frame
from mol_core.dashboard.how_it_works import how_it_works

plain_frame("How it works")
how_it_works()
