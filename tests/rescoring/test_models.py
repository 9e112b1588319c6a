import math
from collections import Counter

import pynini
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wfstmt
from grammars.filters import output_filter
from tests.brute_force import lattice_paths, machine, machines, paths_of, rounded, stupid_backoff
from wfstmt import Lattice, NBest, Options
from wfstmt.counts.lexicon import Lexicon
from wfstmt.rescoring.grammar import Grammar
from wfstmt.rescoring.model import Context
from wfstmt.rescoring.model1 import Model1
from wfstmt.rescoring.ngram import StupidBackoff
from wfstmt.rescoring.segmentation import SegmentationModel

CORPUS = ["a b c a b", "a b", "c a b c a", "b b a", "a"]
engines = st.sampled_from(["fast", "fst"])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for order in (1, 2, 5):
        wfstmt.train_lm(CORPUS, folder / f"lm{order}", order=order, lowercase=True)
    wfstmt.train_psm(CORPUS, folder / "psm", min_count=2)
    wfstmt.train_model1(["x y", "x", "z x y", "y y", "x"], CORPUS, folder / "model1")
    return folder


def check(model, fst, score, engine="fast", source=""):
    """Every path keeps its cost, so that a weight of 0 changes no posterior, and gets its score."""
    scored = model.add(Lattice(fst), "new", Context(Options(engine=engine), source))
    assert rounded(lattice_paths(scored)) == rounded(paths_of(fst))
    found = lattice_paths(scored, "new")
    assert [value for _, value in found] == pytest.approx([score(words) for words, _ in found], abs=2e-3)


def test_stupid_backoff_by_hand(tmp_path):
    wfstmt.train_lm(["a b", "a c"], tmp_path / "lm", order=3)
    scored = StupidBackoff(tmp_path / "lm").add(NBest.of(["a b", "b", "z"]), "lm", Context())
    by_hand = [1 * 1 / 2 * 1, 0.4 * 1 / 6 * 0.4 * 1, 0.4 * 0.4 / 6 * 0.4 * 0.4 * 2 / 6]
    assert list(scored.features["lm"]) == pytest.approx(list(map(math.log, by_hand)))


@given(machines(), st.sampled_from([1, 2, 5]), engines)
def test_stupid_backoff(models, fst, order, engine):
    check(StupidBackoff(models / f"lm{order}"), fst, stupid_backoff(CORPUS, order), engine)


@given(machines(words=["<eps>", "A", "b,", "(c)", "a"]), engines)
def test_a_model_applies_its_own_tokens_and_case(models, fst, engine):
    score, tokens = stupid_backoff(CORPUS, 5), wfstmt.Tokenizer(lowercase=True).words
    check(StupidBackoff(models / "lm5"), fst, lambda words: score(tokens(" ".join(words))), engine)


def segmentation_scores():
    """The log probability of each segmentation of a sentence."""
    spans = Counter(tuple(w[i : i + n]) for w in map(str.split, CORPUS) for n in (2, 3) for i in range(len(w) - n + 1))

    def phrases_at(words, start):
        return [
            words[start:end]
            for end in range(start + 1, len(words) + 1)
            if end == start + 1 or spans[words[start:end]] >= 2
        ]

    padded = [("<s>", *line.split(), "</s>") for line in CORPUS]
    pairs = Counter(
        (u, v) for w in padded for i in range(len(w)) for u in phrases_at(w, i) for v in phrases_at(w, i + len(u))
    )
    totals, kinds = Counter(u for u, _ in pairs.elements()), Counter(u for u, _ in pairs)

    def chance(u, v):
        lower = (totals[("<s>",) if v == ("</s>",) else v] + 1) / (totals.total() + len(totals) + 1)
        return (pairs[u, v] + kinds[u] * lower) / (totals[u] + kinds[u]) if totals[u] else lower

    def scores(words, before=("<s>",)):
        if not words:
            return [math.log(chance(before, ("</s>",)))]
        return [math.log(chance(before, v)) + rest for v in phrases_at(words, 0) for rest in scores(words[len(v) :], v)]

    return scores


@given(machines(), engines)
def test_a_path_keeps_its_best_segmentation(models, fst, engine):
    scores = segmentation_scores()
    check(SegmentationModel(models / "psm"), fst, lambda words: max(scores(words)), engine)


def test_a_lattice_too_dense_to_segment_is_pruned_and_named(models, monkeypatch, caplog):
    monkeypatch.setattr("wfstmt.lattice.best_ways.MAX_ARCS", 40)
    monkeypatch.setattr("wfstmt.lattice.best_ways.MAX_GROWTH", 0)
    fst = machine([(s, s + 1, word, (s + n) % 3) for s in range(6) for n, word in enumerate("abc")], {6: 0})
    paths = lattice_paths(SegmentationModel(models / "psm").add(Lattice(fst), "psm", Context()), "psm")
    scores = segmentation_scores()
    assert "too dense for exact psm rescoring" in caplog.text and tuple("acbacb") in dict(paths)
    assert [value for _, value in paths] == pytest.approx([max(scores(words)) for words, _ in paths], abs=1e-4)


def test_a_list_sums_over_segmentations_and_one_can_be_shown(models):
    texts, model = ["a b c a b", "", "d a b"], SegmentationModel(models / "psm")
    sums = [math.log(sum(map(math.exp, segmentation_scores()(tuple(text.split()))))) for text in texts]
    assert list(model.add(NBest.of(texts), "psm", Context()).features["psm"]) == pytest.approx(sums, abs=1e-4)
    assert model.phrases("d a b") == ["d", "a b"]


def test_phrases_from_a_table(tmp_path):
    (tmp_path / "table").write_text("x ||| b c a ||| 1\ny ||| q r ||| 1\n")
    wfstmt.train_psm(CORPUS, tmp_path / "psm", phrase_table=tmp_path / "table")
    assert SegmentationModel(tmp_path / "psm").phrases("a b c a") == ["a", "b c a"]


@given(machines(), engines)
def test_model1(models, fst, engine):
    table = Lexicon(models / "model1").table
    check(
        Model1(models / "model1"),
        fst,
        lambda w: sum(math.log(table(["x", "y"], [e])[:, 1].sum() / 3) for e in w),
        engine,
        "x y",
    )


def test_inverse_model1_on_a_list(models):
    table = Lexicon(models / "model1").table(["x", "y"], ["a", "b", "a"], inverse=True)
    scored = Model1(models / "model1").add(NBest.of(["c", "a b a"]), "model1", Context(source="x y"))
    assert scored.features["model1.inverse"][1] == pytest.approx(sum(math.log(row.sum() / 4) for row in table[1:]))


@given(machines())
def test_filters_keep_exactly_the_allowed_paths(fst):
    allowed = [(words, cost) for words, cost in paths_of(fst) if "c" in words and "a b" not in " ".join(words)]
    kept = Grammar(output_filter(["c"], ["a b"])).add(Lattice(fst), "grammar", Context())
    assert rounded(lattice_paths(kept)) == rounded(allowed) if allowed else list(kept.texts) == wfstmt.rescore(fst)


@given(machines())
def test_an_ambiguous_weighted_grammar_counts_its_best_way(fst):
    arcs = [(0, 0, "<other>", 0), (0, 0, "a", 1), (0, 0, "b", 0), (0, 1, "a", 0.25), (1, 0, "b", 0)]
    grammar = Grammar(machine(arcs, {0: 0}, ["<eps>", "<other>", "a", "b"]))
    check(grammar, fst, lambda words: 0.75 * " ".join(words).count("a b") - words.count("a"))


def test_a_transducer_rewrites_and_a_dead_end_is_named(caplog):
    grammar = machine([(0, 0, "<other>", 0)], {0: 0}, ["<eps>", "<other>", "colour", "color", "never"])
    grammar.add_arc(0, pynini.Arc(2, 3, 0, 0))
    assert wfstmt.rescore(["A colour.", "never so"], grammar=grammar) == ["A color.", "never so"]
    assert "segment 2: the grammar leaves no path" in caplog.text
