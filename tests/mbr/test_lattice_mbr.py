from collections import Counter

import numpy as np
import pynini
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wfstmt
from tests.brute_force import best_costs, gram_posteriors, linear_gain, machine, machines, paths_of
from wfstmt import Lattice
from wfstmt.mbr.lattices import LatticeMbr, LinearBleu
from wfstmt.mbr.transducers import counting_transducer, decode_literally

GOLDEN = {"scale": 0.4, "precision": 0.741, "ratio": 0.62}


def check_best(text, candidates, posteriors):
    gains = {words: linear_gain(words, posteriors) for words, _ in candidates}
    assert gains[tuple(text.split())] == pytest.approx(max(gains.values()), abs=1e-5)


@settings(max_examples=200)
@given(machines(offsets=(0, 100_000), words=["<eps>", "a", "b"]) | machines(), st.sampled_from([0.0, 0.5, 3.0]))
def test_posteriors_and_output_equal_listing_all_paths(fst, scale):
    mbr, expected = LatticeMbr([Lattice(fst)]), gram_posteriors(paths_of(fst), scale)
    found = mbr.posteriors([scale])
    assert {tuple(gram.split()): p for gram, p in mbr.listed(found)} == pytest.approx(dict(expected), abs=1e-8)
    check_best(mbr.decode(found, LinearBleu()), paths_of(fst), expected)


def test_more_repeated_n_grams_than_one_pass_takes():
    words = ["<eps>", *(f"w{n}" for n in range(80))]
    arcs = [(n, n + 1, words[1 + n % 80], 0) for n in range(160)] + [(20, 150, "w3", 1), (5, 81, "<eps>", 0.5)]
    fst = machine(arcs, {160: 0}, words)
    mbr = LatticeMbr([Lattice(fst)])
    found = {tuple(gram.split()): p for gram, p in mbr.listed(mbr.posteriors([1.0]))}
    assert found == pytest.approx(dict(gram_posteriors(paths_of(fst), 1.0)))


@given(machines())
def test_duplicates_max(fst):
    (text,) = wfstmt.decode_mbr(fst, scale=1, duplicates="max")
    check_best(text, paths_of(fst), gram_posteriors(list(best_costs(paths_of(fst)).items()), 1))


@given(machines(), machines(), st.sampled_from(["fast", "fst"]))
def test_separate_evidence(hypotheses, evidence, engine):
    (text,) = wfstmt.decode_mbr(hypotheses, evidence=evidence, scale=1, engine=engine)
    check_best(text, paths_of(hypotheses), gram_posteriors(paths_of(evidence), 1))


@given(machines(), machines(words=["<eps>", "c", "x", "a"]), st.sampled_from(["fast", "fst"]))
def test_combination_takes_the_weighted_mean_of_posteriors(one, other, engine):
    mean = Counter({u: 0.75 * p for u, p in gram_posteriors(paths_of(one), 2).items()})
    mean.update({u: 0.25 * p for u, p in gram_posteriors(paths_of(other), 0.5).items()})
    (text,) = wfstmt.combine(
        {"a": one, "b": other}, method="lmbr", weight={"a": 3}, scale={"a": 2, "b": 0.5}, engine=engine
    )
    check_best(text, paths_of(one) + paths_of(other), mean)


@given(machines(words=["<eps>", "a", "b"]))
def test_path_counting_transducers_equal_the_fast_form(fst):
    mbr = LatticeMbr([Lattice(fst)])
    _, literal, _ = decode_literally(mbr, mbr.transitions([1.0], [1.0]), LinearBleu())
    assert literal == pytest.approx(mbr.posteriors([1.0]), abs=1e-6)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_counting_transducer_writes_each_distinct_label_once(side):
    sequence = pynini.accep("abaca", arc_type="log64")
    counted = pynini.compose(sequence, counting_transducer(np.array(list(b"abcd"), np.int32), side))
    assert sorted(counted.paths().ostrings()) == ["a", "b", "c"]


def golden(data, name):
    lines = (data / "hifst/golden/lmbr" / name).read_text().splitlines()
    return [" ".join(line.split(":")[1].split()[1:-1]) for line in lines]


@pytest.mark.parametrize(
    ("lattices", "name", "more"),
    [
        ("std", "std.hyp", {}),
        ("fsts", "lat.nopreprune.hyp", {}),
        ("fsts/bigger", "bigger.hyp", {"duplicates": "max"}),
        *(
            ("fsts/?.lat.fst.gz", f"upstream/{a:.2f}_{w}.hyp", {"scale": a, "word_penalty": w, "prune": 5})
            for a in (0.4, 0.5)
            for w in (-0.01, 0.01)
        ),
    ],
)
def test_hifsts_outputs(data, lattices, name, more):
    assert wfstmt.decode_mbr(data / "hifst" / lattices, **GOLDEN | more) == golden(data, name)


@pytest.mark.parametrize("number", [7, 45, 85])
def test_hifsts_posteriors(data, tmp_path, number):
    wfstmt.decode_mbr(data / "hifst/std", **GOLDEN, range=(number, number), posteriors=tmp_path / "p")
    rows = (line.split("\t") for line in (tmp_path / "p").read_text().splitlines())
    found = {gram.replace("<s>", "1").replace("</s>", "2"): float(p) for _, gram, p in rows}
    rows = (
        line.split("\t") for line in (data / f"hifst/golden/lmbr/posteriors.{number}.tsv").read_text().splitlines()[1:]
    )
    assert found == pytest.approx({gram.strip(): float(p) for gram, _, p in rows}, abs=1e-4)
