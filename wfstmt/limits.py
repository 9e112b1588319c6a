"""The sizes past which an input is refused at once."""

from wfstmt.errors import DataError

TOKENS_A_LINE = 10_000
SYSTEMS = 200
HYPOTHESES = 100_000
ARCS = 50_000_000
FEATURE_VALUES = 500_000_000


def check_limit(size: int, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise DataError(f"{size:,} {what}, and the limit is {limit:,}; {remedy}")
