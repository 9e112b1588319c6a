import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

import wfstmt
from wfstmt.files import read_lines
from wfstmt.metrics.choice import detect_language, metric_named

pieces = ["the", "The", "cat", " ", " ", " ", ".", ",", "3", "-", "&amp;", "(", "é", "中", "\u00a0", "<skipped>"]
lines = st.lists(st.sampled_from(pieces), max_size=16).map("".join)


def theirs(name, language, lowercase, sentence=False):
    if name == "bleu":
        return sacrebleu.BLEU(lowercase, tokenize=language or "13a", effective_order=sentence)
    if name == "ter":
        return sacrebleu.TER(normalized=bool(language), asian_support=bool(language))
    return sacrebleu.CHRF(word_order=name.count("+"), lowercase=lowercase)


@settings(max_examples=150)
@pytest.mark.parametrize("name", ["bleu", "chrf", "chrf++", "ter"])
@given(
    st.lists(lines, min_size=1, max_size=4),
    st.lists(lines, min_size=1, max_size=3),
    st.sampled_from([None, "zh"]),
    st.booleans(),
)
def test_generated_strings(name, hypotheses, references, language, lowercase):
    metric = metric_named(name, language, lowercase)
    statistics = metric.statistics(hypotheses, references)
    expected = [theirs(name, language, lowercase, True).sentence_score(h, references).score for h in hypotheses]
    assert list(metric.sign * metric.gains(statistics, sentence=True)) == pytest.approx(expected)
    corpus = theirs(name, language, lowercase).corpus_score(hypotheses, [[r] * len(hypotheses) for r in references])
    assert metric.corpus_score(statistics) == pytest.approx(corpus.score)


@pytest.mark.parametrize(("name", "step"), [("bleu", 10), ("chrf", 20), ("chrf++", 40), ("ter", 250)])
def test_real_outputs(data, name, step):
    for folder in sorted(data.glob("systems/*/tune")):
        references = list(read_lines(folder / "reference.txt"))
        language = detect_language(references)
        assert language == ("zh" if "en-zh" in str(folder) else None)
        metric, oracle = metric_named(name, language), theirs(name, language, False, True)
        rows = list(zip(references, *map(read_lines, sorted(folder.glob("systems/*"))), strict=True))
        for reference, *outputs in rows[::step]:
            found = metric.sign * metric.gains(metric.statistics(outputs, [reference]), sentence=True)
            assert list(found) == pytest.approx(
                [oracle.sentence_score(output, [reference]).score for output in outputs]
            )


def test_score_has_sacrebleus_values_and_signatures(here):
    outputs, references = list(read_lines("alder.txt")), list(read_lines("reference.txt"))
    for found, name in zip(wfstmt.score(["alder.txt"], "reference.txt"), ["bleu", "chrf", "ter"], strict=True):
        metric = theirs(name, None, False)
        assert found.value == pytest.approx(metric.corpus_score(outputs, [references]).score)
        assert found.signature == str(metric.get_signature())


def test_significance():
    rng = np.random.default_rng(0)
    references = [" ".join(rng.choice(list("abcdefgh"), 12)) for _ in range(60)]
    damaged = [
        [
            line[:cut] + "x" + line[cut + 1 :]
            for line, cut in zip(references, 2 * rng.integers(12, size=60), strict=True)
        ]
        for _ in "ab"
    ]
    _, same, alike, better = wfstmt.score(
        [damaged[0], damaged[0], damaged[1], references], references, metrics=["bleu"]
    )
    assert same.p_value == 1 and alike.p_value > 0.05 and better.p_value < 0.01


def test_oracles_find_the_reference(here):
    (listed,) = wfstmt.score(
        [[["x y", "a b c d e"], ["f g h i", "f"]]], ["a b c d e", "f g h i"], metrics=["bleu"], oracle=True
    )
    (lattices,) = wfstmt.score("lattices.plf", "reference.txt", metrics=["bleu"], oracle=True)
    assert (listed.oracle, lattices.oracle) == pytest.approx((100, 100)) and lattices.value < 80
