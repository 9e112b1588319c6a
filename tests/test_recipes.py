import re
from xml.sax.saxutils import escape

import pytest
from click.testing import CliRunner

from grammars import arabic, chinese
from recipes import download
from recipes.sample import write_sample
from wfstmt.files import read_lines


@pytest.mark.parametrize(("name", "language"), [("arabic_english", "ar"), ("chinese_english", "zh")])
def test_a_quick_run_prints_its_tables_and_resumes(tmp_path, name, language):
    pytest.importorskip("sentencepiece" if language == "ar" else "jieba")
    recipe = pytest.importorskip(f"recipes.{name}")
    write_sample(tmp_path / "data")
    arguments = [str(tmp_path / "data"), str(tmp_path / "work"), "--set", f"sample-{language}-en"]
    first = CliRunner().invoke(recipe.main, arguments, catch_exceptions=False)
    finals = re.findall(r"^\+MBR +[\d.]+ +([\d.]+)", first.stdout, re.MULTILINE)
    assert first.exit_code == 0 and len(finals) > 1 and min(map(float, finals)) > 40 and "lattice MBR" in first.stdout
    times = {file: file.stat().st_mtime_ns for file in (tmp_path / "work").rglob("*")}
    assert CliRunner().invoke(recipe.main, arguments).stdout == first.stdout
    assert times == {file: file.stat().st_mtime_ns for file in (tmp_path / "work").rglob("*")}


def test_arabic_normalisation_and_clitics():
    assert arabic.normalize("إِلى المـدرسة، ٣ x") == "الي المدرسة, 3 x"
    known = ["كتاب الكتاب سيارة وقت في"] * 3
    line = "وبالكتاب للكتاب وسيارتها وقت وفي مجهول"
    assert arabic.Segmenter("particles", known)(line) == "و+ ب+ الكتاب ل+ الكتاب وسيارتها وقت و+ في مجهول"
    assert arabic.Segmenter("clitics", known)(line) == "و+ ب+ ال+ كتاب ل+ ال+ كتاب و+ سيارة +ها وقت و+ في مجهول"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("二〇二〇年三月十五日", "2020年 March 15"),
        ("两千零五人", "2005 人"),
        ("三百一十", "310"),
        ("百分之三点五", "3.5%"),
        ("１２月份", "December"),
        ("一年一起", "一年一起"),
    ],
)
def test_chinese_numerals_and_dates(text, expected):
    assert " ".join(chinese.normalize(text).split()) == expected


def test_the_download_step_rebuilds_the_local_sets(data, tmp_path):
    """The local copies stand in for the sources, in the sources' own layouts."""

    def both_splits(name):
        return [
            line for split in ("tune", "test") for line in read_lines(data / f"systems/wmt22-zh-en/{split}/{name}.txt")
        ]

    def element(tag, attribute, name):
        segments = "".join(f'<seg id="{n}">{escape(line)}</seg>' for n, line in enumerate(both_splits(name)))
        return f"<{tag} {attribute}><p>{segments}</p></{tag}>"

    def github(path):
        if path.endswith(".xml"):
            parts = element("src", "", "source"), element("ref", 'translator="A"', "reference")
            return ["<dataset><doc>", *parts, element("hyp", 'system="DLUT"', "systems/DLUT"), "</doc></dataset>"]
        if found := re.search(r"flores-(\w+)\.(.*)", path):
            name = {"ar": "source", "en": "reference"}.get(found[2], f"systems/{found[2][:-3]}")
            return list(read_lines(data / f"systems/flores-ar-en/{'tune' if found[1] == 'dev' else 'test'}/{name}.txt"))
        return ["# text = a", "# text_en = b"] if path.endswith("conllu") else ["a line"]

    leaked = max(both_splits("reference"), key=len)
    download.build(tmp_path, download.Sources(github, lambda name, pair: (["x", "y"], ["fine", f"and {leaked}"])))
    built = list(tmp_path.glob("systems/**/*.txt"))
    assert len(built) == 24
    for file in built:
        theirs = read_lines(data / file.relative_to(tmp_path))
        assert [line.split() for line in read_lines(file)] == [line.split() for line in theirs]
    assert list(read_lines(tmp_path / "monolingual/wmt08-20.en.gz")) == ["fine"]
    assert (tmp_path / "parallel/zh-en/wmt17.zh").read_text() == "x\n"
