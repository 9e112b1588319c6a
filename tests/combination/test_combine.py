from pathlib import Path

import numpy as np
import pynini
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wfstmt
from tests.brute_force import grams
from wfstmt import NBest, Tokenizer
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.combiner import METHODS
from wfstmt.combination.network import Network
from wfstmt.combination.surface import is_unpaired, repeats
from wfstmt.files import read_lines

ENGINES = "alder.txt birch.txt cedar.txt"
lines = st.lists(st.sampled_from(["a", "b", "c", "d", "e"]), max_size=6).map(" ".join)


def combined(*texts, **arguments):
    return wfstmt.combine([[text] for text in texts], **arguments)[0]


def ballot_of(texts):
    return Ballot([NBest.of([text]) for text in texts], [None] * len(texts), Tokenizer())


@pytest.mark.parametrize("method", METHODS)
@given(st.text(max_size=30).filter(lambda text: not text.endswith(("\n", "\r"))), st.sampled_from([1, 3]))
def test_one_system_or_all_agreeing_gives_the_line_back(method, text, copies):
    assert combined(*[text] * copies, method=method) == text


@pytest.mark.parametrize("method", ["network", "rover"])
@pytest.mark.parametrize(
    ("expected", "mistakes"),
    [
        (
            'He said: "Pay $1,200.50 at https://x.example/a?b=1, {name}."',
            [("He", "She"), ("Pay", "Give"), ("{name}", "{nom}")],
        ),
        ("今天下午（三点）我们在学校开会。", [("今", "明"), ("们", "俩"), ("开", "聚")]),
        ("ذهب الولد إلى المدرسة في الصباح، ثم عاد.", [("ذهب", "مشى"), ("في", "عند"), ("عاد", "رجع")]),
    ],
)
def test_each_systems_mistake_is_outvoted_with_natural_spacing(method, expected, mistakes):
    assert combined(*(expected.replace(*pair) for pair in mistakes), method=method) == expected


@pytest.mark.parametrize("bad", ["", "the end " * 200])
@pytest.mark.parametrize("ranked", [False, True])
def test_an_empty_or_runaway_line_is_outvoted(bad, ranked):
    good = ["This is the end of the story.", "This is the end of the tale.", "That is the end of the story."]
    assert combined(bad, *good, ranked=ranked) == good[0]


@given(st.lists(lines, min_size=1, max_size=5), st.sampled_from([0, 150]))
def test_a_network_holds_every_word_once_and_the_skeleton_in_order(monkeypatch, texts, longest):
    for name, value in {"_LONGEST_SENTENCE": longest, "_PIECE": 1, "_RUN": 1}.items():
        monkeypatch.setattr(f"wfstmt.combination.network.{name}", value)
    ballot = ballot_of(texts)
    network = Network.build(ballot, 0)
    rows = [[ballot.words[label] for label in row if label] for row in network.labels]
    assert rows[0] == texts[0].split() and list(map(sorted, rows)) == [sorted(text.split()) for text in texts]


def test_alignment_shifts_and_looks_past_case_and_spelling():
    ballot = ballot_of(["on Monday the colour changed", "The color changed on monday"])
    assert [ballot.words[label] for label in Network.build(ballot, 0).labels[1]] == [
        "on",
        "monday",
        "The",
        "color",
        "changed",
    ]


@given(st.lists(lines, min_size=2, max_size=4))
def test_the_search_equals_listing_the_composed_paths(tmp_path, texts):
    costs = []
    for engine in ("fast", "fst"):
        output = combined(*texts, engine=engine, lattices=tmp_path / engine)
        costs.append(next(wfstmt.read(tmp_path / engine)).cost.min())
        assert set(grams(output.split(), 3)) <= {gram for text in texts for gram in grams(text.split(), 3)}
    assert costs[0] == pytest.approx(costs[1])


def test_rover_weights_and_confidences(here, cli):
    assert combined("a b", "a c", "a c", method="rover", weight={"system1": 3}, engine="fst") == "a b"
    for name, word, confidence in (("x", "b", 0.1), ("y", "c", 0.9)):
        Path(name).write_text(f"rec 1 0.0 0.5 a 0.9\nrec 1 0.5 0.5 {word} {confidence}\n")
    assert cli("combine x y --method rover --save-fsts machines").out == "a c\n"
    assert pynini.Fst.read("machines/1.network.fst").verify()


def test_conmbr_keeps_to_a_systems_own_line():
    assert combined("x b c d", "a y z d", "a b c w v", method="conmbr") == "x b c d"


def test_faults():
    assert [is_unpaired(text) for text in ['"a" (b)', "“a（b）”", '"a', "a) (b", "“a”b”"]] == [
        False,
        False,
        True,
        True,
        True,
    ]
    assert repeats("the the end") == (True, False, False) and repeats("in the park we sat in the park") == (
        False,
        True,
        False,
    )


def test_a_paragraph_of_a_thousand_words():
    words = [f"w{n}" for n in np.random.default_rng(0).integers(0, 400, 1000)]
    texts = [" ".join(f"x{n}" if n % 50 == 9 * k + 5 else w for n, w in enumerate(words)) for k in range(5)]
    assert combined(*texts) == " ".join(words)


@pytest.mark.parametrize(
    "more", ["", "--method network --lm lm", "--method lmbr", "--method nbest", "--method rover --lowercase"]
)
def test_tuned_weights_give_the_printed_score_in_any_order(here, cli, more):
    cli("train lm english.txt -o lm")
    printed = cli(f"tune combine {ENGINES} --ref reference.txt -o w {more}").out
    output = cli(f"combine cedar.txt alder.txt birch.txt --weights w {'--lm lm' * ('lm lm' in more)}").out
    (score,) = wfstmt.score([output.splitlines()], "reference.txt", metrics=["bleu"], lowercase="lower" in more)
    assert f"{score.value:.2f} after" in printed and "held-out gain" in printed
    assert (
        "alder, other, but those in training were alder, birch, cedar"
        in cli("combine alder.txt other=birch.txt --weights w", 1).err
    )


def test_tuning_settles_on_a_system_that_nothing_beats(here):
    systems = ["alder.txt", "birch.txt", "perfect=reference.txt"]
    weights = wfstmt.tune_combine(systems, "reference.txt")
    assert weights.signature["chosen"] == "perfect alone"
    assert wfstmt.combine(systems, weights=weights) == list(read_lines("reference.txt"))


def test_names_and_mixed_inputs(here, cli):
    for folder, name in (("one", "alder.txt"), ("two", "birch.txt")):
        Path(folder).mkdir()
        Path(folder, "out.txt").write_text(Path(name).read_text())
    assert (
        cli("combine one/out.txt two/out.txt lattices.plf --weight one=0 --weight lattices=0").out
        == Path("birch.txt").read_text()
    )
    assert "the systems are one, two" in cli("combine one/out.txt two/out.txt --weight three=1", 2).err


def test_each_system_may_have_its_own_word_map(here, cli):
    for name, words in (("x", "red 3\ndoor 4\n"), ("y", "door 3\nred 4\n")):
        Path(f"{name}.words").write_text(words)
    Path("x.txt").write_text("0\t1\t3\n1\t2\t4\n2\n")
    Path("y.txt").write_text("0\t1\t4\n1\t2\t3\n2\n")
    assert cli("combine x.txt y.txt --symbols x=x.words --symbols y=y.words --weight y=3").out == "red door\n"


def test_the_explanation_in_a_browser(tmp_path, browser):
    attack = "<img src=x onerror=document.title=1>"
    texts = [[f"{attack} red door", "باب أحمر"], [f"{attack} red gate", "باب أحمر"], [f"{attack} blue door", "باب"]]
    wfstmt.combine(dict(zip(["<b>a", "b", "c"], texts, strict=True)), explain=tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator(".line").first.inner_text() == f"{attack} red door" and page.locator("img, b").count() == 0
    assert page.locator("tr", has_text="gate").locator(".used").all_inner_texts() == [attack, "red"]
    first, second = page.locator("section").nth(1).locator("tr").first.locator("td").all()
    assert first.bounding_box()["x"] > second.bounding_box()["x"]
