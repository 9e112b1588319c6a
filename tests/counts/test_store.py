import gzip
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wfstmt
from tests.brute_force import grams
from wfstmt.counts import building, sorting, vocabulary
from wfstmt.counts.store import CountStore

corpora = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=7).map(" ".join), min_size=1, max_size=8)


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@given(corpora, st.integers(1, 5))
def test_counts_equal_a_counter(tmp_path, corpus, order):
    wfstmt.train_lm(corpus, tmp_path / "lm", order=order)
    store = pickle.loads(pickle.dumps(CountStore(tmp_path / "lm")))
    expected = Counter(gram for line in corpus for gram in grams(line.split(), order))
    assert {gram: store.count(*gram) for gram in expected} == expected
    assert sum(store.manifest["ngrams"]) == len(expected) and store.count("z") == 0


def test_many_runs_merged_stores_and_compressed_files_give_the_same_bytes(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    lines = [" ".join(f"w{n}" for n in rng.zipf(1.5, rng.integers(1, 20)) % 700) for _ in range(3000)]
    wfstmt.train_lm(lines, tmp_path / "whole")
    wfstmt.train_lm(lines[:1000], tmp_path / "first")
    (tmp_path / "rest.gz").write_bytes(gzip.compress("\n".join(lines[1000:]).encode()))
    monkeypatch.setattr(building, "_LARGEST_BATCH", 5000)
    monkeypatch.setattr(vocabulary, "_BLOCK_CHARACTERS", 4000)
    monkeypatch.setattr(sorting, "_BLOCK", 500)
    wfstmt.train_lm(lines, tmp_path / "runs")
    wfstmt.train_lm([tmp_path / "first", tmp_path / "rest.gz"], tmp_path / "merged")
    assert contents(tmp_path / "whole") == contents(tmp_path / "runs") == contents(tmp_path / "merged")


def test_count_files(tmp_path):
    (tmp_path / "counts").write_text("<S>\t7\na\t5000000000\n<S> a\t3\nb a\t2\na b c\t1\n")
    wfstmt.train_lm([], tmp_path / "lm", counts=tmp_path / "counts", order=2)
    store = CountStore(tmp_path / "lm")
    assert [store.count(*gram.split()) for gram in ("<s>", "a", "<s> a", "b a", "b")] == [7, 5_000_000_000, 3, 2, 0]


def test_an_interrupted_build_leaves_the_old_model_or_none(tmp_path):
    def failing():
        yield "a b"
        raise KeyboardInterrupt

    wfstmt.train_lm(["x"], tmp_path / "old")
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt):
            wfstmt.train_lm(failing(), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["old"] and CountStore(tmp_path / "old").count("x") == 1


def test_damaged_newer_and_wrong_models_are_refused(here, cli):
    cli("train lm english.txt -o lm")
    assert "one from `train psm` is needed" in cli("rescore alder.txt --psm lm", 1).err
    assert "raise --memory" in cli("train lm english.txt -o small --memory 10M", 2).err
    (here / "lm/ngrams.2.words").write_bytes(b"")
    assert "cut short" in cli("rescore alder.txt --lm lm", 1).err
    manifest = here / "lm/wfstmt-model.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    assert "upgrade wfstmt" in cli("rescore alder.txt --lm lm", 1).err
