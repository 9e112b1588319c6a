import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import wfstmt
from wfstmt import runner

COMMAND = [sys.executable, "-m", "wfstmt"]


@pytest.fixture
def eager(monkeypatch):
    """Hands work to the workers at once, a segment at a time."""
    monkeypatch.setattr(runner, "_SECONDS_ALONE", -1)
    monkeypatch.setattr(runner, "_LARGEST_BATCH", 1)


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_help_imports_nothing_slow():
    code = "import sys; from wfstmt.cli.main import run; run(['combine', '--help']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "click" in modules and not {"numba", "pynini", "numpy"} & set(modules)


def test_results_do_not_depend_on_jobs(here, cli, eager):
    cli("train lm english.txt -o lm")
    for line in ("rescore lattices.plf --lm lm", "combine alder.txt birch.txt cedar.txt"):
        assert cli(f"{line} --jobs 1 --lattices one").out == cli(f"{line} --jobs 2 --lattices two").out
        assert contents("one") == contents("two")


def test_a_dead_worker_is_a_clear_error(eager):
    def fatal(hypothesis, reference):
        return os._exit(1) if hypothesis == "die" else 0.0

    with pytest.raises(wfstmt.WfstmtError, match="worker process died"):
        wfstmt.decode_mbr(["a", "b", "c", "die"], utility=fatal, jobs=2)


def test_a_killed_run_resumes_and_a_changed_one_starts_again(here, cli):
    Path("many.plf").write_text(Path("lattices.plf").read_text() * 150)
    process = subprocess.Popen([*COMMAND, "mbr", "many.plf", "--lattices", "out", "-o", "lines"])
    journal = Path("out/journal.jsonl")
    while process.poll() is None and not (journal.exists() and journal.stat().st_size):
        time.sleep(0.002)
    process.kill()
    process.wait()
    with journal.open("a") as stream:
        stream.write('{"text": "cut sh')
    assert not Path("lines").exists() and "unfinished" in cli("rescore out", 1).err
    resumed = cli("mbr many.plf --lattices out")
    assert "resuming" in resumed.err and resumed.out == cli("mbr many.plf --lattices fresh").out
    assert contents("out") == contents("fresh")
    assert "starting again" in cli("mbr many.plf --lattices out --range 1:2").err
    shutil.copy("lattices.plf", "many.plf")
    assert "starting again" in cli("mbr many.plf --lattices out --range 1:2").err and not Path("out/3.fst").exists()


def test_a_full_disk_and_a_closed_pipe_end_cleanly(here):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "rescore", "alder.txt"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "wfstmt: cannot write: No space left on device\n")
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, "rescore", "alder.txt"], stdout=writer, stderr=subprocess.PIPE).stderr == b""


def test_a_cluster_gives_the_same_bytes_even_when_a_worker_is_killed(here, cli, eager, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("wfstmt.counts.vocabulary._BLOCK_CHARACTERS", 40)
    monkeypatch.setattr("wfstmt.counts.building._LARGEST_BATCH", 10)
    lines = [
        "train lm english.txt -o {0}lm",
        "rescore lattices.plf --lm lm --lattices {0}rescored",
        "mbr rescored --lattices {0}mbr",
    ]
    expected = [cli(line.format("") + " --jobs 1").out for line in lines]
    submit, calls = distributed.Client.submit, []
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def killing(client, *arguments, **options):
            calls.append(submit(client, *arguments, **options))
            if len(calls) == 4:
                client.wait_for_workers(2)
                os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
            return calls[-1]

        monkeypatch.setattr(distributed.Client, "submit", killing)
        for line, output, name in zip(lines, expected, ["lm", "rescored", "mbr"], strict=True):
            calls.clear()
            assert cli(f"{line.format('far-')} --scheduler {cluster.scheduler_address}").out == output
            assert contents(f"far-{name}") == contents(name) and len(calls) > 4


def test_info_and_draw(here, cli):
    cli("train lm english.txt -o lm")
    assert "model: lm" in cli("info lm").out and "arcs: 128" in cli("info lattices.plf").out
    assert "transport\\n0.33" in cli("draw alder.txt birch.txt cedar.txt").out
    if shutil.which("dot"):
        assert "&lt;b&gt;" in wfstmt.draw([['<b> \\N " &amp;']], tokenized=True).svg()
        assert ">\\N<" in wfstmt.draw([["\\N"]], tokenized=True).svg()
