"""The second pass of machine translation.

Each name is imported when it is first used, so that `import wfstmt` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "api.combine": ["combine"],
    "api.confidence": ["estimate_confidence", "evaluate_confidence", "train_confidence"],
    "api.convert": ["convert", "read"],
    "api.describe": ["describe", "draw"],
    "api.mbr": ["decode_mbr"],
    "api.rescore": ["rescore"],
    "api.score": ["score"],
    "api.train": ["train_lm", "train_model1", "train_psm"],
    "api.translate": ["train_translator", "translate", "tune_translate"],
    "api.tune": ["tune_mbr", "tune_rescore"],
    "api.tune_combine": ["tune_combine"],
    "errors": ["DataError", "SegmentsFailed", "UsageError", "WfstmtError"],
    "lattice.lattice": ["Lattice"],
    "lattice.nbest": ["NBest"],
    "options": ["Options"],
    "text.tokenizer": ["Tokenizer"],
    "weights": ["Weights"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)

if TYPE_CHECKING:
    from wfstmt.api.combine import combine as combine
    from wfstmt.api.confidence import estimate_confidence as estimate_confidence
    from wfstmt.api.confidence import evaluate_confidence as evaluate_confidence
    from wfstmt.api.confidence import train_confidence as train_confidence
    from wfstmt.api.convert import convert as convert
    from wfstmt.api.convert import read as read
    from wfstmt.api.describe import describe as describe
    from wfstmt.api.describe import draw as draw
    from wfstmt.api.mbr import decode_mbr as decode_mbr
    from wfstmt.api.rescore import rescore as rescore
    from wfstmt.api.score import score as score
    from wfstmt.api.train import train_lm as train_lm
    from wfstmt.api.train import train_model1 as train_model1
    from wfstmt.api.train import train_psm as train_psm
    from wfstmt.api.translate import train_translator as train_translator
    from wfstmt.api.translate import translate as translate
    from wfstmt.api.translate import tune_translate as tune_translate
    from wfstmt.api.tune import tune_mbr as tune_mbr
    from wfstmt.api.tune import tune_rescore as tune_rescore
    from wfstmt.api.tune_combine import tune_combine as tune_combine
    from wfstmt.errors import DataError as DataError
    from wfstmt.errors import SegmentsFailed as SegmentsFailed
    from wfstmt.errors import UsageError as UsageError
    from wfstmt.errors import WfstmtError as WfstmtError
    from wfstmt.lattice.lattice import Lattice as Lattice
    from wfstmt.lattice.nbest import NBest as NBest
    from wfstmt.options import Options as Options
    from wfstmt.text.tokenizer import Tokenizer as Tokenizer
    from wfstmt.weights import Weights as Weights


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"wfstmt.{module}"), name)
    raise AttributeError(f"module 'wfstmt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
