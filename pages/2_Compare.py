"""The Compare page."""

from mol_core.dashboard.compare.page import compare
from mol_core.dashboard.frame import frame

compare(frame("Compare"))
