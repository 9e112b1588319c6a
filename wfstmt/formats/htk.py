"""HTK's standard lattice format, with words on nodes or on links.

The total is acscale·a + lmscale·l + prscale·r, plus wdpenalty for each word, in the header's `base`.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from wfstmt.errors import DataError
from wfstmt.formats.reading import Key, Lines, Reading, finite, parse_each
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.symbols import END, escape
from wfstmt.lattice.table import TOTAL, ArcTable, WordArc

_FIELD = re.compile(r"""([A-Za-z]+)=(?:"((?:\\.|[^"\\])*)"(?!\S)|'((?:\\.|[^'\\\s])+)'(?!\S)|((?:\\.|[^ \t])*))""")
_SHORT = {"NODES": "N", "LINKS": "L", "START": "S", "END": "E", "WORD": "W", "acoustic": "a", "language": "l"}
_SCORES = {"a": ("in.acoustic", "acscale"), "l": ("in.lm", "lmscale"), "r": ("in.pronunciation", "prscale")}
_NOT_WORDS = frozenset({"!NULL", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END", "<s>", "</s>"})


def detect(head: Sequence[str]) -> str | None:
    first = next((line for line in head if not line.startswith("#")), "")
    sized = any(re.search(r"\b(N|NODES)=\d+\s+(L|LINKS)=\d+", line) for line in head)
    return "htk" if first.startswith("VERSION=") or (sized and _FIELD.match(first)) else None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    position, in_header = -1, False
    for line in lines:
        if not line or line.lstrip().startswith("#") or line == ".":
            yield None, line
            continue
        is_header = not line.lstrip().startswith(("I=", "J="))
        position += (is_header and not in_header) or position < 0
        in_header = is_header
        yield position, line


def parse(lines: Lines, reading: Reading) -> Lattice:
    header: dict[str, str] = {}
    nodes: dict[int, str | None] = {}
    arcs: list[WordArc] = []

    def read(line: str) -> None:
        fields = {_SHORT.get(name, name): "".join(value) for name, *value in _FIELD.findall(line)}
        if "I" in fields:
            nodes[int(fields["I"])] = fields.get("W")
        elif "J" in fields:
            source, target = int(fields["S"]), int(fields["E"])
            word = _symbol(fields.get("W", nodes[target]))
            arcs.append((source, target, word, _features(fields, header, word is not None)))
        elif fields:
            header.update(fields)
        else:
            raise ValueError

    parse_each(lines, read, "a header, a node `I=`, or a link `J= S= E=` between known nodes")
    if header.get("L", str(len(arcs))) != str(len(arcs)):
        raise DataError(f"the header promises {header['L']} links and there are {len(arcs)}; is it cut short?")
    firsts, lasts = (
        [node for node in nodes if (str(node) == header[name] if name in header else node not in inner)]
        for name, inner in (("start", {arc[1] for arc in arcs}), ("end", {arc[0] for arc in arcs}))
    )
    entries: list[WordArc] = [("start", node, _symbol(nodes[node]), {}) for node in firsts]
    return Lattice(ArcTable.of_words("start", [*entries, *arcs, *((node, None, None, {}) for node in lasts)]))


def _features(link: dict[str, str], header: dict[str, str], is_word: bool) -> dict[str, float]:
    base = float(header.get("base", math.e))

    def natural(text: str) -> float:
        return finite(text) * math.log(base) if base else math.log(finite(text))

    features = {TOTAL: natural(header["wdpenalty"]) if is_word and "wdpenalty" in header else 0.0}
    for field, (name, scale) in _SCORES.items():
        if field in link:
            features[name] = natural(link[field])
            features[TOTAL] += finite(header.get(scale, 1)) * features[name]
    return features


def _symbol(written: str | None) -> str | None:
    if written is None or written in _NOT_WORDS:
        return None
    pattern, data = rb"\\(?:([0-3][0-7]{2})|(.))", written.encode()
    return escape(re.sub(pattern, lambda m: m[2] or bytes([int(m[1], 8)]), data).decode())


def write(position: int, lattice: Lattice) -> str:
    def written(word: str) -> str:
        unsafe = r"[\\\x00-\x20]|^['\"!<]"
        return re.sub(unsafe, lambda m: f"\\{ord(m[0]):03o}" if m[0] <= " " else "\\" + m[0], word)

    words = ["!NULL"] * (END + 1) + [written(word) for word in lattice.words[END + 1 :]]
    lines = ["VERSION=1.0", f"UTTERANCE={position + 1}", f"N={lattice.states} L={lattice.arcs}"]
    lines += [f"I={state}" for state in range(lattice.states)]
    arcs = zip(lattice.source, lattice.target, lattice.label, lattice.cost, strict=True)
    lines += [f"J={n} S={s} E={t} W={words[w]} a={0 - cost:.10g}" for n, (s, t, w, cost) in enumerate(arcs)]
    return "\n".join(lines) + "\n"
