import gzip
import math
import os
import shutil
import subprocess
from pathlib import Path

import pynini
import pytest
from hypothesis import given

import wfstmt
from tests.brute_force import best_costs, lattice_paths, machine, machines, paths_of, rounded
from wfstmt import DataError, Lattice, NBest

AWKWARD = ["<eps>", "a", "|||", "[sic]", "'em", "é\\", "!NULL", "1"]
needs_openfst = pytest.mark.skipif(not shutil.which("fstprint"), reason="OpenFst's programs are not installed")


def read(tmp_path, content, **options):
    (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(wfstmt.read(tmp_path / "input", **options))


def scores(segment):
    if isinstance(segment, Lattice):
        return {" ".join(words): -cost for words, cost in best_costs(lattice_paths(segment)).items()}
    return dict(zip(segment.texts, -segment.cost, strict=True))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0 ||| a b  ||| LM0= -1 TM= 1 2 ||| -3 ||| 0-0 1-1\n0 |||  ||| LM0= 0 TM= 0 0 ||| -4\n", {"a b": -3, "": -4}),
        ("0||| a |0-1| b |2-2|  ||| d: 0 1 lm: -2 ||| -3\n", {"a b": -3}),
        ("0 ||| a b ||| 0-0 1-1 ||| WordScores= -1 -2 ||| F0= -3 ||| -1.5\n", {"a b": -1.5}),
        ("0 ||| a ||| b ||| Glue=1 lm_0=-2 ||| -3\n", {"a ||| b": -3}),
        ("log line\nS-0\tx\nH-0\t-1.5\ta@@ b\nD-0\t-1.5\tab\nP-0\t-1 -2 -1.5\n", {"ab": -4.5 * math.log(2)}),
        ('{"hypotheses": [{"text": "a", "score": -1}, {"text": "b", "score": -2}]}\n', {"a": -1, "b": -2}),
        ('{"id": "x", "text": "a"}\n{"id": "x", "text": "b"}\n', {"a": 0, "b": 0}),
        (
            "VERSION=1.0\nbase=10 lmscale=2 wdpenalty=-1\nI=0\nI=1 W=a\nJ=0 S=0 E=1 a=-3 l=-1\n",
            {"a": -6 * math.log(10)},
        ),
        ("utt\n0 1 a 1.5,2,7_7\n0 1 b 1,1,\n1 0.5,0,\n\n", {"a": -4, "b": -2.5}),
        ("((('a',-0.5,1),('*EPS*',-1,1),),)\n", {"a": -0.5, "": -1}),
        ("((('a',0.5,1),('b',1.0,1),),)\n", {"a": math.log(0.5), "b": 0}),
        ("0\t1\t1\n1\t2\t7\t0.5\n2\t3\t999999999\n3\t4\t2\n4\t1\n", {"7": -1.5}),
        ("0 1 x a\n0 1 y <eps> 2\n1\n", {"a": 0, "": -2}),
        (
            "r A 0.0 0.1 a\nr A 0.1 0.1 b\nr A 0.2 0.1 c\nr A * * <ALT_BEGIN>\n"
            "r A 1 1 d\nr A * * <ALT>\nr A 1 1 @\nr A * * <ALT_END>\n",
            {"a b c d": 0, "a b c": 0},
        ),
        (";; note\nrec A 0.50 0.1 b;tag 0.9\nrec A 0.00 0.1 a 0.5\n", {"a b": 0}),
        ('<tstset><doc sysid="s" docid="d"><seg id="1"> a &amp; <b> </seg></doc></tstset>', {"a & <b>": 0}),
    ],
)
@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: gzip.compress(("\ufeff" + text.replace("\n", " \r\n")).encode())]
)
def test_each_format_by_hand_however_it_was_saved(tmp_path, content, expected, saved):
    (segment,) = read(tmp_path, saved(content))
    assert scores(segment) == pytest.approx(expected)


@pytest.mark.parametrize(
    "line", ["1 2 3", "[1]", "{name} left", "(((a", "<s> a </s>", "0 | 1", "a\u2028b\rc", "2024", "N=3 is small"]
)
def test_plain_text_stays_plain(tmp_path, line):
    assert [one.texts for one in read(tmp_path, f"{line}\n\n{line}")] == [[line], [""], [line]]


@pytest.mark.parametrize("to", ["fst", "fst-text", "htk", "plf", "nbest", "jsonl"])
@given(machines(words=AWKWARD))
def test_round_trips_keep_paths_and_scores(tmp_path, to, fst):
    wfstmt.convert([fst, fst], to, output=tmp_path / to, nbest=None)
    first, second = wfstmt.read(tmp_path / to)
    assert scores(first) == scores(second) == pytest.approx(scores(Lattice(fst)))


@pytest.mark.parametrize("to", ["fst", "fst-text", "htk", "plf", "nbest", "jsonl", "ctm", "text"])
def test_reserved_words_and_empty_lines_survive(tmp_path, to):
    texts = ["a <s> <eps> </s> *EPS* @ x;y ␛", "", "<s> b </s>"]
    wfstmt.convert(texts, to, output=tmp_path / to, tokenized=True)
    assert wfstmt.rescore(tmp_path / to) == texts


def test_features_survive_lists_and_folders(tmp_path):
    (original,) = read(tmp_path, "0 ||| a ||| TM= 1 2 s_x= 3\n0 ||| b ||| TM= 4 5\n")
    for to in ("nbest", "jsonl", "fst"):
        wfstmt.convert([original], to, output=tmp_path / to)
        (back,) = wfstmt.read(tmp_path / to)
        assert {k: list(v) for k, v in back.features.items()} == {
            "in.TM.1": [1, 4],
            "in.TM.2": [2, 5],
            "in.s_x": [3, 0],
        }
        with pytest.raises(DataError, match="no total score"):
            wfstmt.rescore(tmp_path / to)


@pytest.mark.parametrize("arc_type", ["log", "log64"])
def test_other_arc_types_and_word_maps_in_either_order(tmp_path, arc_type):
    fst = pynini.arcmap(machine([(0, 1, "d", 1), (1, 2, "c", 2)], {2: 0}), map_type=f"to_{arc_type}")
    data = fst.set_input_symbols(None).set_output_symbols(None).write_to_string()
    for name, text in (("one", "x 3\ny\u2028z 4\n"), ("other", "3\tx\r\n4\ty\u2028z")):
        (tmp_path / name).write_bytes(text.encode())
        assert scores(*read(tmp_path, data, symbols=tmp_path / name)) == {"y\u2028z x": -3}
    (tmp_path / "short").write_text("x 3\n")
    with pytest.raises(DataError, match="label 4 is not in the word map"):
        read(tmp_path, data, symbols=tmp_path / "short")


@needs_openfst
@pytest.mark.parametrize(
    "line",
    [
        "fstprint --isymbols=out/words.txt --osymbols=out/words.txt out/1.fst theirs",
        "fstprint --acceptor out/1.fst theirs",
        "fstconvert --fst_type=const out/1.fst theirs",
        "fstconvert --fst_type=const --fst_align out/1.fst theirs",
        "fstcompile --isymbols=out/words.txt --osymbols=out/words.txt --keep_osymbols text theirs",
        "farcreate out/1.fst out/2.fst theirs",
        "farcreate --far_type=stlist out/1.fst out/2.fst theirs",
    ],
)
def test_openfsts_programs_read_ours_and_we_theirs(here, cli, line):
    cli("convert lattices.plf --to fst -o out")
    cli("convert lattices.plf --to fst-text --range 1:1 -o text")
    subprocess.run(line.split(), check=True)
    found = list(wfstmt.read("theirs", symbols="out/words.txt"))
    assert len(found) == 1 + line.startswith("far")
    for one, original in zip(found, wfstmt.read("lattices.plf"), strict=False):
        assert scores(one) == pytest.approx(scores(original))


@pytest.mark.parametrize(
    ("marks", "words"), [("bpe", ["<eps>", "a@@", "b", "c@@"]), ("sentencepiece", ["<eps>", "▁a", "b", "▁c"])]
)
def test_subwords_in_lattices_equal_those_in_text(marks, words):
    @given(machines(words=words))
    def check(fst):
        texts = [" ".join(path) for path, _ in paths_of(fst)]
        (listed,), (lattice,) = (wfstmt.read([one], subwords=marks) for one in (NBest.of(texts), fst))
        expected = [(tuple(text.split()), cost) for text, (_, cost) in zip(listed.texts, paths_of(fst), strict=True)]
        assert rounded(lattice_paths(lattice)) == rounded(expected) and not set("@▁") & set("".join(listed.texts))

    check()


def test_pipes_and_other_encodings(here, cli):
    reader, writer = os.pipe()
    os.write(writer, Path("source.txt").read_text().encode("utf-16"))
    os.close(writer)
    assert cli(f"rescore /dev/fd/{reader} --encoding utf-16").out == Path("source.txt").read_text()
    Path("latin").write_bytes(b"fine\n" * 5000 + b"caf\xe9\n")
    assert "latin, line 5001: not utf-8" in cli("rescore latin", 1).err


def test_real_samples(data):
    kinds = ("moses", "marian", "cdec", "joshua", "fairseq", "plf", "htk", "kaldi", "ctm", "wmt")
    expected = dict.fromkeys(kinds[:4], "nbest")
    for file in (file for kind in kinds for file in data.glob(f"formats/{kind}/*") if ".ref" not in file.suffix):
        found, kind = wfstmt.describe(file), file.parent.name
        assert found["format"].startswith(expected.get(kind, kind)), file
        # This sample is a part of a larger output, so most ids are missing.
        assert (
            all("is missing" in fault for fault in found["faults"][:-1]) if kind == "fairseq" else "faults" not in found
        ), file
    assert wfstmt.rescore(data / "formats/fairseq/generate-test.txt", range=(2112, 2112), subwords="bpe") == [
        "once you shing ."
    ]
    xml = data / "formats/wmt/wmttest2022.en-liv.all.xml"
    assert len(wfstmt.score(xml, xml, metrics=["bleu"])) > 3 and len(wfstmt.combine(xml, range=(1, 5))) == 5


def test_hifsts_lattices(data):
    hifst = data / "hifst"
    rows = [line.split("\t") for line in (hifst / "golden/std.onebest.tsv").read_text().splitlines()[1:]]
    best = [" ".join(row[2].split()[1:-1]) for row in rows]
    assert (
        wfstmt.rescore(hifst / "std")
        == wfstmt.rescore(hifst / "lmert/VECFEA", weights=hifst / "lmert/params.0")
        == best
    )
    assert len(wfstmt.rescore(hifst / "fsts/vec", weights=hifst / "fsts/vec/params")) == 2
    assert len(wfstmt.rescore(hifst / "fsts/lex", symbols=hifst / "en.partial.wmap")) == 2
    latmert = {"weights": hifst / "latmert/params.0", "symbols": hifst / "latmert/wordmap"}
    assert len(wfstmt.rescore(hifst / "latmert/veclats", **latmert)) == 10
