"""How large a table may be, and how much of it is in memory at once."""

from mol_core.errors import InputError

MIB = 2**20
GIB = 2**30

# A text file is one partition, so past this size Parquet is the only practical form.
MAX_TEXT_BYTES = 16 * GIB
# Tables pack 3 to 20 times. A small file may pack better, and costs little if it does.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 256 * MIB
# A sheet cannot be streamed. Both allow a million rows of 20 columns.
MAX_WORKBOOK_BYTES = 1 * GIB
MAX_SHEET_CELLS = 25_000_000
MAX_COLUMNS = 5_000
# 2 GB as float64.
MAX_CELLS_IN_MEMORY = 250_000_000

CHUNK_ROWS = 60_000
CHUNK_CELLS = 2_500_000
# A frame is in memory already, and every cut in it costs a copy to mend.
FRAME_CELLS = 20_000_000
# For one column of a Parquet file, which can pack any amount into a few bytes. 10 kB a cell.
MAX_CHUNK_BYTES = 512 * MIB


def chunk_rows(width: int, cells: int = CHUNK_CELLS) -> int:
    """Rows per chunk: fewer for a wide table, so that memory does not grow with the width."""
    return min(CHUNK_ROWS, cells // max(width, 1))


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that you need."
        )


def size_in_words(size: int) -> str:
    return f"{size / GIB:.3g} GiB" if size >= GIB else f"{size / MIB:.3g} MiB"
