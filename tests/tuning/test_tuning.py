import itertools
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import wfstmt
from tests.brute_force import lattice_paths, machines
from wfstmt import Lattice, NBest
from wfstmt.files import read_lines
from wfstmt.metrics.chrf import Chrf
from wfstmt.tuning.mert import line_search
from wfstmt.tuning.tuning_set import LatticeSet


@given(st.lists(machines(), min_size=1, max_size=2), st.integers(0, 99))
def test_line_search_equals_trying_every_interval(monkeypatch, fsts, seed):
    monkeypatch.setattr("wfstmt.tuning.tuning_set._PART", 6)
    rng, references = np.random.default_rng(seed), ["a b c a", "d a b"][: len(fsts)]
    lattices = [one.replace(features={name: rng.normal(size=one.arcs) for name in "xy"}) for one in map(Lattice, fsts)]
    lines = [
        [(" ".join(w), x, y) for (w, x), (_, y) in zip(lattice_paths(one, "x"), lattice_paths(one, "y"), strict=True)]
        for one in lattices
    ]

    def outputs(step):
        return tuple(max(some, key=lambda line: line[1] + step * line[2])[0] for some in lines)

    cuts = sorted(
        {0.0, *((a[1] - b[1]) / (b[2] - a[2]) for some in lines for a, b in itertools.combinations(some[:400], 2))}
    )
    reachable = set(
        map(outputs, [cuts[0] - 1, *((a + b) / 2 for a, b in itertools.pairwise(cuts) if b - a > 1e-6), cuts[-1] + 1])
    )
    step, gain = line_search(LatticeSet(lattices, [[r] for r in references], "xy", Chrf()), *np.eye(2))
    scores = {one: sacrebleu.corpus_chrf(one, [references]).score for one in reachable}
    assert gain == pytest.approx(max(scores.values())) == pytest.approx(scores[outputs(step)])


def made_up_lists(size=40, sparse=0):
    """Lists in which the feature `good` knows the number of errors, and `flat` nothing."""
    rng, lists, references = np.random.default_rng(1), [], []
    for _ in range(size):
        words, errors = list(rng.choice(list("abcdefgh"), 10)), rng.integers(0, 6, 8)
        features = {"in.good": -errors + rng.normal(0, 0.3, 8), "in.noise": rng.normal(0, 3, 8), "in.flat": np.ones(8)}
        features |= {f"in.s_{n}": rng.integers(0, 2, 8) * 1.0 for n in rng.integers(0, 200, sparse)}
        texts = [" ".join(["x"] * wrong + words[wrong:]) for wrong in errors]
        lists.append(NBest(texts, np.zeros(8), features, scored=False, sparse=frozenset(list(features)[3:])))
        references.append(" ".join(words))
    return lists, references


@pytest.mark.parametrize(
    ("metric", "optimizer", "sparse"),
    [("bleu", "mert", 0), ("ter", "mert", 0), ("chrf", "expected", 0), ("bleu", "expected", 5)],
)
def test_the_weights_file_gives_the_printed_score(tmp_path, metric, optimizer, sparse):
    lists, references = made_up_lists(sparse=sparse)
    start = {"in.good": 1, "in.noise": 1, "in.flat": 0.5}
    tuned = wfstmt.tune_rescore(
        lists, references, metric=metric, optimizer=optimizer, weight=start, output=tmp_path / "w", moses=tmp_path / "m"
    )
    for file in "wm":
        (score,) = wfstmt.score([wfstmt.rescore(lists, weights=tmp_path / file)], references, metrics=[metric])
        assert score.value == pytest.approx(tuned.signature["after"])
    assert abs(tuned.signature["after"] - tuned.signature["before"]) > 5
    assert tuned.features["in.good"] > 3 * abs(tuned.features["in.noise"]) and tuned.features[
        "in.flat"
    ] == pytest.approx(0.5)


def test_one_weight_above_all_others_draws_a_warning(caplog):
    features = {"in.a": np.array([0, 1e-4]), "in.b": np.array([1.0, 0]), "in.c": np.array([1.0, 0])}
    mirrored = (
        features | {"in.b": np.array([0, 1.0]), "in.c": np.array([0, 1.0])},
        features | {"in.c": np.array([0, 1.0])},
    )
    others = [
        NBest(["x", "a b c d"], np.zeros(2), {k: v * (1 if k == "in.a" else sign) for k, v in one.items()})
        for one in (features, *mirrored)
        for sign in (1, -1)
    ]
    wfstmt.tune_rescore(others, ["a b c d"] * 6, weight={"in.a": 1, "in.b": 0.5, "in.c": 0.2})
    assert "one weight outweighs all the others" in caplog.text


def test_tuning_is_seeded_and_merges_runs():
    lists, references = made_up_lists()
    halves = [[one.take(np.arange(first, first + 5)) for one in lists] for first in (0, 3)]
    whole, again = (wfstmt.tune_rescore(lists, references, weight={"in.noise": 1}, seed=3) for _ in "ab")
    merged = wfstmt.tune_rescore(halves[0], references, merge=[halves[1]], weight={"in.noise": 1}, seed=3)
    assert whole == again and merged.signature["after"] == pytest.approx(whole.signature["after"], abs=0.3)


@pytest.mark.parametrize("utility", ["linear", "chrf"])
def test_tuned_mbr_gives_the_printed_score(here, cli, utility):
    printed = cli(f"tune mbr lattices.plf --utility {utility} --ref reference.txt -o w").out
    signature = wfstmt.Weights.read("w").signature
    (score,) = wfstmt.score([wfstmt.decode_mbr("lattices.plf", weights="w")], "reference.txt", metrics=["bleu"])
    assert f"{score.value:.2f} after" in printed and signature["after"] >= signature["before"]


def test_lattice_mert_reaches_hifsts_result(data):
    folder = data / "hifst/lmert"
    tuned = wfstmt.tune_rescore(folder / "VECFEA", folder / "refs", weights=folder / "params.0", range=(1, 99))
    output = wfstmt.rescore(folder / "VECFEA", weights=tuned)
    assert tuned.signature["before"] == pytest.approx(23.9078, abs=1e-3)
    assert sacrebleu.corpus_bleu(output, [list(read_lines(folder / "refs"))[:99]]).score >= 27.39


@pytest.mark.parametrize(("optimizer", "sparse"), [("mert", 0), ("expected", 0), ("expected", 8)])
def test_tuning_on_lattices_finds_the_feature_that_knows(monkeypatch, optimizer, sparse):
    monkeypatch.setattr("wfstmt.runner._SECONDS_ALONE", 0)
    lists, references = made_up_lists(sparse=sparse)
    lattices = [replace(one, scored=True).lattice(wfstmt.Tokenizer()) for one in lists]
    start = {"in.good": 1, "in.noise": 1, "in.flat": 0.5}
    tune = partial(wfstmt.tune_rescore, lattices, references, optimizer=optimizer, weight=start)
    tuned, again = tune(jobs=1), tune(jobs=2)
    fewest_errors = [min(one.texts, key=lambda text: text.count("x")) for one in lists]
    outputs = wfstmt.rescore(lattices, weights=tuned), fewest_errors
    scores = [sacrebleu.corpus_bleu(lines, [references]).score for lines in outputs]
    assert tuned == again and scores[0] == pytest.approx(tuned.signature["after"]) == pytest.approx(scores[1], abs=1.5)
    assert tuned.signature["before"] < scores[0] - 5
