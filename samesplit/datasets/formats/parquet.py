"""Parquet, with the class names that Hugging Face stores in it."""

from collections.abc import Iterator

from samesplit.datasets import limits
from samesplit.datasets.files import DataFile
from samesplit.datasets.options import Request
from samesplit.datasets.tables.frames import arrow_table
from samesplit.datasets.tables.table import Table
from samesplit.extras import require


def tables(file: DataFile, request: Request, size: int | None) -> Iterator[Table]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with parquet.ParquetFile(file.path) as reader:
            row_groups = map(reader.metadata.row_group, range(reader.num_row_groups))
            # Repeated values take no room in the file, but some bytes each in memory.
            size_read = sum(group.total_byte_size + 8 * group.num_rows for group in row_groups)
            limits.check_unpacked_size(file.path, size_read)
            n_rows = 0
            for piece in reader.iter_batches(size) if size else [reader.read()]:
                piece.validate(full=True)
                if piece.num_rows:
                    yield arrow_table(file.name, piece, n_rows)
                n_rows += piece.num_rows
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{file.name} cannot be read as Parquet: {reason}") from None
