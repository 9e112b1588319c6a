"""Walking the trie of the systems' n-grams, whose children are sorted (prefix, word) `keys` and their `nodes`."""

from typing import Any

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.kernel import kernel
from wfstmt.lattice.symbols import BEGIN, END

ORDERS = 4


@kernel
def _longest_gram(keys: Longs, nodes: Ints, suffix: Ints, context: int, word: int) -> int:
    """The longest n-gram in the trie that is an end of `context` followed by `word`; 0 for an unknown word."""
    while True:
        key, low, high = np.int64(context) << 32 | word, 0, len(keys) - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
        if keys[low] == key or context == 0:
            return nodes[low] if keys[low] == key else 0
        context = suffix[context]


@kernel
def count_grams(labels: Ints, starts: Longs, keys: Longs, nodes: Ints, suffix: Ints, counts: Ints) -> None:
    for sentence in range(len(starts) - 1):
        context: Any = np.int64(BEGIN)
        for place in range(starts[sentence], starts[sentence + 1]):
            node = context = _longest_gram(keys, nodes, suffix, context, labels[place])
            while node != 0:
                counts[sentence, node] += 1
                node = suffix[node]


@kernel
def spell_out(
    words: Ints,
    starts: Longs,
    keys: Longs,
    nodes: Ints,
    suffix: Ints,
    order: Ints,
    least: int,
    arcs: Ints,
    firsts: Longs,
) -> int:
    """Compose slots of `words`, where 0 is epsilon, with the trie, keeping only paths on which every n-gram of
    order `least` is in it. Returns the number of arcs, or -1 for lack of room.

    `arcs` gets sources, targets, labels and n-grams, by source; then, by state, contexts. Slot `s` starts at
    arc `firsts[s]`. The last slot holds `</s>`.
    """
    state_with = np.full(len(suffix), -1, np.int32)
    count = 0
    first = 0
    states = 1
    arcs[4, 0] = BEGIN
    for slot in range(len(starts) - 1):
        stop, firsts[slot] = states, count
        for state in range(first, stop):
            for word in words[starts[slot] : starts[slot + 1]]:
                context: Any = np.int64(arcs[4, state])
                gram = 0
                if word != 0:
                    gram = _longest_gram(keys, nodes, suffix, context, word)
                    if order[gram] < min(least, order[context] + 1):
                        continue
                    context = 0 if word == END else suffix[gram] if order[gram] == ORDERS else gram
                if count + 1 >= arcs.shape[1]:
                    return -1
                if state_with[context] < stop:
                    state_with[context], arcs[4, states], states = states, context, states + 1
                arcs[0, count] = state
                arcs[1, count] = state_with[context]
                arcs[2, count] = word
                arcs[3, count] = gram
                count += 1
        first = stop
    firsts[len(starts) - 1] = count
    return count
