"""Any transducer as columns: what readers produce and what is written to OpenFst. Nothing here is checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.lattice.symbols import BEGIN, END, EPSILON, RESERVED

TOTAL = "in.score"
# Source, target, symbol (None for epsilon) and features. A target of None makes the source final.
WordArc = tuple[object, object, str | None, Mapping[str, float]]


@dataclass
class ArcTable:
    """States are 0 to `states` - 1. A final weight is a row whose target is `states`.

    `label` is the output side, and `inputs` the input side if that differs. `cost` is None if the features
    have no total. `symbols` names the labels, escaped; without it the numbers are the words.
    """

    states: int
    start: int
    source: Ints
    target: Ints
    label: Ints
    cost: Floats | None
    inputs: Ints | None = None
    features: dict[str, Floats] = field(default_factory=dict)
    symbols: Mapping[int, str] | None = None
    input_symbols: Mapping[int, str] | None = None

    @classmethod
    def of_words(cls, start: object, arcs: Iterable[WordArc]) -> "ArcTable":
        """Number the states and symbols of a text format. The feature `in.score` is the total."""
        arcs = list(arcs)
        states: dict[object, int] = {start: 0}
        labels: dict[str | None, int] = {None: EPSILON, "<s>": BEGIN, "</s>": END}
        columns = np.empty((3, len(arcs)), np.int32)
        features: dict[str, Floats] = {}
        for row, (source, target, word, values) in enumerate(arcs):
            columns[0, row] = states.setdefault(source, len(states))
            columns[1, row] = -1 if target is None else states.setdefault(target, len(states))
            columns[2, row] = labels.setdefault(word or None, len(labels))
            for name, value in values.items():
                if name not in features:
                    features[name] = np.zeros(len(arcs))
                features[name][row] = value
        columns[1, columns[1] < 0] = len(states)
        symbols = {label: word or RESERVED[EPSILON] for word, label in labels.items()}
        cost = -features.get(TOTAL, np.zeros(len(arcs)))
        return cls(len(states), 0, columns[0], columns[1], columns[2], cost, None, features, symbols)
