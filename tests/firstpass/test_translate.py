import itertools
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import wfstmt
from tests.brute_force import best_costs, lattice_paths, machine
from wfstmt import NBest
from wfstmt.firstpass.decoder import DEFAULT_WEIGHTS, Translator
from wfstmt.firstpass.rules import FEATURES, extended
from wfstmt.lattice.nbest import chains

PAIRS = [
    ("a de b", "B of A", "0-2 1-1 2-0"),
    ("c de b", "B of C", "0-2 1-1 2-0"),
    ("a b", "A B2", "0-0 1-1"),
    ("c a", "the C A", "0-1 1-2"),
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, (source, target, links) = tmp_path_factory.mktemp("translator"), zip(*PAIRS, strict=True)
    (folder / "links").write_text("\n".join(links))
    wfstmt.train_translator(source, target, folder / "model", alignment=folder / "links")
    return Translator(folder / "model")


def rules(model, *side):
    """The targets of a source side, in which X is a gap, with their scores."""
    key = np.zeros(1, np.int64)
    for symbol in side:
        key = extended(key, np.array([1]) if symbol == "X" else model.source_ids.ids([symbol]))
    entry, names = model.rules.find(key), [None, 0, 1, *model.target_words]
    weights = [DEFAULT_WEIGHTS[name] for name in FEATURES]
    return [
        (
            [names[i] for i in model.rules.targets[rule] if i],
            model.rules.features[rule] @ weights + DEFAULT_WEIGHTS["phrases"],
        )
        for rule in model.rules.rules(entry[entry >= 0], 99)[0]
    ]


def lm_score(model, words):
    lattice = chains([words])
    return model.lm.compose(lattice.replace(ids=[0, 1, 2, *model.target_ids.ids(lattice.words[3:])]), 1.0, np.inf, 9)[1]


def blocks(model, words, system):
    """Every translation of exactly these words as one phrase, one swap or one rule."""
    found, cuts = rules(model, *words), range(1, len(words))
    if system == "phrase":
        swaps = (
            pair for cut in cuts for pair in itertools.product(rules(model, *words[cut:]), rules(model, *words[:cut]))
        )
        return found + [(a + b, x + y + DEFAULT_WEIGHTS["reorderings"]) for (a, x), (b, y) in swaps]
    for edges in (e for size in (2, 4) for e in itertools.combinations(range(len(words) + 1), size)):
        pieces = [words[i:j] for i, j in itertools.pairwise([0, *edges, len(words)])]
        side = [symbol for n, piece in enumerate(pieces) for symbol in (["X"] if n % 2 else piece)]
        for (target, score), *fills in itertools.product(
            rules(model, *side), *(rules(model, *gap) for gap in pieces[1::2])
        ):
            output = [word for one in target for word in (fills[one][0] if isinstance(one, int) else [one])]
            found.append((output, score + sum(fill[1] for fill in fills) + DEFAULT_WEIGHTS["reorderings"]))
    return found


def translations(model, words, system):
    if not words:
        return [([], 0.0)]
    return [
        (first + rest, x + y)
        for cut in range(1, len(words) + 1)
        for first, x in blocks(model, words[:cut], system)
        for rest, y in translations(model, words[cut:], system)
    ]


@pytest.mark.parametrize("system", ["phrase", "hiero"])
@pytest.mark.parametrize("source", ["", "b", "b de a", "c a de b", "a b de c a"])
def test_decoding_equals_exhaustive_search(model, system, source):
    every = translations(model, source.split(), system)
    expected = best_costs(
        [(tuple(w), -s - lm_score(model, w).sum() - DEFAULT_WEIGHTS["words"] * len(w)) for w, s in every]
    )
    exact = model.translate(NBest.of([source]), system, DEFAULT_WEIGHTS, np.inf)
    assert best_costs(lattice_paths(exact)) == pytest.approx(expected)
    assert wfstmt.translate([source], model.path, system=system) == [" ".join(min(expected, key=expected.get))]


def test_extraction_by_hand(model):
    assert [target for target, _ in rules(model, "X", "de", "X")] == [[1, "of", 0]]
    assert sorted(target for target, _ in rules(model, "c")) == [["C"], ["the", "C"]]
    assert [target for target, _ in rules(model, "a", "de")] == [["of", "A"]] and not rules(model, "de", "a")


@pytest.mark.parametrize("history", ["", "B", "B of", "the C A", "A the"])
def test_the_language_model_adds_up_to_one(model, history):
    words = history.split()
    scores = [lm_score(model, [*words, word])[-2] for word in [*model.target_words, "unknown"]]
    assert sum(map(math.exp, [*scores, lm_score(model, words)[-1]])) == pytest.approx(1, abs=1e-5)


def test_a_source_lattice_gives_the_union_of_its_paths(model):
    source = machine([(0, 1, "a", 0.5), (0, 1, "c", 0), (1, 2, "<eps>", 0), (2, 3, "b", 0)], {3: 0})
    expected = defaultdict(lambda: np.inf)
    for text, cost in (("a b", 0.5), ("c b", 0)):
        for words, own in lattice_paths(model.translate(NBest.of([text]), "phrase", DEFAULT_WEIGHTS, np.inf)):
            expected[words] = min(expected[words], own + cost)
    found = model.translate(wfstmt.Lattice(source), "phrase", DEFAULT_WEIGHTS, np.inf)
    assert best_costs(lattice_paths(found)) == pytest.approx(dict(expected))


def test_a_moses_table_and_unknown_words(here, cli):
    Path("table").write_text("zug ||| the train ||| 1 1 1 1 2.718 ||| 0-1\n")
    Path("in").write_text("zug 42 車\n")
    cli("train translator --phrase-table table --target english.txt -o m")
    assert cli("translate in --model m").out == "the train 42\n"


@pytest.mark.parametrize(("name", "source", "target"), [("gz", '" Krieg gegen', '" war on'), ("sparse", "a", "me")])
def test_real_phrase_tables(data, tmp_path, name, source, target):
    wfstmt.train_translator(None, [target], tmp_path / "m", phrase_table=data / f"formats/tables/phrase-table.{name}")
    assert wfstmt.translate([source], tmp_path / "m", weight={"words": 0}) == [target]


def test_tuning_gives_the_printed_score(here, cli):
    cli("train translator --source german.txt --target english.txt -o m")
    printed = cli("tune translate source.txt --model m --ref reference.txt --rounds 2 -o w").out
    output = cli("translate source.txt --model m --weights w --lattices out").out
    (score,) = wfstmt.score([output.splitlines()], "reference.txt", metrics=["bleu"])
    assert f"{score.value:.2f} after" in printed and score.value > 25 and cli("rescore out").out == output
