"""The New study page."""

from mol_core.dashboard.new_study.page import new_study
from mol_core.dashboard.shell.frame import plain_frame

new_study(plain_frame("New study"))
