"""The largest file that is read."""

from analytics.errors import UserError

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    """`size` is in bytes, unpacked."""
    for amount, limit, wording, remedy in (
        (size, MAX_BYTES, f"{MAX_BYTES / 1024**3:g} GB of data", "rows or columns"),
        (rows, MAX_ROWS, f"{MAX_ROWS:,} rows", "patients"),
        (columns, MAX_COLUMNS, f"{MAX_COLUMNS:,} columns", "columns"),
    ):
        if amount > limit:
            raise UserError(
                f"The file has more than {wording}, which is the most that Cutline reads. "
                f"Save a copy with fewer {remedy}."
            )
