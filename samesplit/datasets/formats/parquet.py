"""Parquet, with the class names that Hugging Face stores in it."""

from collections.abc import Iterator
from typing import Any

from samesplit.datasets import limits
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables.frames import arrow_table
from samesplit.datasets.tables.table import Table
from samesplit.extras import require

_BATCH_ROWS = 2000


def _batches(file: DataFile, reader: Any) -> Iterator[Any]:
    """Repeated values take no room in the file, so their size shows only as they are read."""
    row_groups = map(reader.metadata.row_group, range(reader.num_row_groups))
    stated = sum(group.total_byte_size + 8 * group.num_rows for group in row_groups)
    limits.check_unpacked_size(file.path, stated)
    size, limit = 0, limits.unpacked_limit(file.path)
    for batch in filter(len, reader.iter_batches(_BATCH_ROWS)):
        if (size := size + batch.get_total_buffer_size()) > limit:
            limits.check_unpacked_size(file.path, size)
        batch.validate(full=True)
        yield batch


def tables(file: DataFile, request: Request, is_streamed: bool) -> Iterator[Table]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with parquet.ParquetFile(file.path, buffer_size=2**20, pre_buffer=False) as reader:
            pieces, n_rows = _batches(file, reader), 0
            if not is_streamed:
                pieces = iter([arrow.Table.from_batches(pieces, reader.schema_arrow)])
            for piece in pieces:
                yield arrow_table(file.name, piece, n_rows)
                n_rows += piece.num_rows
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{file.name} cannot be read as Parquet: {reason}") from None
