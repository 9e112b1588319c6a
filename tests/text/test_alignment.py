import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import translation_edit_rate

from wfstmt.errors import DataError
from wfstmt.text.alignment import align_each, align_to_slots, ter_edits
from wfstmt.text.sequences import Sequences

sentences = st.lists(st.integers(0, 4), max_size=12)


def least_cost(costs, skips):
    @cache
    def rest(slot, word):
        if slot == len(skips) or word == costs.shape[1]:
            return sum(skips[slot:]) + costs.shape[1] - word
        return min(
            costs[slot, word] + rest(slot + 1, word + 1), skips[slot] + rest(slot + 1, word), 1 + rest(slot, word + 1)
        )

    return rest(0, 0)


def cost_of(alignment, costs, skips):
    """What an alignment costs, from its own slots, which must rise."""
    assert sorted(alignment.order) == list(range(costs.shape[1]))
    used = [slot for slot in alignment.slots[alignment.order] if slot >= 0]
    assert used == sorted(set(used))
    placed = sum(costs[slot, word] if slot >= 0 else 1 for word, slot in enumerate(alignment.slots))
    return placed + sum(np.delete(skips, used)) + alignment.shifts


def unit_costs(hypothesis, reference):
    return np.not_equal.outer(reference, hypothesis).astype(float), np.ones(len(reference))


@given(sentences, st.lists(sentences, max_size=5))
def test_levenshtein_is_the_cheapest_alignment(hypothesis, others):
    encoded = Sequences.encode([hypothesis, *others])
    found = align_each(encoded[0], encoded.part(1, len(encoded)))
    for k, other in enumerate(others):
        used = [slot for slot in found.slots[k] if slot >= 0]
        assert used == sorted(set(used))
        edits = (found.paired[k] != encoded[0]).sum() + len(other) - len(used)
        assert found.distances[k] == edits == least_cost(*unit_costs(hypothesis, other))


def check_ter(hypothesis, reference):
    encoded = Sequences.encode([hypothesis, reference])
    found = align_each(encoded[0], encoded.part(1, 2), shifts=True)
    assert found.distances[0] == translation_edit_rate(hypothesis, reference)[0]


@given(sentences, sentences)
def test_ter_equals_sacrebleu(hypothesis, reference):
    check_ter(hypothesis, reference)


@pytest.mark.parametrize(
    ("n", "m", "vocabulary"),
    [(1, 120, 9), (2, 130, 9), (130, 2, 9), (70, 25, 30), (25, 90, 30), (75, 75, 60), (40, 40, 2), (9, 70, 5)],
)
def test_ter_equals_sacrebleu_where_its_limits_bind(n, m, vocabulary):
    draw = random.Random(n * m).choices
    check_ter(draw(range(vocabulary), k=n), draw(range(vocabulary), k=m))


@pytest.mark.parametrize("turn", [24, 26, 51])
def test_ter_equals_sacrebleu_when_the_best_path_leaves_the_beam(turn):
    words = list(range(70))
    check_ter(words[turn:] + words[:turn], words)


@given(st.lists(sentences, min_size=1, max_size=4))
def test_ter_matrix(texts):
    encoded = Sequences.encode(texts)
    expected = [[translation_edit_rate(h, r)[0] for r in texts] for h in texts]
    assert ter_edits(encoded, encoded).tolist() == expected


@given(st.integers(0, 9), st.integers(0, 9), st.integers(0, 999))
def test_slots_with_any_costs(slots, words, seed):
    rng = np.random.default_rng(seed)
    costs, skips = rng.choice([0, 0.25, 1, 1, 1.5], (slots, words)), rng.choice([0, 0.5, 1], slots)
    plain, shifted = align_to_slots(costs, skips, trials=0), align_to_slots(costs, skips)
    assert plain.cost == least_cost(costs, skips) == cost_of(plain, costs, skips)
    assert shifted.cost == cost_of(shifted, costs, skips) <= plain.cost


def test_a_block_shifts_over_a_slot_that_is_mostly_empty():
    network, words = ["a", "b", "c", "on", "this", "monday"], ["on", "monday", "a", "b", "c"]
    found = align_to_slots(unit_costs(words, network)[0], np.array([1, 1, 1, 1, 0.25, 1]))
    assert (list(found.slots), found.shifts, found.cost) == ([3, 5, 0, 1, 2], 1, 1.25)


def test_a_huge_pair_is_refused():
    with pytest.raises(DataError, match="shorter segments"):
        check_ter([0] * 6000, [0] * 6000)
