import math

import numpy as np
import pynini
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.brute_force import best_costs, lattice_paths, machine, machines, paths_of, rounded
from wfstmt import DataError, Lattice, NBest, Tokenizer
from wfstmt.lattice import composition, expansion
from wfstmt.lattice.epsilons import without_lone_epsilons
from wfstmt.lattice.paths import best_path, distances
from wfstmt.lattice.pruning import prune
from wfstmt.lattice.shortest import n_best
from wfstmt.lattice.union import union


def sausage(slots, width):
    words = ["<eps>", *(f"w{n}" for n in range(width))]
    arcs = [(s, s + 1, word, (s * 7 + n * 3) % 11 / 4) for s in range(slots) for n, word in enumerate(words[1:])]
    return Lattice(machine(arcs, {slots: 0}, words))


@given(machines())
def test_reading_keeps_every_path_and_sorts(fst):
    lattice = Lattice(fst)
    assert rounded(lattice_paths(lattice)) == rounded(paths_of(fst)) == rounded(paths_of(lattice.fst))
    assert (lattice.source < lattice.target).all() and (np.diff(lattice.target) >= 0).all()
    assert lattice.fst.verify() and lattice.fst.copy().connect().num_states() == lattice.states
    assert Lattice(lattice.fst).arcs == lattice.arcs


@given(machines(offsets=(0, 100_000)))
def test_best_path_and_total(fst):
    lattice, costs = Lattice(fst), [cost for _, cost in paths_of(fst)]
    assert lattice.cost[best_path(lattice, lattice.cost)].sum() == pytest.approx(min(costs))
    total = min(costs) - math.log(sum(math.exp(min(costs) - cost) for cost in costs))
    assert distances(lattice, lattice.cost, summed=True)[-1] == pytest.approx(total, abs=1e-8)


@given(machines(), st.integers(1, 12))
def test_n_best_are_distinct_and_best(fst, size):
    best, found = best_costs(paths_of(fst)), n_best(Lattice(fst), size)
    assert list(found.cost) == pytest.approx(sorted(best.values())[:size])
    assert [best[tuple(text.split())] for text in found.texts] == pytest.approx(list(found.cost))
    assert len(set(found.texts)) == len(found)


@given(machines(), st.sampled_from([0, 0.3, 1.3]))
def test_pruning_equals_openfst(fst, beam):
    assert rounded(lattice_paths(prune(Lattice(fst), beam))) == rounded(paths_of(pynini.prune(fst, weight=beam + 0.01)))


@given(machines())
def test_minimizing_keeps_each_sentences_best(fst):
    assert rounded(lattice_paths(composition.minimized(Lattice(fst)))) == rounded(best_costs(paths_of(fst)).items())


@given(machines(), machines(words=["<eps>", "d", "x", "a"]))
def test_union_of_different_word_maps(one, other):
    assert rounded(lattice_paths(union([Lattice(one), Lattice(other)]))) == rounded(paths_of(one) + paths_of(other))


@given(st.lists(st.text(" ab,<s>\t中", max_size=12), min_size=1, max_size=4))
def test_a_list_as_a_lattice_gives_its_lines_back(texts):
    lattice = NBest.of(texts, list(range(len(texts)))).lattice(Tokenizer())
    assert lattice.text(best_path(lattice, lattice.cost)) == texts[-1]


def test_one_final_state_is_the_empty_sentence_and_no_path_is_an_error():
    assert lattice_paths(Lattice(machine([], {0: 2}))) == [((), 2)]
    with pytest.raises(DataError, match="no path"):
        Lattice(machine([(0, 1, "a", 0)], {2: 0}))


def test_a_cycle_is_named():
    with pytest.raises(DataError, match=r"cycle through state [12]"):
        Lattice(machine([(0, 1, "a", 0), (1, 2, "b", 0), (2, 1, "c", 0)], {2: 0}))


def test_boundaries_count_only_if_every_path_has_them():
    words = ["<eps>", "<s>", "</s>", "a"]
    arcs = [(0, 1, "<s>", 0), (1, 2, "a", 0), (2, 3, "</s>", 0)]
    assert lattice_paths(Lattice(machine(arcs, {3: 0}, words))) == [(("a",), 0)]
    assert (("<s>", "a", "</s>"), 0) in lattice_paths(Lattice(machine([*arcs, (0, 3, "a", 0)], {3: 0}, words)))


def test_a_dense_network_is_pruned_and_says_so(caplog):
    lattice = sausage(30, 25)
    expanded = expansion.expand(lattice, 5)
    assert "pruned by posterior from 752 arcs" in caplog.text
    assert distances(expanded.lattice, expanded.lattice.cost)[-1] == distances(lattice, lattice.cost)[-1]


def test_determinisation_is_bounded(caplog, monkeypatch):
    monkeypatch.setattr(composition, "MAX_STATES", 0)
    rng = np.random.default_rng(0)
    arcs = [
        (4 * s + a, 4 * s + 4 + b, rng.choice(["a", "b"]), rng.random())
        for s in range(14)
        for a in range(4)
        for b in range(4)
    ]
    lattice = Lattice(machine(arcs, {56: 0}))
    result = composition.minimized(lattice)
    assert "too dense for exact determinisation" in caplog.text
    assert distances(result, result.cost)[-1] == pytest.approx(distances(lattice, lattice.cost)[-1], abs=1e-3)


@given(machines(words=["<eps>", "a"]))
def test_lone_epsilons_go_and_every_path_keeps_its_scores(fst):
    lattice = Lattice(fst)
    folded = without_lone_epsilons(lattice.replace(features={"twice": 2 * lattice.cost}))
    assert rounded(lattice_paths(folded)) == rounded(paths_of(fst))
    assert rounded(lattice_paths(folded, "twice")) == rounded((words, 2 * cost) for words, cost in paths_of(fst))
    for ends in (folded.source, folded.target):
        assert (np.bincount(ends)[ends[folded.label == 0]] > 1).all()
