"""What the recipes share: the data folder, steps that are done once, and tables with significance."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import wfstmt
from wfstmt.cli.tables import print_table
from wfstmt.errors import log
from wfstmt.files import read_lines, whole_file

SPLITS = ("tune", "test")
# A file or a folder of lattices for each split.
Pair = dict[str, Path]
_TOKENIZER = wfstmt.Tokenizer(lowercase=True)


def tokens(line: str) -> str:
    return " ".join(_TOKENIZER.words(line))


def english(line: str) -> str:
    """Tokenised, also where another tokeniser has already split contractions and rewritten quotation marks."""
    line = re.sub("``|''|[“”]", '"', line).replace("’", "'")
    return tokens(re.sub(r" ?(n) ?('t)\b| ('(?:s|re|ve|ll|d|m))\b", r"\1\2\3", line))


@dataclass(frozen=True)
class Experiment:
    """`data` is laid out as docs/recipes.md says. Everything made goes under `work`."""

    data: Path
    work: Path
    language: str
    test_set: str

    def step(self, name: str, make: Callable[[Path], Any]) -> Path:
        """The file or folder `name`, made unless an earlier run finished it."""
        path = self.work / name
        done = self.work / "done" / name.replace("/", "-")
        if not done.exists():
            began = time.monotonic()
            for folder in (path.parent, done.parent):
                folder.mkdir(parents=True, exist_ok=True)
            make(path)
            done.touch()
            log.info(f"{name}: {time.monotonic() - began:.0f} s")
        return path

    def text(self, name: str, lines: Callable[[], Iterable[str]]) -> Path:
        def write(path: Path) -> None:
            with whole_file(path) as stream:
                stream.writelines(f"{line}\n".encode() for line in lines())

        return self.step(name, write)

    def each_split(self, name: str, make: Callable[[str, Path], Any]) -> Pair:
        return {split: self.step(f"{name}.{split}", lambda path, split=split: make(split, path)) for split in SPLITS}  # type: ignore[misc]

    def parallel(self, side: str) -> list[str]:
        folder = self.data / "parallel" / f"{self.language}-en"
        files = sorted(file for file in folder.glob("*") if f".{side}" in file.suffixes[-2:])
        if not files:
            raise click.ClickException(f"{folder} has no NAME.{side} files")
        return [line for file in files for line in read_lines(file)]

    def split_folder(self, split: str) -> Path:
        return self.data / "systems" / self.test_set / split

    def sources(self, split: str) -> list[str]:
        return list(read_lines(self.split_folder(split) / "source.txt"))

    def segmented(self, name: str, segment: Callable[[str], str]) -> tuple[Path, Pair]:
        """The training text's source side and each split's source, as one system reads them."""

        def source(split: str) -> Path:
            return self.text(f"{name}/source.{split}", lambda: map(segment, self.sources(split)))

        text = self.text(f"{name}/train.{self.language}", lambda: map(segment, self.parallel(self.language)))
        return text, {split: source(split) for split in SPLITS}

    def references(self, split: str) -> list[Path]:
        return sorted(self.split_folder(split).glob("reference*.txt"))

    @cached_property
    def target(self) -> Path:
        return self.text("train.en", lambda: map(english, self.parallel("en")))

    @cached_property
    def english_models(self) -> tuple[Path, Path]:
        """The 5-gram and segmentation models, of the monolingual text and the parallel text's English side."""
        files = sorted((self.data / "monolingual").glob("*"))
        texts = [
            self.text("monolingual.en", lambda: (english(line) for f in files for line in read_lines(f))),
            self.target,
        ]
        lm = self.step("5gram", lambda path: wfstmt.train_lm(texts, path, tokenized=True))
        return lm, self.step("psm", lambda path: wfstmt.train_psm(texts, path, tokenized=True))

    def table(
        self, title: str, outputs: Mapping[str, Pair], lecture: Sequence[str] = (), lowercase: bool = True
    ) -> None:
        """BLEU on both splits, and each row's gain on the test split over the first row."""
        tune, test = (
            wfstmt.score(
                {name: pair[split] for name, pair in outputs.items()},
                self.references(split),
                metrics=["bleu"],
                lowercase=lowercase,
            )
            for split in SPLITS
        )
        rows = [
            [
                b.system,
                f"{a.value:.2f}",
                f"{b.value:.2f}",
                *(("", "") if b.p_value is None else (f"{b.value - test[0].value:+.2f}", f"{b.p_value:.3f}")),
                theirs,
            ]
            for a, b, theirs in zip(tune, test, [*lecture, *[""] * len(test)], strict=False)
        ]
        click.echo(f"\n{title}")
        print_table(["", "tune", "test", "gain", "p", "lecture's gain" if lecture else ""], rows)


def command(language: str, default_set: str, run: Callable[[Experiment], None]) -> click.Command:
    @click.command()
    @click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.argument("work", type=click.Path(file_okay=False, path_type=Path))
    @click.option("--set", "test_set", default=default_set, show_default=True, help="The folder under DATA/systems.")
    def main(data: Path, work: Path, test_set: str) -> None:
        """Run the experiment on DATA, keeping everything in WORK. Run it again to resume."""
        logging.basicConfig(format="%(message)s")
        log.setLevel(logging.INFO)
        try:
            run(Experiment(data, work / test_set, language, test_set))
        except wfstmt.WfstmtError as error:
            raise click.ClickException(str(error)) from None

    return main
