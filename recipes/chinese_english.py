"""Chinese-English: the rescoring ladder for the phrase-based and the hierarchical system, and their combination.

python -m recipes.chinese_english DATA WORK
"""

import logging
import re

import jieba

from grammars import chinese
from recipes import ladder
from recipes.experiment import SPLITS, Experiment, command, tokens

_LECTURE = {"phrase": ["", "+0.2", "+0.6", "+0.9"], "hiero": ["", "+1.0", "", "+1.8"]}


def segmented(line: str) -> str:
    """Dictionary words, with characters for what is not in the dictionary, since the parallel text is small."""
    # Some corpora come segmented already, in their own way.
    line = re.sub(r"(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff])", "", line)
    runs = re.split(r"([\u4e00-\u9fff]+)", chinese.normalize(line))
    pieces = (" ".join(jieba.cut(run, HMM=False)) if index % 2 else tokens(run) for index, run in enumerate(runs))
    return " ".join(filter(None, pieces))


def run(experiment: Experiment) -> None:
    jieba.setLogLevel(logging.WARNING)
    text = experiment.text("train.zh", lambda: map(segmented, experiment.parallel("zh")))
    sources = {
        split: experiment.text(f"source.{split}", map(segmented, experiment.sources(split)).__iter__)
        for split in SPLITS
    }
    model = ladder.train(experiment, "translator", text, experiment.target)
    systems = {name: ladder.climb(experiment, name, model, sources, name) for name in ("phrase", "hiero")}
    for name, system in systems.items():
        experiment.table(f"Chinese-English, {name} (lower-cased BLEU)", system.outputs, _LECTURE[name])
    experiment.table("The two systems combined", ladder.combinations(experiment, systems), ["", "+0.3"])
    ladder.real_systems(experiment)


main = command("zh", "wmt22-zh-en", run)
if __name__ == "__main__":
    main()
