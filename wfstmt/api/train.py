"""`train_lm`, `train_psm` and `train_model1`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from wfstmt import limits
from wfstmt.api.arguments import as_sequence, as_sources
from wfstmt.counts.building import Counter, parse_size
from wfstmt.counts.lexicon import read_word_table, write_lexicon
from wfstmt.counts.phrases import write_phrase_bigram
from wfstmt.counts.store import CountStore
from wfstmt.counts.vocabulary import GrowingVocabulary
from wfstmt.counts.word_alignment import Bitext, Cells
from wfstmt.errors import DataError, UsageError
from wfstmt.files import PathLike, read_lines, refuse_overwriting
from wfstmt.options import Options, check_positive
from wfstmt.stored import is_model, new_model
from wfstmt.text.tokenizer import Tokenizer

# A file, compressed or not, or `-`; several; or the lines themselves.
Text = PathLike | Sequence[PathLike] | Iterable[str]
MAX_ORDER = 16


def train_lm(
    text: Text,
    model: PathLike,
    *,
    order: int = 5,
    lowercase: bool = False,
    counts: PathLike | Sequence[PathLike] | None = None,
    memory: str | int = "2G",
    **options: Any,
) -> None:
    """Count every n-gram, with no cut-offs, into the folder `model`.

    Args:
        text: A sentence on each line. A model among the files is merged in, and sets the tokenisation.
        model: The folder to write. It appears only when it is whole.
        order: The longest n-grams.
        lowercase: Count, and later score, in lower case.
        counts: SRILM or Google count files to add. They imply `tokenized`.
        memory: The most to use, such as `1G`. Larger texts are sorted on the model's disk.
        options: See `Options`.
    """
    settings = Options(**options)
    sources = as_sources(text)
    files = as_sequence(counts)
    check_positive(order=order)
    limits.check_limit(order, MAX_ORDER, "words in an n-gram", "choose a lower order")
    refuse_overwriting([model], [*sources, *files])
    stores = [CountStore(one) for one in as_sequence(text) if is_model(one)]
    tokenizer = stores[0].tokenizer if stores else Tokenizer(settings.tokenized or bool(files), lowercase)
    counter = Counter(min([order, *(one.order for one in stores)]), tokenizer, parse_size(memory), settings)
    lines = text_lines([one for one in sources if not is_model(one)], settings)
    counted = chain(*(counter.store(one.path) for one in stores), *map(counter.count_file, files))
    with new_model(model, "lm") as draft:
        batches = chain(counter.of_records(counted), counter.of_tokens(counter.token_blocks(lines)))
        counter.write(draft, "ngrams", batches, counter.order)
        counter.finish(draft)


def train_psm(
    text: Text,
    model: PathLike,
    *,
    phrase_table: PathLike | None = None,
    max_length: int = 3,
    min_count: int = 10,
    lowercase: bool = False,
    memory: str | int = "2G",
    **options: Any,
) -> None:
    """Estimate a phrasal segmentation model from monolingual text.

    Args:
        text, model, lowercase, memory, options: As for `train_lm`.
        phrase_table: A Moses phrase table, whose target sides are the phrases. Without one, they are the
            n-grams seen at least `min_count` times.
        max_length: The most words in a phrase.
    """
    settings, sources = Options(**options), as_sources(text)
    check_positive(max_length=max_length, min_count=min_count)
    limits.check_limit(max_length, MAX_ORDER, "words in a phrase", "choose a lower length")
    refuse_overwriting([model], [*sources, phrase_table])
    counter = Counter(max_length, Tokenizer(settings.tokenized, lowercase), parse_size(memory), settings)
    table = _target_sides(phrase_table, settings) if phrase_table else None
    with new_model(model, "psm") as draft:
        write_phrase_bigram(draft, counter, text_lines(sources, settings), table, min_count)


def train_model1(
    source: Text | None,
    target: Text | None,
    model: PathLike,
    *,
    iterations: int = 5,
    lowercase: bool = False,
    table: PathLike | None = None,
    inverse_table: PathLike | None = None,
    vocabularies: tuple[PathLike, PathLike] | None = None,
    **options: Any,
) -> None:
    """Estimate IBM Model 1 in both directions from parallel text, or take it from another tool's tables.

    Args:
        source, target: Parallel text, or None with `table`.
        model, lowercase, options: As for `train_lm`.
        iterations: Of expectation maximisation.
        table: p(target word | source word): Moses's `lex.f2e`, or a GIZA t-table. It implies `tokenized`.
        inverse_table: p(source word | target word), likewise.
        vocabularies: GIZA's source and target `.vcb` files, for tables of numbers.
    """
    settings = Options(**options)
    texts = [as_sources(source), as_sources(target)]
    check_positive(iterations=iterations)
    if any(texts) if table else not all(texts):
        raise UsageError("give either --source and --target, or --table")
    refuse_overwriting([model], [*texts[0], *texts[1], table, inverse_table, *(vocabularies or ())])
    tokenizer = Tokenizer(settings.tokenized or bool(table), lowercase)
    with new_model(model, "model1") as draft:
        if table:
            words = GrowingVocabulary(), GrowingVocabulary()
            tables = enumerate(filter(None, [table, inverse_table]))
            pairs = [
                read_word_table(path, words, side > 0, vocabularies or (), settings.encoding) for side, path in tables
            ]
        else:
            bitext = Bitext(text_lines(texts[0], settings), text_lines(texts[1], settings), tokenizer, settings)
            cells = Cells(bitext.source, bitext.target)
            words = bitext.words
            pairs = [cells.model1(inverse, iterations) for inverse in (False, True)]
        write_lexicon(draft, words, tokenizer, pairs)


def text_lines(sources: Sequence[Any], options: Options) -> Iterator[str]:
    for source in sources:
        yield from read_lines(source, options.encoding) if isinstance(source, str | os.PathLike) else source


def _target_sides(path: PathLike, options: Options) -> Iterator[str]:
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if line and " ||| " not in line:
            raise DataError(f"{path}, line {number}: not `source ||| target ||| scores`")
        yield from line.split(" ||| ")[1:2]
