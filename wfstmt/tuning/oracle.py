"""Oracle scores: how good the output could be, if the references chose it."""

from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.lattice.expansion import expand
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import best_path
from wfstmt.lattice.segment import Segment, as_list
from wfstmt.metrics.bleu import ORDERS
from wfstmt.metrics.metric import Metric
from wfstmt.text.tokenizer import Tokenizer


def oracle_candidates(segment: Segment, references: Sequence[str]) -> list[str]:
    """A list's hypotheses; or a lattice's 100 best, and its paths with most reference n-grams at several lengths."""
    texts = list(as_list(segment, None, 100).texts)
    if isinstance(segment, Lattice):
        expansion = expand(segment, ORDERS)
        grams = expansion.grams
        label_of = {word: label for label, word in enumerate(segment.words)}
        lines = [[label_of.get(w) for w in Tokenizer(split).words(r)] for r in references for split in (False, True)]
        wanted = {tuple(line[i : i + n]) for line in lines for n in range(1, ORDERS + 1) for i in range(len(line))}
        hits = np.array([node > 0 and grams.labels(node) in wanted for node in range(len(grams))])
        for ratio, penalty in ((ratio, penalty) for ratio in (1.0, 1.5) for penalty in (0, 0.3, 0.6, 1, 1.5, 2.5)):
            gains = grams.with_suffixes(hits * ratio ** (grams.order - 1.0) - penalty * (grams.order == 1))
            texts.append(expansion.lattice.text(expansion.row[best_path(expansion, -gains[expansion.gram])]))
    return list(dict.fromkeys(texts))


def oracle_statistics(statistics: Sequence[Floats], metric: Metric) -> Floats:
    """A column of each segment's statistics, such that no single change betters the corpus's score."""
    choices = [int(metric.gains(one, sentence=True).argmax()) for one in statistics]
    total = np.sum([one[:, choice] for one, choice in zip(statistics, choices, strict=True)], axis=0)
    changed = True
    while changed:
        changed = False
        for index, one in enumerate(statistics):
            totals = (total - one[:, choices[index]])[:, None] + one
            gains = metric.gains(totals)
            if gains.max() > gains[choices[index]] + 1e-9:
                choices[index], changed = int(gains.argmax()), True
                total = totals[:, choices[index]]
    return np.stack([one[:, choice] for one, choice in zip(statistics, choices, strict=True)], axis=1)
