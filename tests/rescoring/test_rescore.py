import math
import sys
from pathlib import Path

import pynini
import pytest

import wfstmt
from tests.brute_force import lattice_paths, machine
from wfstmt import NBest
from wfstmt.rescoring.kenlm_model import KenLM
from wfstmt.rescoring.model import Context

ARPA = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.25
-0.5\t</s>
-0.4\ta\t-0.5
-0.7\tb

\\2-grams:
-0.1\t<s> a
-0.2\ta b

\\end\\
"""


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        ARPA.replace("\t", " "),
        ARPA.replace("\n\n", "\n").replace("\n", "\r\n"),
        "made by a tool\n" + ARPA.replace("2=2", "2=2\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
    ],
)
def test_arpa_by_hand_in_any_harmless_layout(tmp_path, text):
    pytest.importorskip("kenlm")
    (tmp_path / "lm.arpa").write_bytes(text.encode())
    fst = machine([(0, 1, "a", 0), (0, 1, "c", 0), (1, 2, "b", 0)], {1: 0, 2: 0})
    wfstmt.rescore(fst, lm=tmp_path / "lm.arpa", lattices=tmp_path / "out")
    found = {
        " ".join(words): value / math.log(10) for words, value in lattice_paths(*wfstmt.read(tmp_path / "out"), "lm")
    }
    assert found == pytest.approx({"a": -1.1, "a b": -0.8, "c": -2.25, "c b": -2.95})


def test_an_arpa_file_with_wrong_counts_is_refused_with_the_line(tmp_path):
    pytest.importorskip("kenlm")
    (tmp_path / "lm.arpa").write_text(ARPA.replace("1=5", "1=6"))
    with pytest.raises(wfstmt.DataError, match="line 12: the file has 5 1-grams"):
        wfstmt.rescore(["a"], lm=tmp_path / "lm.arpa")


def test_a_line_separator_in_an_arpa_word(tmp_path):
    pytest.importorskip("kenlm")
    (tmp_path / "lm.arpa").write_text(ARPA.replace("\t", " ").replace("b\n", "b\u2028c\n"))
    assert wfstmt.rescore([["a z", "a b\u2028c"]], lm=tmp_path / "lm.arpa", weight={"lm": 1, "words": 0}) == [
        "a b\u2028c"
    ]


def test_without_kenlm_the_message_says_how_to_get_it(here, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    Path("lm.arpa").write_text(ARPA)
    assert "pip install '.[kenlm]'" in cli("rescore alder.txt --lm lm.arpa", 2).err


def test_real_arpa_files_equal_kenlms_own_scores(data):
    kenlm, text = pytest.importorskip("kenlm"), "this is a little looking on the screening"
    for file in sorted(data.glob("formats/arpa/*")):
        (score,) = KenLM(file).add(NBest.of([text]), "lm", Context()).features["lm"]
        if file.name.startswith("irstlm"):  # It has no </s>, so kenlm alone refuses it.
            assert -100 < score < 0
            continue
        assert score / math.log(10) == pytest.approx(kenlm.Model(str(file)).score(text), abs=1e-3), file


def test_hifsts_rescoring_and_the_default_keeps_the_length(data, tmp_path):
    pytest.importorskip("kenlm")
    lattices, lm = data / "hifst/std", data / "hifst/lm/refs100-1502.5g.arpa.gz"
    rows = [line.split("\t") for line in (data / "hifst/golden/applylm/onebest.tsv").read_text().splitlines()[1:]]
    found = wfstmt.rescore(lattices, lm=lm, weight={"lm": 1, "words": 0}, lattices=tmp_path / "out")
    assert found == [" ".join(row[2].split()[1:-1]) for row in rows]
    costs = [
        float(pynini.shortestdistance(pynini.Fst.read(tmp_path / f"out/{row[0]}.fst"), reverse=True)[0]) for row in rows
    ]
    assert costs == pytest.approx([float(row[1]) for row in rows], abs=2e-3)
    first, default = (len(" ".join(wfstmt.rescore(lattices, lm=model)).split()) for model in (None, lm))
    assert default == pytest.approx(first, rel=0.01)


def test_stages_hand_on_features_and_weights(here, cli):
    cli("train lm english.txt -o lm")
    cli("train psm english.txt -o psm --min-count 2")
    first = cli("rescore lattices.plf --lm lm --weight lm=0.5 --weight words=1 --lattices one")
    assert "of the words are unknown" in first.err and cli("rescore one").out == first.out
    cli("rescore one --lm lm --psm psm --weight lm2=0 --lattices two --segmentation phrases --save-fsts machines")
    segment = next(wfstmt.read("two"))
    assert set(segment.features) == {"in.score", "lm", "words", "lm2", "psm"} and segment.weights["lm"] == 0.5
    assert Path("phrases").read_text().count("\n") == 8 and pynini.Fst.read("machines/8.psm.fst").verify()


def test_interpolation_halves_the_first_pass_weight(here, cli):
    Path("list").write_text("0 ||| a ||| LM0= -2 TM= -1 ||| -9\n")
    Path("weights").write_text("LM0= 0.5\nTM= 1\n")
    cli("train lm english.txt -o lm")
    cli("rescore list --lm lm --weights weights --interpolate in.LM0 --lattices out")
    assert {"in.LM0": 0.25, "lm": 0.25, "in.TM": 1, "in.score": 0}.items() <= next(wfstmt.read("out")).weights.items()


def test_own_features(tmp_path):
    lists, weight = ([NBest.of(["a", "bb"], [0, -1]), NBest.of(["c", "d", "e"], [0, -1, -2])], {"own": 2, "words": 0})
    (tmp_path / "scores").write_text("0\n0\n0\n0\n5\n")
    assert wfstmt.rescore(lists, features={"own": tmp_path / "scores"}, weight=weight, range=(2, 2)) == ["e"]
    assert wfstmt.rescore(lists, features={"own": lambda texts, source: list(map(len, texts))}, weight=weight) == [
        "bb",
        "c",
    ]
    with pytest.raises(wfstmt.DataError, match="5 scores and the list has 2 hypotheses"):
        wfstmt.rescore(lists[:1], features={"own": tmp_path / "scores"})


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("LM= 1\nTM= 1\n", "in.TM has 2 values and 1 weights"),
        ("TM= 1 1\n", "no weight for in.LM"),
        ("LM= 1\nTM= 1 1\nD= 1\n", "a weight for in.D"),
        ("LM= 1\nTM= 1 1\nLM= 0\n", "line 3 repeats LM"),
        ("LM= nan\nTM= 1 1\n", "in.LM is nan"),
        ('version = 1\n[weights]\n"in.LM" = 1\n"in.LM" = 2\n', "in.LM"),
        ("version = 9\n", "upgrade wfstmt"),
    ],
)
def test_weights_that_do_not_fit_are_refused_by_name(here, cli, weights, message):
    Path("list").write_text("0 ||| a ||| LM= -2 TM= -1 -3 ||| -9\n")
    Path("weights").write_text(weights)
    assert message in cli("rescore list --weights weights", 1).err
