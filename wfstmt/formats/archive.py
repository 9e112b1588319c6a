"""OpenFst's archives (FAR): machines under sorted keys."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

from wfstmt.errors import DataError
from wfstmt.lattice.binary import Cursor, read_table

_TABLE = struct.pack("<i", 2125656924)
_LIST = struct.pack("<i", 5656924)
MAGICS = (_TABLE, _LIST)


def entries(stream: IO[bytes]) -> Iterator[tuple[str, int, int]]:
    """Each machine's key, and where its bytes start and stop in a seekable archive."""
    stream.seek(0)
    if stream.read(4) == _LIST:
        stream.seek(0)
        cursor = Cursor(stream.read(), 8)
        while name := cursor.text():
            start = cursor.position
            read_table(cursor)
            yield name, start, cursor.position
        return
    # A table ends with its entries' count, their positions, and the count again.
    size = stream.seek(0, 2)
    stream.seek(max(size - 8, 0))
    (count,) = Cursor(stream.read(8)).numbers("q")
    if not 0 <= count <= size // 24:
        raise DataError("the archive is cut short or damaged; write it again")
    index = stream.seek(size - 8 * (count + 1))
    for start, stop in pairwise([*Cursor(stream.read()).numbers(f"{count}q"), index]):
        if not 8 <= start < stop <= index:
            raise DataError("the archive's index is damaged; write it again")
        stream.seek(start)
        cursor = Cursor(stream.read(min(stop - start, 4096)))
        yield cursor.text(), start + cursor.position, stop
