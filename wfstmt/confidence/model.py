"""A trained confidence model, and its file, which is JSON."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wfstmt.arrays import Bools, Floats, Longs
from wfstmt.combination.agreement import Memory, held_out_memories
from wfstmt.combination.classifier import Classifier, Table
from wfstmt.confidence.bayes import NaiveBayes
from wfstmt.confidence.evaluation import best_threshold
from wfstmt.confidence.features import WordFeatures
from wfstmt.errors import DataError, check_version, located, malformed
from wfstmt.files import PathLike, open_binary, whole_file

FORMAT_VERSION = 1
CLASSIFIERS = ("network", "logistic", "bayes")
_SETTINGS: dict[str, dict[str, Any]] = {
    "network": {"hidden": 96, "epochs": 5, "decay": 1.0, "networks": 5},
    "logistic": {"hidden": 0, "epochs": 12, "decay": 0.1},
}
_DISCOUNTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
Example = tuple[WordFeatures, Bools]


@dataclass(frozen=True)
class ConfidenceModel:
    """`names` are the extractor's features, of which it uses the columns `used`. `settings` are the extractor's."""

    names: Sequence[str]
    used: Sequence[int]
    classifier: Classifier | NaiveBayes
    memory: Memory | None
    threshold: float
    settings: dict[str, Any]

    @classmethod
    def fit(
        cls, examples: Sequence[Example], names: Sequence[str], used: Sequence[int], kind: str, seed: int
    ) -> "ConfidenceModel":
        examples = [example for example in examples if example[0].words]
        if len(examples) < 4:
            raise DataError("training needs at least 4 segments with words in them")
        if kind == "bayes":
            bayes, threshold = _fit_bayes(examples, list(used))
            return cls(names, used, bayes, None, threshold, {})
        traces = [_trace(features, correct) for features, correct in examples]
        pairs = zip(examples, held_out_memories(traces), strict=True)
        rows = np.vstack([_table(features, used, memory) for (features, _), memory in pairs])
        classifier = Classifier.fit(rows, np.concatenate([tags for _, tags in examples]), seed=seed, **_SETTINGS[kind])
        return cls(names, used, classifier, Memory.of(traces), 0.5, {})

    def confidence(self, features: WordFeatures) -> Floats:
        if isinstance(self.classifier, NaiveBayes):
            return self.classifier.probabilities(features.words, features.rows[:, self.used])
        assert self.memory is not None
        return self.classifier.probabilities(_table(features, self.used, self.memory))

    def write(self, path: PathLike) -> None:
        content = {"kind": "confidence", "version": FORMAT_VERSION, **vars(self)}
        content |= {"classifier": self.classifier.to_data(), "memory": self.memory and self.memory.to_data()}
        with whole_file(path) as stream:
            stream.write(json.dumps(content).encode())

    @classmethod
    def read(cls, path: PathLike) -> "ConfidenceModel":
        with open_binary(path) as stream, located(path), malformed("not a whole model from `wfstmt train confidence`"):
            content = json.load(stream)
            if content.pop("kind") != "confidence":
                raise ValueError
            check_version(content.pop("version"), FORMAT_VERSION)
            memory = content["memory"] and Memory.from_data(content["memory"])
            classifier = (Classifier if memory else NaiveBayes).from_data(content["classifier"])
            return cls(**content | {"classifier": classifier, "memory": memory})


def _hashes(words: Sequence[str]) -> Longs:
    """Of each word, then of each with the one before, then with the one after."""
    own = np.array([1, *(zlib.crc32(word.encode()) for word in words), 2])
    pairs = own[:-1] * 0x2545F4914F6CDD1D + own[1:]
    return np.concatenate([own[1:-1], pairs[:-1], ~pairs[1:]])


def _trace(features: WordFeatures, correct: Bools) -> tuple[Longs, Floats]:
    return _hashes(features.words), np.tile(correct - 0.85 * features.confidence, 3)


def _table(features: WordFeatures, used: Sequence[int], memory: Memory) -> Table:
    return np.hstack([features.rows[:, used], *memory.recall(_hashes(features.words)).reshape(3, -1, 2)])


def _fit_bayes(examples: Sequence[Example], used: list[int]) -> tuple[NaiveBayes, float]:
    """The discount and the threshold are set on the last quarter of the lines, by a model of the rest."""

    def flat(some: Sequence[Example]) -> tuple[list[str], Table, Bools]:
        words = [word for features, _ in some for word in features.words]
        return (words, np.vstack([one.rows[:, used] for one, _ in some]), np.concatenate([tags for _, tags in some]))

    cut = 3 * len(examples) // 4
    partial = NaiveBayes.fit(*flat(examples[:cut]))
    words, rows, correct = flat(examples[cut:])
    trials = []
    for discount in _DISCOUNTS:
        confidence = replace(partial, discount=discount).probabilities(words, rows)
        threshold = best_threshold(confidence, correct)
        trials.append((((confidence >= threshold) != correct).sum(), discount, threshold))
    _, discount, threshold = min(trials)
    return replace(NaiveBayes.fit(*flat(examples)), discount=discount), threshold
