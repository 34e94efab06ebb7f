"""The one gate through which every table is read. Code behind it trusts what it returns."""

from mol_core.tables.gate import open_like, open_table
from mol_core.tables.reading.sources import Source
from mol_core.tables.table import Partition, Table

__all__ = ["Partition", "Source", "Table", "open_like", "open_table"]
