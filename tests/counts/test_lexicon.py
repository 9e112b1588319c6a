import pytest
from nltk.translate import AlignedSent, IBMModel1

import wfstmt
from wfstmt.counts.lexicon import Lexicon

SOURCE = ["das haus", "das buch ist klein", "ein buch", "klein ist das haus", "ein haus ist alt"]
TARGET = ["the house", "the book is small", "a book", "small is the house indeed", "a house is old"]


@pytest.mark.parametrize("inverse", [False, True])
def test_model1_equals_nltk(tmp_path, inverse):
    wfstmt.train_model1(SOURCE, TARGET, tmp_path / "m", iterations=4)
    pairs = [(s.split(), t.split()) for s, t in zip(SOURCE, TARGET, strict=True)]
    theirs = IBMModel1([AlignedSent(*(pair if inverse else pair[::-1])) for pair in pairs], 4).translation_table
    for source, target in pairs:
        table = Lexicon(tmp_path / "m").table(source, target, inverse=inverse)
        explained, given = (source, target) if inverse else (target, source)
        expected = [theirs[word][other] for word in explained for other in [None, *given]]
        assert list((table if inverse else table.T)[1:].ravel()) == pytest.approx(expected, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("table", ["the das 0.8\nthat das 0.2\nthe die 1\n", "das the 0.8\ndas that 0.2\ndie the 1\n"])
def test_a_table_in_either_order(tmp_path, table):
    (tmp_path / "lex").write_text(table)
    wfstmt.train_model1(None, None, tmp_path / "m", table=tmp_path / "lex")
    assert Lexicon(tmp_path / "m").table(["das"], ["that"])[1, 1] == pytest.approx(0.2)


def test_real_tables(data, tmp_path):
    giza, moses = data / "formats/giza/fr-en", data / "formats/tables/lex"
    names = f"{giza}.trn.src.vcb", f"{giza}.trn.trg.vcb"
    wfstmt.train_model1(
        None, None, tmp_path / "g", table=f"{giza}.t3.final", inverse_table=f"{giza}.ti.final", vocabularies=names
    )
    assert Lexicon(tmp_path / "g").table(["en"], ["keep"])[1, 1] == pytest.approx(4.48738e-07)
    assert Lexicon(tmp_path / "g").table(["en"], ["keep"], inverse=True)[1, 1] == pytest.approx(5.65637e-05)
    wfstmt.train_model1(None, None, tmp_path / "m", table=f"{moses}.f2e", inverse_table=f"{moses}.e2f")
    assert Lexicon(tmp_path / "m").table(["-Politik"], ["!"])[1, 1] == pytest.approx(0.04)


def test_unequal_sides_are_refused(tmp_path):
    with pytest.raises(wfstmt.DataError, match="5 lines and the target 4"):
        wfstmt.train_model1(SOURCE, TARGET[:4], tmp_path / "m")
