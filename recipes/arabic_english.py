"""Arabic-English: the rescoring ladder, three segmentations and their fusion, and word confidence.

python -m recipes.arabic_english DATA WORK
"""

import io
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import click

import wfstmt
from grammars import arabic
from recipes import ladder
from recipes.experiment import Experiment, Pair, command, english, tokens
from wfstmt.cli.tables import print_table
from wfstmt.files import read_lines
from wfstmt.lattice.symbols import escape
from wfstmt.lattice.table import ArcTable, WordArc

SEGMENTATIONS = (*arabic.SCHEMES, "pieces")
_PIECES, _CONFIDENCE_LINES = 8000, 400


def run(experiment: Experiment) -> None:
    @cache
    def training_text() -> list[str]:
        return [tokens(arabic.normalize(line)) for line in experiment.parallel("ar")]

    @cache
    def segmenter(name: str) -> Callable[[str], str]:
        return _unsupervised(training_text()) if name == "pieces" else arabic.Segmenter(name, training_text())

    def segmented(name: str, line: str) -> str:
        return segmenter(name)(tokens(arabic.normalize(line)))

    texts = {name: experiment.segmented(name, partial(segmented, name)) for name in SEGMENTATIONS}
    systems = {
        name: ladder.climb(experiment, name, ladder.train(experiment, name, text, experiment.target), sources, "hiero")
        for name, (text, sources) in texts.items()
    }
    for name, system in systems.items():
        experiment.table(
            f"Arabic-English, segmented into {name} (lower-cased BLEU)", system.outputs, ["", "+0.6", "+1.2", "+1.9"]
        )
    late = ladder.combinations(experiment, systems)
    experiment.table("The three segmentations combined", late, ["", "+1.6"])
    early = _early_fusion(experiment, texts)
    fusions = {"early: a source lattice": early.final, "late: lattice MBR": late["lattice MBR"]}
    experiment.table("Early against late fusion", dict([next(iter(late.items()))]) | fusions)
    _confidence_table(experiment, systems["clitics"], *texts["clitics"])
    ladder.real_systems(experiment)


def _unsupervised(lines: list[str]) -> Callable[[str], str]:
    """SentencePiece's pieces of the Arabic words. Numbers and Latin names stay whole, to be copied."""
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=_PIECES,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
    )
    encode = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode_as_pieces
    return lambda line: " ".join(
        piece for word in line.split() for piece in ([word] if word.isascii() else encode(word))
    )


def _early_fusion(experiment: Experiment, texts: dict[str, tuple[Path, Pair]]) -> ladder.System:
    """One model of all three segmentations translates a lattice that may change between them at every word."""
    source = experiment.text(
        "early/train.ar", lambda: (line for text, _ in texts.values() for line in read_lines(text))
    )
    target = experiment.text("early/train.en", lambda: list(read_lines(experiment.target)) * len(texts))

    def write_lattices(split: str, path: Path) -> None:
        versions = zip(*(read_lines(sources[split]) for _, sources in texts.values()), strict=True)
        wfstmt.convert([_source_lattice(lines) for lines in versions], "plf", output=path)

    sources = experiment.each_split("early/source", write_lattices)
    return ladder.climb(experiment, "early", ladder.train(experiment, "early", source, target), sources, "hiero")


def _source_lattice(lines: tuple[str, ...]) -> wfstmt.Lattice:
    versions = [_words(line.split()) for line in lines]
    versions = [version for version in versions if len(version) == len(versions[0])]
    arcs: list[WordArc] = [(len(versions[0]), None, None, {})]
    for place, spellings in enumerate(zip(*versions, strict=True)):
        for pieces in dict.fromkeys(spellings):
            states = [place, *((place, pieces, inner) for inner in range(1, len(pieces))), place + 1]
            arcs += [(a, b, escape(piece), {}) for a, b, piece in zip(states, states[1:], pieces, strict=False)]
    return wfstmt.Lattice(ArcTable.of_words(0, arcs))


def _words(pieces: list[str]) -> list[tuple[str, ...]]:
    """The pieces of each word, by the marks that the segmenters leave."""
    words: list[tuple[str, ...]] = []
    is_marked = any(piece.startswith("▁") for piece in pieces)
    for before, piece in zip(["", *pieces], pieces, strict=False):
        is_clitic = (len(before) > 1 and before.endswith("+")) or (len(piece) > 1 and piece.startswith("+"))
        in_word = before and not before.isascii() and not piece.isascii() and not piece.startswith("▁")
        if in_word if is_marked else is_clitic and words:
            words[-1] += (piece,)
        else:
            words.append((piece,))
    return words


def _confidence_table(experiment: Experiment, system: ladder.System, text: Path, sources: Pair) -> None:
    model1 = experiment.step("model1", lambda path: wfstmt.train_model1(text, experiment.target, path, tokenized=True))
    references = [list(map(english, read_lines(file))) for file in experiment.references("test")]
    lines = (1, min(_CONFIDENCE_LINES, len(references[0])))

    def rows() -> list[str]:
        table = wfstmt.evaluate_confidence(
            system.outputs["+segmentation"]["test"], [system.lattices["test"]], references=references, table=True,
            nbest=10_000, model1=model1, source=sources["test"], tokenized=True, range=lines,
        )  # fmt: skip
        return [f"{name}\t{row.aroc:.2f}\t{row.cer:.1%}\t{row.baseline:.1%}" for name, row in table.items()]

    saved = experiment.text("confidence.tsv", rows)
    click.echo(f"\nWord confidence from 10,000-best lists: PER tags, cross-validated on {lines[1]} test lines")
    print_table(["", "AROC", "CER", "baseline"], (line.split("\t") for line in read_lines(saved)))


main = command("ar", "flores-ar-en", run)
if __name__ == "__main__":
    main()
