"""The New study page."""

from mol_core.dashboard.frame import plain_frame
from mol_core.dashboard.new_study.page import new_study

new_study(plain_frame("New study"))
