"""Chinese-English: the rescoring ladder for the phrase-based and the hierarchical system, and their combination.

python -m recipes.chinese_english DATA WORK
"""

import logging
import re
from collections.abc import Callable, Iterable
from functools import partial

import jieba

from grammars import chinese
from recipes import ladder
from recipes.experiment import Experiment, command, tokens

# Systems that read different units make different mistakes, and so combine well. One reads characters, and the
# other dictionary words, with characters for the rest since the parallel text is small.
_CUTS: dict[str, Callable[[str], Iterable[str]]] = {"phrase": iter, "hiero": partial(jieba.cut, HMM=False)}
_LECTURE = {"phrase": ["", "+0.2", "+0.6", "+0.9"], "hiero": ["", "+1.0", "", "+1.8"]}


def segmented(line: str, cut: Callable[[str], Iterable[str]]) -> str:
    # Some corpora come segmented already, in their own way.
    line = re.sub(r"(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff])", "", line)
    runs = re.split(r"([\u4e00-\u9fff]+)", chinese.normalize(line))
    pieces = (" ".join(cut(run)) if index % 2 else tokens(run) for index, run in enumerate(runs))
    return " ".join(filter(None, pieces))


def run(experiment: Experiment) -> None:
    jieba.setLogLevel(logging.WARNING)

    def built(name: str) -> ladder.System:
        segment = partial(segmented, cut=_CUTS[name])
        text, sources = experiment.segmented(name, segment)
        return ladder.climb(experiment, name, ladder.train(experiment, name, text, experiment.target), sources, name)

    systems = {name: built(name) for name in _CUTS}
    for name, system in systems.items():
        experiment.table(f"Chinese-English, {name} (lower-cased BLEU)", system.outputs, _LECTURE[name])
    experiment.table("The two systems combined", ladder.combinations(experiment, systems), ["", "+0.3"])
    ladder.real_systems(experiment)


main = command("zh", "wmt22-zh-en", run)
if __name__ == "__main__":
    main()
