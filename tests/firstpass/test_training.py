import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wfstmt import Options, Tokenizer
from wfstmt.counts.word_alignment import Bitext
from wfstmt.firstpass import hmm
from wfstmt.firstpass.extraction import GAP, extract
from wfstmt.firstpass.links import Links


def bitext(source, target):
    return Bitext(source, target, Tokenizer(tokenized=True), Options(jobs=1))


@given(st.integers(1, 3), st.integers(1, 7), st.integers(0, 99))
def test_link_posteriors_equal_listing_every_alignment(words, places, seed):
    rng = np.random.default_rng(seed)
    chances, jumps = rng.random((words + 1, places + 1)), np.stack([rng.random(10), np.zeros(10)])

    def jump(start, end):
        return jumps[0, 9] / places + (jumps[0, end - start + 4] if abs(end - start) <= 4 else 0)

    expected = np.zeros_like(chances)
    for links in itertools.product(range(places + 1), repeat=words):
        chance, at = 1.0, 0
        for word, place in enumerate(links, 1):
            moving = 0.85 * jump(at, place) / sum(jump(at, end) for end in range(1, places + 1))
            chance, at = chance * chances[word, place] * (moving if place else 0.15), place or at
        expected[np.arange(1, words + 1), links] += chance
    hmm._to_posteriors(chances, jumps)
    assert chances[1:] == pytest.approx(expected[1:] / expected[1].sum())
    assert jumps[1].sum() == pytest.approx(chances[1:, 1:].sum())


def test_links_follow_the_words_where_the_order_differs():
    rng = random.Random(0)
    lines = [rng.sample("abcdefghijkl", 4) for _ in range(200)]
    text = bitext(["", *map(" ".join, lines)], ["alone", *(f"{b} {a} {c} {d}".upper() for a, b, c, d in lines)])
    links = Links.learn(text)
    assert sorted(zip(links.source, links.target - 1, strict=True)) == [
        (4 * line + i, 4 * line + j) for line in range(200) for i, j in enumerate((1, 0, 2, 3))
    ]


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=6))
def test_phrase_pairs_are_those_that_no_link_leaves(links):
    text = bitext(["a b c d e"], ["A B C D E"])
    (block,) = extract(text, Links.read([" ".join(f"{i}-{j}" for i, j in links)], text))
    found = [tuple(tuple(side[side > 0] - 3) for side in rule) for rule in block.sides if GAP not in rule[0]]
    spans = [tuple(range(start, stop)) for start, stop in itertools.combinations(range(6), 2)]

    def is_phrase(pair):
        inside = [link for link in links if link[0] in pair[0] or link[1] in pair[1]]
        if not inside or not all(i in pair[0] and j in pair[1] for i, j in inside):
            return False
        # At most one unlinked word at each edge.
        ends = zip(pair, zip(*inside, strict=True), strict=True)
        return all(min(linked) - span[0] <= 1 and span[-1] - max(linked) <= 1 for span, linked in ends)

    assert sorted(found) == sorted(filter(is_phrase, itertools.product(spans, spans)))
