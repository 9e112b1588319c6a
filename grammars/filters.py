"""Output filters for `wfstmt rescore --grammar`: required terminology and banned phrases.

python -m grammars.filters --require "market square" --ban "too late" -o filter.fst
"""

from collections.abc import Sequence

import click
import pynini

from wfstmt.lattice.symbols import escape
from wfstmt.rescoring.grammar import OTHER


def output_filter(required: Sequence[str] = (), banned: Sequence[str] = ()) -> pynini.Fst:
    """Accepts the sentences that have every required phrase and no banned one. Spaces separate words."""
    symbols = pynini.SymbolTable()
    for word in ["<eps>", OTHER, *(escape(word) for phrase in [*required, *banned] for word in phrase.split())]:
        symbols.add_symbol(word)

    def phrase(words: Sequence[str]) -> pynini.Fst:
        return pynini.accep(pynini.escape(" ".join(words)), token_type=symbols)

    anything = pynini.union(*(phrase([word]) for label, word in symbols if label)).closure().optimize()
    allowed = anything
    for text in [*required, *banned]:
        holding = (anything + phrase(list(map(escape, text.split()))) + anything).optimize()
        allowed = (allowed - holding if text in banned else allowed @ holding).optimize()
    return allowed.set_input_symbols(symbols).set_output_symbols(symbols)


@click.command()
@click.option("--require", multiple=True, help="A phrase that every output must have.")
@click.option("--ban", multiple=True, help="A phrase that no output may have.")
@click.option("-o", "--output", required=True)
def main(require: tuple[str, ...], ban: tuple[str, ...], output: str) -> None:
    output_filter(require, ban).write(output)


if __name__ == "__main__":
    main()
