"""WMT's test sets in XML and SGML, which hold sources, references and systems' outputs together."""

import html
import re
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from wfstmt.errors import DataError

# For each of `src`, `ref` and `hyp`, the lines under each name.
TestSet = dict[str, dict[str, list[str]]]
_SGML_KINDS = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_SGML_TAG = re.compile(r"<(srcset|refset|tstset|doc|seg)\b([^<>]*)>|</seg>", re.IGNORECASE)


def detect(head: Sequence[str]) -> str | None:
    opening = re.sub(r"<[?!][^<>]*>\s*", "", " ".join(head[:4])).lstrip()
    return "wmt" if re.match(r"<(dataset|mteval|srcset|refset|tstset)\b", opening, re.IGNORECASE) else None


def load(lines: Iterable[str]) -> TestSet:
    """Every text, in the order of the first one's segments, which all must have."""
    text = "\n".join(lines)
    texts: dict[tuple[str, str], dict[tuple[str, str], str]] = {}
    for kind, name, place, line in _xml(text) if "<dataset" in text[:1000] else _sgml(text):
        if place in texts.setdefault((kind, name), {}):
            raise DataError(f"{name} has segment {place[1]} of document {place[0]} twice")
        texts[kind, name][place] = line.replace("\n", " ").strip(" \t")
    places = dict.fromkeys(place for segments in texts.values() for place in segments)
    loaded: TestSet = {"src": {}, "ref": {}, "hyp": {}}
    for (kind, name), segments in texts.items():
        for document, segment in (place for place in places if place not in segments):
            raise DataError(f"{name} lacks segment {segment} of document {document}; add it, even if empty")
        loaded[kind][name] = [segments[place] for place in places]
    return loaded


def _xml(text: str) -> Iterable[tuple[str, str, tuple[str, str], str]]:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise DataError(f"the XML is not well formed: {error}") from None
    for number, document in enumerate(root.iter("doc"), 1):
        # Test suites have no references, and are no part of the test set.
        for part in () if "testsuite" in document.attrib else document:
            name = part.get("system") or part.get("translator") or part.tag
            for segment in part.iter("seg") if part.tag in _SGML_KINDS.values() else ():
                place = document.get("id", str(number)), segment.get("id", "")
                yield part.tag, name, place, "".join(segment.itertext())


def _sgml(text: str) -> Iterable[tuple[str, str, tuple[str, str], str]]:
    kind, opened = "hyp", None
    known: dict[str, str] = {}
    for tag in _SGML_TAG.finditer(text):
        if (opened is None) == (tag[1] is None):
            raise DataError(f"line {text.count(chr(10), 0, tag.start()) + 1}: <seg> and </seg> do not pair up")
        if opened is not None:
            line = re.sub(
                r"&(amp|lt|gt|quot|apos|#\d{1,7});", lambda m: html.unescape(m[0]), text[opened : tag.start()]
            )
            name = known.get("sysid") or known.get("refid") or kind
            yield kind, name, (known.get("docid", ""), known.get("id", "")), line
            opened = None
            continue
        kind = _SGML_KINDS.get(tag[1].lower(), kind)
        known.update((key.lower(), a or b) for key, a, b in re.findall(r'\b(\w+)=(?:"([^"]*)"|(\S+))', tag[2]))
        opened = tag.end() if tag[1].lower() == "seg" else None
    if opened is not None:
        raise DataError("the last <seg> is not closed; is the file cut short?")
