import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import wfstmt
from tests.brute_force import machines, paths_of
from wfstmt import Lattice, NBest
from wfstmt.confidence.bayes import NaiveBayes
from wfstmt.confidence.evaluation import evaluate
from wfstmt.confidence.features import Extractor
from wfstmt.confidence.tags import given_tags, tag
from wfstmt.rescoring.model1 import Model1

TASK = "alder.txt --evidence birch.txt cedar.txt"


def features(text, evidence, source="", **arguments):
    extractor = Extractor(["one"], **arguments)
    return dict(zip(extractor.names, extractor.extract(text, [evidence], [1.0], source).rows.T.tolist(), strict=True))


def test_the_papers_features_by_hand(tmp_path):
    (tmp_path / "lex").write_text("a x 0.6\nb x 0.4\na NULL 0.1\nc NULL 0.9\n")
    wfstmt.train_model1(None, None, tmp_path / "m", table=tmp_path / "lex")
    evidence = NBest.of(["a b c", "d a b c", "c b"], np.log([0.5, 0.3, 0.2]))
    found = features("a b c", evidence, "x", model1=Model1(tmp_path / "m"))
    expected = {
        "ProbLev": [0.8, 1, 0.8], "RankLev": [5 / 6, 1, 5 / 6], "FreqLev": [2 / 3, 1, 2 / 3],
        "ProbTarget": [0.5, 0.7, 0.5], "RankTarget": [3 / 6, 4 / 6, 3 / 6], "FreqTarget": [1 / 3, 2 / 3, 1 / 3],
        "ProbAny": [0.8, 1, 1], "RankAny": [5 / 6, 1, 1], "FreqAny": [2 / 3, 1, 1],
        "Ibm1Max": [0.6, 0.4, 0.9], "Ibm1Av": [0.35, 0.2, 0.45], "Gram2": [0.8, 0.8, 0.8], "Gram4": [0.8, 0.8, 0.8],
        "Gram2.ending": [0.5, 0.8, 0.8],
    }  # fmt: skip
    for name, values in expected.items():
        assert found[name] == pytest.approx(values, abs=1e-6), name
    assert found["SlotEntropy"][0] == pytest.approx(-0.8 * math.log(0.8) - 0.2 * math.log(0.2))


@given(machines())
def test_lattice_features_equal_those_of_a_list_of_every_path(fst):
    every = NBest.of([" ".join(words) for words, _ in paths_of(fst)], [-cost for _, cost in paths_of(fst)])
    on_lattice, on_list = features("a b a c", Lattice(fst)), features("a b a c", every)
    for name in (name for name in on_list if name.startswith(("Gram", "Posterior"))):
        assert on_lattice[name] == pytest.approx(on_list[name], abs=1e-5)


def test_tags_by_hand():
    words, reference = ["b", "a", "a", "c", "d"], ["x", "a", "y", "c", "b"]
    tags = {tagging: tag(words, [reference], tagging).astype(int).tolist() for tagging in ("wer", "per", "perr")}
    assert tags == {"wer": [0, 1, 0, 1, 0], "per": [1, 1, 0, 1, 0], "perr": [1, 1, 1, 1, 0]}
    assert tag(words, [reference, ["b", "a", "a", "z", "d"]], "wer").astype(int).tolist() == [1, 1, 1, 0, 1]
    assert given_tags("OK BAD OK OK BAD", 2).tolist() == [False, True]


def test_cer_and_aroc_by_hand():
    confidence, correct = np.array([0.95, 0.75, 0.65, 0.35, 0.15]), np.array([True, False, True, True, False])
    found = evaluate(confidence, confidence >= 0.5, correct)
    assert (found.cer, found.baseline, found.aroc, found.mcc) == pytest.approx((2 / 5, 2 / 5, 2 * 4 / 6, 1 / 6))
    assert found.calibration_error == pytest.approx((0.05 + 0.75 + 0.35 + 0.65 + 0.15) / 5)


def test_naive_bayes_by_hand():
    """`the` has its own model, and a rare word gets the general one."""
    rows = np.array([[1.0]] * 20 + [[0.0]] * 4 + [[1.0]], np.float32)
    model = NaiveBayes.fit(["the"] * 20 + ["x"] * 5, rows, np.arange(25) < 20)
    general = [(4.5 + 0.5) / 25, (19.5 + 0.5) / 25], [(0.5 + 1 / 20) / 5, (19.5 + 0.5 / 20) / 20]
    own = (
        [0.5 * general[0][0] / 20, (19.5 + 0.5 * general[0][1]) / 20],
        [general[1][0], (19.5 + 0.5 * general[1][1]) / 20],
    )
    expected = [prior[1] * seen[1] / np.dot(prior, seen) for prior, seen in (own, general)]
    assert list(model.probabilities(["the", "x"], rows[:2])) == pytest.approx(expected)


def test_output_has_spans_and_warns_of_a_single_path(caplog):
    first, empty = wfstmt.estimate_confidence([" Hi,  wrld", ""], [["Hi, world", "a"], ["Hi, world", "b"]])
    assert [first.text[a:b] for a, b in first.spans] == first.words == ["Hi", ",", "wrld"]
    assert first.tags == ["OK", "OK", "BAD"] and empty.words == [] and "single path" not in caplog.text
    wfstmt.estimate_confidence(["a"], [["a"]])
    assert "single path" in caplog.text


@pytest.mark.parametrize("classifier", ["network", "logistic", "bayes"])
def test_a_trained_model_finds_the_wrong_word(here, cli, classifier):
    cli("train lm english.txt -o lm")
    cli(f"train confidence {TASK} --ref reference.txt --classifier {classifier} --lm lm -o model")
    record = json.loads(
        cli("confidence alder.txt --evidence cedar.txt birch.txt --lm lm --model model").out.splitlines()[1]
    )
    assert record["words"][np.argmin(record["confidence"])] == "major"
    assert "--lm" in cli(f"confidence {TASK} --model model", 1).err
    assert "\x1b[31;4mmajor" in cli(f"confidence {TASK} --style colour").out


def test_the_table_and_the_plot_from_given_tags(here, cli):
    cli(f"confidence {TASK} --style tags -o tags")
    assert "ProbTarget" in cli(f"evaluate {TASK} --tags tags --table --roc roc.png").out
    assert Path("roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("line", ["rescore lattices.plf", "mbr lattices.plf", "combine alder.txt birch.txt cedar.txt"])
def test_stages_write_their_own_confidence(here, cli, line):
    output = cli(f"{line} --confidence c").out.splitlines()
    records = list(map(json.loads, Path("c").read_text().splitlines()))
    assert [record["text"] for record in records] == output and 0 < min(records[0]["confidence"]) < 0.9


def test_the_page_in_a_browser(tmp_path, browser):
    attack = '<img src=x onerror="document.title=1"> "><b>'
    wfstmt.estimate_confidence([attack, "باب أحمر"], [[attack, "باب أزرق"]], html=tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator(".line").first.inner_text() == attack and page.locator("img, b").count() == 0
    page.get_by_text("Least confident first").click()
    door, red = page.locator("section").first.locator(".word").all()
    red.hover()
    assert door.bounding_box()["x"] > red.bounding_box()["x"]
    assert "أزرق" in red.evaluate("word => getComputedStyle(word, '::after').content")
