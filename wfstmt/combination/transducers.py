"""The `network` method's search space by literal composition."""

import numpy as np
import pynini

from wfstmt import limits
from wfstmt.arrays import Floats
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.network import Network
from wfstmt.combination.search import ATTESTED
from wfstmt.indexing import starts_of
from wfstmt.lattice.contexts import context_machine
from wfstmt.lattice.expansion import expand
from wfstmt.lattice.nbest import chains
from wfstmt.lattice.symbols import END
from wfstmt.text.sequences import Sequences

MAX_PATHS = 5000


def attested_filter(ballot: Ballot) -> pynini.Fst:
    """Accepts the sentences in which every n-gram of the attested order was written by some system."""
    expansion = expand(chains(ballot.forms, ballot.tokenizer.word), ATTESTED)
    return context_machine(expansion, ballot.words, np.zeros(len(expansion.grams)))


def attested_paths(network: Network, mass: Floats) -> Sequences:
    """Every path of the network composed with the filter."""
    composed = pynini.compose(network.lattice(mass).fst, attested_filter(network.ballot).arcsort("ilabel"))
    listed = pynini.shortestpath(composed.rmepsilon(), nshortest=MAX_PATHS + 1, unique=True).paths()
    paths = []
    while not listed.done():
        paths.append([label for label in listed.olabels() if label > END])
        listed.next()
    limits.check_limit(len(paths), MAX_PATHS, "or more paths to list", "leave out --engine fst")
    symbols = np.array([label for path in paths for label in path], np.int32)
    return Sequences(symbols, starts_of(np.array(list(map(len, paths)), np.int64)))
