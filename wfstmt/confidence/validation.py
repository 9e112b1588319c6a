"""Cross-validation of confidence models, and the paper's table of features."""

from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Bools, Floats
from wfstmt.confidence.evaluation import Evaluation, evaluate
from wfstmt.confidence.model import ConfidenceModel, Example

FOLDS = 4
_LONGEST_COMBINATION = 3


def paper_features(names: Sequence[str]) -> list[str]:
    """The paper's best combination, as far as these features allow."""
    return ["ProbLev", "Ibm1Max" if "Ibm1Max" in names else "ProbAny"]


def held_against(examples: Sequence[Example], confidence: Floats, accepted: Bools) -> Evaluation:
    return evaluate(confidence, accepted, np.concatenate([correct for _, correct in examples]))


def cross_validate(
    examples: Sequence[Example], names: Sequence[str], chosen: Sequence[str], kind: str, seed: int = 0
) -> Evaluation:
    """Folds are blocks of lines, since neighbours share a document."""
    confidences, accepted = [], []
    for fold in range(FOLDS):
        first, stop = (len(examples) * edge // FOLDS for edge in (fold, fold + 1))
        model = ConfidenceModel.fit(
            [*examples[:first], *examples[stop:]], names, list(map(names.index, chosen)), kind, seed
        )
        confidences += [model.confidence(features) for features, _ in examples[first:stop]]
        accepted += [confidence >= model.threshold for confidence in confidences[first:stop]]
    return held_against(examples, np.concatenate(confidences), np.concatenate(accepted))


def feature_table(examples: Sequence[Example], names: Sequence[str]) -> dict[str, Evaluation]:
    """Naive Bayes with each main feature alone, and with the combinations that a greedy search finds best."""
    main = [name for name in names if name.isalnum() and name[0].isupper()]
    table: dict[str, Evaluation] = {}
    chosen: list[str] = []
    for size in range(_LONGEST_COMBINATION):
        trials = {
            name: cross_validate(examples, names, [*chosen, name], "bayes") for name in main if name not in chosen
        }
        chosen.append(min(trials, key=lambda name: trials[name].cer))
        table |= {"+".join(chosen): trials[chosen[-1]]} if size else trials
    return table
