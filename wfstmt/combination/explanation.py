"""The page that shows each segment's network, and which system gave each word."""

from collections.abc import Sequence
from html import escape

import numpy as np

from wfstmt import page
from wfstmt.arrays import Floats
from wfstmt.combination.network import Network
from wfstmt.lattice.symbols import EPSILON
from wfstmt.text.alignment import align_to_slots

_STYLE = """
.network { overflow-x: auto; }
table { border-collapse: collapse; white-space: nowrap; font-size: .9rem; line-height: 1.5; }
th { text-align: start; position: sticky; inset-inline-start: 0; background: #fff; padding-inline-end: .8rem; }
td { padding: 0 .3rem; text-align: center; color: #6a7383; border: 1px solid #fff; }
td.used { background: #d5ecd9; color: #12361b; }
tr:first-child td { font-weight: 600; color: #1d2430; border-bottom: 2px solid #1d2430; }
"""
HEAD = page.head(
    "How the systems were combined",
    "Each column is a slot of the confusion network. The top row is the output, and green shows who gave each word.",
    _STYLE,
)


def section(number: int, text: str, network: Network, names: Sequence[str], weights: Floats) -> str:
    ballot, output = network.ballot, network.ballot.encode([text])[0]
    has_word = np.zeros((network.labels.shape[1], len(ballot.words) + 1), np.bool_)
    has_word[np.arange(len(has_word)), network.labels] = True
    skips = 0.01 * (network.labels != EPSILON).mean(axis=0)
    slots = align_to_slots(np.where(has_word[:, output], 0.0, 2.0), skips).slots
    chosen = np.full(len(has_word), EPSILON)
    chosen[slots[slots >= 0]] = output[slots >= 0]
    words = ["", "", "", *map(escape, ballot.words[3:]), ""]
    rows = ["<tr><th>output</th>" + "".join(f"<td>{words[label]}</td>" for label in chosen)]
    mass = ballot.shares @ weights
    for row in np.argsort(-mass, kind="stable").tolist():
        pairs = zip(network.labels[row].tolist(), chosen.tolist(), strict=True)
        cells = "".join(f"<td{' class=used' * (EPSILON != own == used)}>{words[own]}</td>" for own, used in pairs)
        rows.append(f"<tr><th><bdi>{escape(names[ballot.system[row]])} {mass[row]:.0%}</bdi></th>{cells}")
    direction = (
        "rtl" if any("\u0590" <= letter <= "\u08ff" for letter in next(filter(str.isalpha, text), "")) else "ltr"
    )
    table = f'<div class="network" dir="{direction}"><table>{"".join(rows)}</table></div>'
    return f'<section><small>{number}</small><p class="line" dir="auto">{escape(text)}</p>{table}</section>\n'
