"""The Check page."""

from mol_core.dashboard.checking import checking
from mol_core.dashboard.shell.frame import frame

checking(frame("Check"))
