"""The Studies page."""

from mol_core.dashboard.shell.frame import plain_frame
from mol_core.dashboard.studies import studies

studies(plain_frame("Studies"))
