"""The confidence that a stage writes for its own output."""

from collections.abc import Sequence

from wfstmt.job import Result
from wfstmt.lattice.segment import Segment
from wfstmt.options import Options
from wfstmt.text.tokenizer import Tokenizer


def with_confidence(
    result: Result, evidence: Sequence[Segment], options: Options, scales: Sequence[float | None] = ()
) -> Result:
    from wfstmt.confidence.features import Extractor
    from wfstmt.confidence.report import WordConfidences

    extractor = Extractor(list(map(str, range(len(evidence)))), Tokenizer(options.tokenized))
    features = extractor.extract(result.text, evidence, scales or [None] * len(evidence))
    result.records["confidence"] = WordConfidences.of(features, features.confidence, 0.5).as_json() + "\n"
    return result
