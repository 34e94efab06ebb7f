"""The Compare page."""

from mol_core.dashboard.compare.page import compare
from mol_core.dashboard.shell.frame import frame

compare(frame("Compare"))
