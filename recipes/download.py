"""Builds the recipes' data folder from public sources: `python -m recipes.download DATA`.

The texts keep their makers' terms; docs/recipes.md credits them. Training lines that overlap a reference are dropped.
"""

import html
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import sacrebleu

from wfstmt.files import read_lines, whole_file
from wfstmt.formats import wmt

_OPUS, _MOZILLA = "Helsinki-NLP/OPUS-MT-testsets/HEAD/testsets", "mozilla/firefox-translations-models/HEAD/evaluation"
_ENGINES = ("argos", "bergamot-base", "bergamot-base-memory", "google", "microsoft", "nllb", "opusmt")
_CHINESE_SETS = ("wmt17", "wmt18", "wmt19")
_ENGLISH_SETS = tuple(f"wmt{year:02}" for year in range(8, 21))
_SHARED_WORDS, _SHORTEST_REFERENCE = 12, 5
Texts = dict[str, list[str]]


def from_github(path: str) -> list[str]:
    with urllib.request.urlopen(f"https://raw.githubusercontent.com/{path}", timeout=60) as response:
        return response.read().decode("utf-8-sig").removesuffix("\n").split("\n")


def from_sacrebleu(name: str, pair: str) -> tuple[list[str], list[str]]:
    """A test set's source and first reference."""
    files = sacrebleu.get_source_file(name, pair), sacrebleu.get_reference_files(name, pair)[0]
    return list(read_lines(files[0])), list(read_lines(files[1]))


@dataclass(frozen=True)
class Sources:
    github: Callable[[str], list[str]] = from_github
    test_set: Callable[[str, str], tuple[list[str], list[str]]] = from_sacrebleu

    def wmt22(self) -> tuple[Texts, Texts]:
        """The first half is for tuning."""
        loaded = wmt.load(self.github("wmt-conference/wmt22-news-systems/HEAD/xml/wmttest2022.zh-en.all.xml"))
        texts = {"source": next(iter(loaded["src"].values())), "reference": loaded["ref"][min(loaded["ref"])]}
        texts |= {f"systems/{Path(name).name}": lines for name, lines in loaded["hyp"].items()}
        half = (len(texts["source"]) + 1) // 2
        return {name: lines[:half] for name, lines in texts.items()}, {
            name: lines[half:] for name, lines in texts.items()
        }

    def flores(self, split: str) -> Texts:
        stem = f"{_MOZILLA}/ar-en/flores-{split}"
        texts = {"source": self.github(f"{stem}.ar"), "reference": self.github(f"{stem}.en")}
        for engine in _ENGINES:
            lines = (" ".join(line.split()) for line in self.github(f"{stem}.{engine}.en"))
            texts[f"systems/{engine}"] = list(map(html.unescape, lines) if engine == "google" else lines)
        return texts

    def parallel(self) -> Iterator[tuple[str, str, Iterable[tuple[str, str]]]]:
        """Each corpus's language, name and pairs."""
        for name, stem in (("tatoeba", "tatoeba-test-v2020-07-28"), ("tico19", "tico19-test")):
            sides = (self.github(f"{_OPUS}/ara-eng/{stem}.{side}") for side in ("ara", "eng"))
            yield "ar", name, zip(*sides, strict=True)
        pud = self.github("UniversalDependencies/UD_Arabic-PUD/HEAD/ar_pud-ud-test.conllu")
        sides = (
            [line.removeprefix(key) for line in pud if line.startswith(key)] for key in ("# text = ", "# text_en = ")
        )
        yield "ar", "pud", zip(*sides, strict=True)
        for name in _CHINESE_SETS:
            yield "zh", name, zip(*self.test_set(name, "zh-en"), strict=True)
        for name in ("wmt20", "wmt21", "wmt22", "wmt23", "wmt24"):
            yield "zh", f"{name}-en-zh", zip(*self.test_set(name, "en-zh")[::-1], strict=True)

    def monolingual(self) -> Iterator[str]:
        for name in _ENGLISH_SETS:
            for pair in sacrebleu.get_langpairs_for_testset(name):
                if pair.endswith("-en") and pair != "zh-en":
                    yield from self.test_set(name, pair)[1]


def build(folder: Path, sources: Sources) -> None:
    sets = {"wmt22-zh-en": sources.wmt22(), "flores-ar-en": (sources.flores("dev"), sources.flores("test"))}
    for name, splits in sets.items():
        for split, texts in zip(("tune", "test"), splits, strict=True):
            for stem, lines in texts.items():
                _write(folder / "systems" / name / split / f"{stem}.txt", lines)
    held_out = {
        key for splits in sets.values() for texts in splits for line in texts["reference"] for key in _keys(line)
    }
    for language, name, pairs in sources.parallel():
        kept = [pair for pair in pairs if held_out.isdisjoint(_keys(pair[1]))]
        for side, suffix in enumerate((language, "en")):
            _write(folder / "parallel" / f"{language}-en" / f"{name}.{suffix}", [pair[side] for pair in kept])
    lines = [line for line in dict.fromkeys(sources.monolingual()) if held_out.isdisjoint(_keys(line))]
    _write(folder / "monolingual/wmt08-20.en.gz", lines)


def _keys(line: str) -> list[tuple[str, ...]]:
    """The line, unless it is short, and each long run of words in it."""
    words = tuple(line.lower().split())
    runs = [words[first : first + _SHARED_WORDS] for first in range(len(words) - _SHARED_WORDS + 1)]
    return [words, *runs] if len(words) >= _SHORTEST_REFERENCE else []


def _write(path: Path, lines: Sequence[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


@click.command()
@click.argument("data", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Download the public data into the new folder DATA."""
    if data.exists() and any(data.iterdir()):
        raise click.UsageError(f"{data} is not empty; choose another name")
    try:
        build(data, Sources())
    except OSError as error:
        raise click.ClickException(f"a download failed: {error}") from None


if __name__ == "__main__":
    main()
