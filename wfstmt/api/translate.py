"""`train_translator`, `translate` and `tune_translate`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from wfstmt.api.arguments import as_sources, open_references
from wfstmt.api.judge import Judge
from wfstmt.api.train import Text, text_lines
from wfstmt.arrays import Floats
from wfstmt.counts.building import Counter, parse_size
from wfstmt.counts.trie import Trie
from wfstmt.counts.vocabulary import GrowingVocabulary
from wfstmt.counts.word_alignment import Bitext
from wfstmt.errors import DataError, UsageError, located
from wfstmt.files import PathLike, read_lines, refuse_overwriting
from wfstmt.firstpass.decoder import BEAM, DEFAULT_WEIGHTS, SYSTEMS, Translator
from wfstmt.firstpass.extraction import extract
from wfstmt.firstpass.kneser_ney import ORDER, write_kneser_ney
from wfstmt.firstpass.links import Links
from wfstmt.firstpass.rules import read_phrase_table, scored, write_rules
from wfstmt.formats.opening import Source, open_input
from wfstmt.job import Job, Result
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.stored import new_model
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.tuning.features import optimum_on_lists
from wfstmt.tuning.pool import Paths, nearby_winners, tune_on_pool
from wfstmt.tuning.tuning_set import ListSet
from wfstmt.weights import Weights


def train_translator(
    source: Text | None,
    target: Text,
    model: PathLike,
    *,
    alignment: PathLike | None = None,
    phrase_table: PathLike | None = None,
    lowercase: bool = False,
    **options: Any,
) -> None:
    """Extract phrase pairs and hierarchical rules from parallel text, and estimate a 4-gram model of its target.

    Args:
        source, target: Parallel text. With `phrase_table`, only `target`, for the language model.
        alignment: Your own links, a line of `i-j` for each pair. It implies `tokenized`.
        phrase_table: A Moses phrase table to use instead. It implies `tokenized`.
        model, lowercase, options: As for `train_lm`.
    """
    settings = Options(**options)
    sources = as_sources(source)
    targets = as_sources(target)
    if not targets or bool(sources) == bool(phrase_table):
        raise UsageError("give --target, and either --source or --phrase-table")
    refuse_overwriting([model], [*sources, *targets, alignment, phrase_table])
    tokenizer = Tokenizer(settings.tokenized or bool(alignment or phrase_table), lowercase)
    counter = Counter(ORDER, tokenizer, parse_size("2G"), settings)
    english = list(text_lines(targets, settings))
    with new_model(model, "translator") as draft:
        if phrase_table:
            words = GrowingVocabulary(), counter.vocabulary
            lines = [line.lower() if lowercase else line for line in read_lines(phrase_table, settings.encoding)]
            with located(phrase_table):
                write_rules(draft, *read_phrase_table(lines, words))
        else:
            bitext = Bitext(text_lines(sources, settings), english, tokenizer, settings)
            words, counter.vocabulary = bitext.words, bitext.words[1]
            lines = list(read_lines(alignment)) if alignment else []
            with located(alignment):
                links = Links.read(lines, bitext) if alignment else Links.learn(bitext)
            write_rules(draft, *scored(partial(extract, bitext, links)))
        counter.write(draft, "ngrams", counter.of_tokens(counter.token_blocks(english)), ORDER)
        write_kneser_ney(draft, Trie(draft.reopened(), "ngrams"))
        words[0].store(draft, "source")
        words[1].store(draft, "target")
        draft.manifest["tokenizer"] = asdict(tokenizer)


def translate(
    source: Source, model: PathLike, *, system: str = "phrase", beam: float = BEAM, **options: Any
) -> list[str]:
    """Translate with the small first pass. Its purpose is the `lattices` that it can write, with their features.

    Args:
        source: Text or lattices.
        model: From `train_translator`.
        system: `phrase` or `hiero`.
        beam: How far behind the best a path may fall, in nats of the language model. Infinity is exact.
        options: See `Options`.
    """
    settings = Options(**options)
    translator, weights = _prepare(model, system, beam, settings)

    def stage(_: int, segments: list[Segment]) -> Result:
        lattice = translator.translate(segments[0], system, weights, beam)
        return Result(best_text(lattice), lattice)

    job = Job([open_input(source, settings, "src")], settings, [model], [system, beam])
    return job.run(stage, weights=weights, instead="")


def tune_translate(
    source: Source,
    model: PathLike,
    references: Source | Sequence[Source],
    *,
    system: str = "phrase",
    beam: float = BEAM,
    rounds: int = 6,
    metric: str = "bleu",
    lowercase: bool = False,
    **options: Any,
) -> Weights:
    """Tune the first pass: each round decodes, pools the paths that win under nearby weights, and runs MERT.

    It returns the weights whose own decoding scored best. The arguments are as for `translate` and `tune_rescore`.
    """
    check_positive(rounds=rounds)
    settings = Options(**options)
    translator, weights = _prepare(model, system, beam, settings)
    texts = open_references(references, settings)
    job = Job([open_input(source, settings, "src"), *texts], settings, [model])
    judge, names = Judge(job, len(texts), metric, lowercase), list(weights)

    def explore(values: Floats, done: int) -> Iterator[Paths]:
        def winners(position: int, segments: list[Segment]) -> Paths:
            lattice = translator.translate(segments[0], system, dict(zip(names, values.tolist(), strict=True)), beam)
            seed = [settings.seed, done, position]
            return nearby_winners(lattice, names, values, judge.references(segments), judge.metric, seed)

        return job.map(winners)

    def optimize(pool: ListSet, start: Floats) -> Floats:
        return optimum_on_lists(pool, start, "mert", settings.seed)

    found, before, after = tune_on_pool(explore, np.array(list(weights.values())), judge.metric, optimize, rounds)
    tuned = Weights(dict(zip(names, found.tolist(), strict=True)))
    return judge.finish(tuned, "translate", before, after, system=system)


def _prepare(model: PathLike, system: str, beam: float, options: Options) -> tuple[Translator, dict[str, float]]:
    check_choice("the system", system, SYSTEMS)
    check_positive(beam=min(beam, 1.0))
    given = Weights.from_options(options).given
    for name in given.keys() - DEFAULT_WEIGHTS.keys():
        raise DataError(f"there is a weight for {name}, but the features are {', '.join(DEFAULT_WEIGHTS)}")
    return Translator(model), DEFAULT_WEIGHTS | given
