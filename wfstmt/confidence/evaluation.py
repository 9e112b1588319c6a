"""How well confidences tell correct words from wrong ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wfstmt.arrays import Bools, Floats
from wfstmt.errors import import_extra
from wfstmt.files import PathLike, whole_file

_BINS = 10


@dataclass(frozen=True)
class Evaluation:
    """Rates are fractions.

    Attributes:
        cer: The confidence error rate: the share of words that the threshold classifies wrongly.
        baseline: That of calling every word correct.
        aroc: The area under the ROC curve over that under the diagonal, from 1 to 2.
        mcc: Matthews's correlation.
        calibration_error: The mean gap between confidence and accuracy, over ten bins of equal width.
        roc: The false and the true rejection rates at each threshold.
    """

    words: int
    cer: float
    baseline: float
    aroc: float
    mcc: float
    calibration_error: float
    roc: tuple[Floats, Floats] = field(repr=False, compare=False)

    @property
    def reduction(self) -> float:
        """How far the CER is below the baseline, as a share of it."""
        return 1 - self.cer / self.baseline if self.baseline else 0.0


def evaluate(confidence: Floats, accepted: Bools, correct: Bools) -> Evaluation:
    from sklearn.metrics import auc, matthews_corrcoef, roc_curve

    is_mixed = correct.any() and not correct.all()
    false, true = roc_curve(~correct, -confidence)[:2] if is_mixed else (np.arange(2.0), np.arange(2.0))
    bins = np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1)
    gap = float(np.abs(np.bincount(bins, confidence - correct)).sum()) / len(correct)
    cer = float((accepted != correct).mean())
    mcc = float(matthews_corrcoef(correct, accepted)) if is_mixed else 0.0
    return Evaluation(len(correct), cer, float((~correct).mean()), 2 * float(auc(false, true)), mcc, gap, (false, true))


def best_threshold(confidence: Floats, correct: Bools) -> float:
    """The threshold with the lowest CER, of those between 0 and 1 in steps of 0.01; of equals, the nearest 0.5."""
    steps = sorted(np.arange(101) / 100, key=lambda step: abs(step - 0.5))
    return float(min(steps, key=lambda step: ((confidence >= step) != correct).sum()))


def plot_roc(evaluations: Mapping[str, Evaluation], path: PathLike) -> None:
    figure = import_extra("matplotlib.figure", "plot").Figure(figsize=(7, 6), layout="constrained")
    axes = figure.subplots()
    for name, one in sorted(evaluations.items(), key=lambda pair: -pair[1].aroc)[:8]:
        axes.plot(*one.roc, label=f"{name} ({one.aroc:.2f})".replace("$", r"\$"))
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="False rejection rate", ylabel="True rejection rate", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="lower right")
    with whole_file(path) as stream:
        figure.savefig(stream, format={".svg": "svg", ".pdf": "pdf"}.get(Path(path).suffix, "png"))
