import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import wfstmt
from tests.brute_force import machine

FST = machine([(0, 1, "a", 1)], {1: 0}).set_input_symbols(None).set_output_symbols(None).write_to_string()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0 ||| a ||| F= 1 ||| 1\n3 ||| b ||| F= 1 ||| 1\n", "bad lacks id 1, id 2"),
        (b"0 ||| a ||| F= 1 ||| 1\nb ||| F= 1\n", "bad: line 2 is not `id ||| text"),
        (b"0 ||| a ||| F= 1 ||| 1\n0 ||| b ||| F= 1", "line 2 has no total"),
        (b"0 ||| a ||| F= 1 ||| 1\n0 ||| b ||| F= nan ||| 1\n", "line 2: in.F is nan"),
        (b"0\t1\ta\n1\t0\tb\n1\n", "cycle through state"),
        (b"0\t1\ta\tnan\n1\n", "scores must be finite"),
        (b"0\t1\t5\t7\n1\n", "--format fst-acceptor"),
        (b"VERSION=1.0\nN=2 L=2\nI=0\nI=1\nJ=0 S=0 E=1 W=a\n", "promises 2 links"),
        (b"((('a',1,5),),)\n", "past the last state"),
        (b'["a"]\n["b"\n', "line 2 is not JSON"),
        (b"one\rtwo\r", "end in CR alone"),
        (b"a " * 10_001, "the limit is 10,000"),
        ("a b\n".encode("utf-16-le"), "--encoding"),
        (b"\x1f\x8b\x08\x00\x00", "cannot be read"),
        (FST[:-5], "cut short"),
        (FST[:50] + struct.pack("<q", 2**60) + FST[58:], "damaged"),
        (FST[:90] + struct.pack("<i", -7) + FST[94:], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_line_names_the_file_and_the_cause(here, cli, content, message):
    Path("bad").write_bytes(content)
    error = cli("rescore bad -o out", 1).err.splitlines()[-1]
    assert message in error and "bad" in error and not Path("out").exists()


def test_segments_are_ordered_by_id_and_never_shift(here, cli):
    Path("out").write_text("H-10\t-1\tlast\nH-0\t-1\tfirst\nH-2\t-1\tthird\nH-0\t-9\tworse\n")
    done = cli("rescore out --keep-going", 1)
    assert done.out == "first\n\nthird\n" + "\n" * 7 + "last\n" and "2, 4, 5" in done.err
    cli("convert lattices.plf --to fst -o folder")
    Path("folder/3.fst").unlink()
    assert "lacks number 3" in cli("mbr folder/%d.fst", 1).err


@pytest.mark.parametrize(
    "line",
    [
        "score alder.txt --ref english.txt",
        "combine alder.txt english.txt",
        "confidence alder.txt --evidence english.txt",
    ],
)
def test_unequal_line_counts(here, cli, line):
    assert "alder.txt has 8 segments and english.txt has 16" in cli(line, 1).err


@pytest.mark.parametrize(
    "line",
    [
        "combine alder.txt birch.txt -o alder.txt",
        "combine alder.txt birch.txt --explain ./alder.txt",
        "rescore birch.txt --lattices .",
        "train lm english.txt -o alder.txt",
        "tune combine birch.txt cedar.txt --ref alder.txt -o alder.txt",
        "convert alder.txt --to nbest -o alder.txt",
    ],
)
def test_no_output_replaces_an_input(here, cli, line):
    before = Path("alder.txt").read_bytes()
    assert "choose another name" in cli(line, 2).err and Path("alder.txt").read_bytes() == before


@pytest.mark.parametrize(
    "line", ["mbr folder -o folder/2.fst", "mbr folder/?.fst -o folder/2.fst", "mbr folder -o folder/words.txt"]
)
def test_no_output_replaces_a_part_of_an_input(here, cli, line):
    cli("convert lattices.plf --to fst -o folder")
    assert "choose another name" in cli(line, 2).err


@pytest.mark.parametrize(
    "line", ["train lm absent -o m", "score alder.txt --ref absent", "mbr alder.txt --evidence absent"]
)
def test_a_mistyped_file_is_not_a_sentence(here, cli, line):
    assert "absent: cannot be read" in cli(line, 1).err


def test_a_model_is_neither_an_input_nor_an_output_file(here, cli):
    cli("train lm english.txt -o lm")
    assert "lm is a model" in cli("rescore lm", 1).err and "lm is a folder" in cli("rescore alder.txt -o lm", 2).err


def test_limits():
    with pytest.raises(wfstmt.DataError, match="201 systems"):
        wfstmt.combine([["a"]] * 201)
    with pytest.raises(wfstmt.DataError, match="100,001 hypotheses"):
        wfstmt.decode_mbr([["a"] * 100_001])


def test_fuzzing_finds_only_clear_errors(tmp_path):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-m", "tests.fuzz", "150"], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr[-2000:]
