"""OpenFst's binary format, read with every count checked: pynini aborts the process on some damaged files."""

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from wfstmt import limits
from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.errors import DataError
from wfstmt.indexing import group_by, ranges
from wfstmt.kernel import kernel
from wfstmt.lattice.table import TOTAL, ArcTable

if TYPE_CHECKING:
    import pynini

MAGIC = struct.pack("<i", 2125659606)
_SYMBOLS_MAGIC = struct.pack("<i", 2125658996)
_LEXICOGRAPHIC, _SPARSE = "tropical_LT_tropical", "tropicalsparsetuple"
# The size of a weight in 32-bit words. A sparse tuple has two more for each entry after its first.
_WIDTHS = {"standard": 1, "log": 1, "log64": 2, _LEXICOGRAPHIC: 2, _SPARSE: 5}
_DAMAGED = "the OpenFst data is cut short or damaged; write the file again"


class Cursor:
    """Reads little-endian fields from the front of some bytes."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.position:
            raise DataError(_DAMAGED)
        self.position += size
        return self.data[self.position - size : self.position]

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def text(self) -> str:
        try:
            return self.take(self.numbers("i")[0]).decode()
        except UnicodeDecodeError:
            raise DataError("a name or symbol in the OpenFst data is not UTF-8") from None


def read_table(cursor: Cursor) -> ArcTable:
    """Read one `vector` or `const` machine, and leave the cursor after it."""
    if cursor.take(4) != MAGIC:
        raise DataError("not an OpenFst binary file; name its format with --format")
    layout, arc_type = cursor.text(), cursor.text()
    version, flags, _, start, states, arcs = cursor.numbers("iiQqqq")
    if arc_type not in _WIDTHS or layout not in ("vector", "const") or (layout, arc_type) == ("const", _SPARSE):
        raise DataError(f"cannot read a {layout!r} machine of {arc_type!r} arcs; convert it to standard arcs")
    input_symbols = _read_symbols(cursor) if flags & 1 else None
    symbols = _read_symbols(cursor) if flags & 2 else None
    if not 0 <= states <= len(cursor.data) // 12 or not -1 <= start < states:
        raise DataError(_DAMAGED)
    if layout == "vector":
        body, rows, places = _read_vector(cursor, states, arc_type)
    else:
        body, rows, places = _read_const(cursor, states, arcs, _WIDTHS[arc_type], flags & 4 > 0 or version == 1)
    limits.check_limit(len(places), limits.ARCS, "arcs", "prune the lattice")
    source, target, inputs, label = rows
    if symbols is None and input_symbols is not None and np.array_equal(inputs, label):
        symbols = input_symbols
    with np.errstate(invalid="ignore"):  # NaN is refused by name when the table becomes a lattice.
        cost, features = _weights(body, places, arc_type)
    return ArcTable(states, start, source, target, label, cost, inputs, features, symbols, input_symbols)


def _read_symbols(cursor: Cursor) -> dict[int, str]:
    if cursor.take(4) != _SYMBOLS_MAGIC:
        raise DataError(_DAMAGED)
    cursor.text()
    entries = ((cursor.text(), cursor.numbers("q")[0]) for _ in range(cursor.numbers("qq")[1]))
    return {label: symbol for symbol, label in entries}


def _read_vector(cursor: Cursor, states: int, arc_type: str) -> tuple[Ints, Ints, Longs]:
    size = (len(cursor.data) - cursor.position) // 4
    body = np.frombuffer(cursor.data, np.int32, size, cursor.position).copy()
    rows = np.empty((4, size // 3), np.int32)
    places = np.empty(size // 3, np.int64)
    count, used = _walk(body, states, _WIDTHS[arc_type], arc_type == "log64", rows, places)
    if count < 0:
        raise DataError(_DAMAGED)
    cursor.take(4 * used)
    return body, rows[:, :count], places[:count]


@kernel
def _walk(body: Ints, states: int, width: int, double: bool, rows: Ints, places: Longs) -> tuple[int, int]:
    """Fill each row's source, target, input and output, and its weight's place. Returns -1 rows if damaged."""
    at = count = 0
    for state in range(states):
        arc, arcs = -1, 0  # Arc -1 is the final weight.
        while arc < arcs:
            weight = at if arc < 0 else at + 2
            at = weight + width
            if width == 5 and at <= len(body):
                if body[at - 2] < 0 or body[at - 1] != 0:
                    return -1, 0
                at += 2 * body[at - 2]
            at += 2 if arc < 0 else 1
            if at > len(body):
                return -1, 0
            rows[0, count], places[count] = state, weight
            if arc < 0:
                arcs = body[at - 2]
                if arcs < 0 or body[at - 1] != 0:
                    return -1, 0
                rows[1, count], rows[2, count], rows[3, count] = states, 0, 0
                count += body[weight + 1] != 0x7FF00000 if double else body[weight] != 0x7F800000
            else:
                if not 0 <= body[at - 1] < states:
                    return -1, 0
                rows[1, count], rows[2, count], rows[3, count] = (body[at - 1], body[weight - 2], body[weight - 1])
                count += 1
            arc += 1
    return count, at


def _read_const(cursor: Cursor, states: int, arcs: int, width: int, aligned: bool) -> tuple[Ints, Ints, Longs]:
    def block(count: int, size: int) -> Ints:
        cursor.take(-cursor.position % 16 if aligned else 0)
        return np.frombuffer(cursor.take(4 * count * size), np.int32).reshape(count, size)

    if width != 1:
        raise DataError("cannot read a const machine of this arc type; convert it with fstconvert")
    heads, table = block(states, 5), block(arcs, 4)
    first = heads[:, 1].astype(np.int64)
    counts = heads[:, 2].astype(np.int64)
    if counts.sum() != arcs or ((first < 0) | (counts < 0) | (first + counts > arcs)).any():
        raise DataError(_DAMAGED)
    table, every = table[ranges(first, counts)], np.arange(states)
    if ((table[:, 3] < 0) | (table[:, 3] >= states)).any():
        raise DataError(_DAMAGED)
    finals = np.stack([every, every * 0 + states, every * 0, every * 0])
    rows = np.hstack([np.stack([np.repeat(every, counts), table[:, 3], table[:, 0], table[:, 1]]), finals])
    return np.append(table[:, 2], heads[:, 0]), rows.astype(np.int32), np.arange(arcs + states)


def _weights(body: Ints, places: Longs, arc_type: str) -> tuple[Floats | None, dict[str, Floats]]:
    """The costs, and the features as scores."""
    reals = body.view(np.float32)
    if arc_type == "log64":
        return np.stack([body[places], body[places + 1]], axis=1).view(np.float64).ravel(), {}
    cost = reals[places].astype(np.float64)
    if arc_type == _LEXICOGRAPHIC:
        return cost, {TOTAL: -cost, "in.2": -reals[places + 1].astype(np.float64)}
    if arc_type != _SPARSE:
        return cost, {}
    further = body[places + 3]
    rows = np.append(np.arange(len(places)), np.repeat(np.arange(len(places)), further))
    entries = np.append(places + 1, np.repeat(places + 5, further) + 2 * ranges(further * 0, further))
    rows, entries = rows[body[entries] != -1], entries[body[entries] != -1]
    size = int(body[entries].max(initial=1))
    if (body[entries] < 1).any() or size > min(100_000, limits.FEATURE_VALUES // max(len(places), 1)):
        raise DataError(f"feature numbers must lie between 1 and 100,000, or fewer in a large lattice; {_DAMAGED}")
    columns = np.zeros((size, len(places)))
    columns[body[entries] - 1, rows] = -reals[entries + 1]
    features = {f"in.{key}": column for key, column in enumerate(columns, 1)}
    return None, {TOTAL: -cost, **features} if cost.any() else features


def table_bytes(table: ArcTable, arc_type: str = "standard") -> bytes:
    """A `vector` machine that stock OpenFst reads. Each state's arcs keep their order."""
    assert table.cost is not None
    width, real = (2, np.float64) if arc_type == "log64" else (1, np.float32)
    is_final = table.target == table.states
    final_cost = np.full(table.states, np.inf, real)
    final_cost[table.source[is_final]] = table.cost[is_final]
    order, starts = group_by(np.where(is_final, table.states, table.source), table.states + 1)
    body = np.empty(table.states * (width + 2) + starts[-2] * (width + 3), np.int32)
    inputs = table.label if table.inputs is None else table.inputs
    weights = (costs.view(np.int32).reshape(-1, width) for costs in (final_cost, table.cost.astype(real)))
    _lay_out(order, starts, inputs, table.label, table.target, *weights, body)
    tables = [table.symbols if table.inputs is None else table.input_symbols, table.symbols]
    flags = (tables[0] is not None) + 2 * (tables[1] is not None)
    header = _text("vector") + _text(arc_type) + struct.pack("<iiQqqq", 2, flags, 3, table.start, table.states, 0)
    return b"".join([MAGIC, header, *(_symbols_bytes(one) for one in tables if one is not None), body.data])


@kernel
def _lay_out(
    order: Ints, starts: Longs, inputs: Ints, label: Ints, target: Ints, finals: Ints, costs: Ints, body: Ints
) -> None:
    at, width = 0, finals.shape[1]
    for state in range(len(finals)):
        for part in range(width):
            body[at + part] = finals[state, part]
        body[at + width], body[at + width + 1] = starts[state + 1] - starts[state], 0
        at += width + 2
        for index in range(starts[state], starts[state + 1]):
            row = order[index]
            body[at], body[at + 1], body[at + 2 + width] = inputs[row], label[row], target[row]
            for part in range(width):
                body[at + 2 + part] = costs[row, part]
            at += width + 3


def _text(text: str) -> bytes:
    return struct.pack("<i", len(encoded := text.encode())) + encoded


def _symbols_bytes(symbols: Mapping[int, str]) -> bytes:
    header = _SYMBOLS_MAGIC + _text("words") + struct.pack("<qq", max(symbols, default=0) + 1, len(symbols))
    return header + b"".join(_text(symbol) + struct.pack("<q", label) for label, symbol in symbols.items())


def to_pynini(table: ArcTable, arc_type: str = "standard") -> "pynini.Fst":
    import pynini

    return pynini.Fst.read_from_string(table_bytes(table, arc_type))


def from_pynini(fst: "pynini.Fst") -> ArcTable:
    return read_table(Cursor(fst.write_to_string()))
