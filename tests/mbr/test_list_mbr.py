import math

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import wfstmt
from wfstmt import NBest

lines = st.lists(st.sampled_from(["the", "cat", "sat", "down", "."]), max_size=6).map(" ".join)
scored = st.lists(st.tuples(lines, st.integers(-4, 0)), min_size=1, max_size=6)
UTILITIES = {
    "bleu": lambda h, r: sacrebleu.sentence_bleu(h, [r]).score,
    "chrf": lambda h, r: sacrebleu.sentence_chrf(h, [r]).score,
    "ter": lambda h, r: -sacrebleu.sentence_ter(h, [r]).score,
}


def expected_gain(text, pairs, utility, scale):
    return sum(math.exp(scale * s) * UTILITIES[utility](text, r) for r, s in pairs) / sum(
        math.exp(scale * s) for _, s in pairs
    )


@given(scored, st.sampled_from(list(UTILITIES)))
def test_the_ranking_has_sacrebleus_expected_gains(tmp_path, pairs, utility):
    (best,) = wfstmt.decode_mbr(NBest.of(*zip(*pairs, strict=True)), utility=utility, scale=0.7, ranking=tmp_path / "r")
    (ranking,) = wfstmt.read(tmp_path / "r")
    assert ranking.texts[0] == best and sorted(ranking.texts) == sorted({text for text, _ in pairs})
    assert list(-ranking.cost) == pytest.approx(
        [expected_gain(t, pairs, utility, 0.7) for t in ranking.texts], abs=1e-6
    )


@given(scored, scored)
def test_combining_lists_with_their_own_scales_and_weights(one, other):
    systems = {"a": NBest.of(*zip(*one, strict=True)), "b": NBest.of(*zip(*other, strict=True))}
    (best,) = wfstmt.combine(systems, method="nbest", scale={"a": 1, "b": 0.2}, weight={"b": 2})
    gains = {t: expected_gain(t, one, "bleu", 1) + 2 * expected_gain(t, other, "bleu", 0.2) for t, _ in one + other}
    assert gains[best] == pytest.approx(max(gains.values()))


def test_samples_pseudo_references_and_a_function():
    assert wfstmt.decode_mbr(["x y", "a b", "a b", "", "", "c"], candidates=3) == ["a b", "c"]
    assert wfstmt.decode_mbr([["a b", "x y"]], evidence=[[["x y", "x z"]]]) == ["x y"]
    assert wfstmt.decode_mbr([["a", "abc", "ab"]], utility=lambda h, r: -abs(len(h) - len(r))) == ["ab"]
    with pytest.raises(wfstmt.DataError, match="finite"):
        wfstmt.decode_mbr([["a", "b"]], utility=lambda h, r: math.nan)


def test_samples_given_as_segments_draw_a_warning(caplog):
    assert wfstmt.decode_mbr([["a b", "a b", "c"]]) == ["a b"] and not caplog.text
    assert wfstmt.decode_mbr(["a b", "a b", "c"]) == ["a b", "a b", "c"] and "--candidates" in caplog.text
