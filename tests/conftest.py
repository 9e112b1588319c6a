import os
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import wfstmt
from wfstmt.cli.main import run
from wfstmt.errors import log

# Examples are the same on every run, and a kernel's first call may have to compile.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data, which the project does not ship."""
    folder = os.environ.get("WFSTMT_DATA")
    if not folder:
        pytest.skip("WFSTMT_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder that holds the made-up example."""
    monkeypatch.chdir(shutil.copytree(Path(wfstmt.__file__).parent / "example", tmp_path / "here"))
    return Path.cwd()


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process, checks its status, and returns its output and its messages."""

    def run_line(line, status=0):
        capfd.readouterr()
        returned = run(shlex.split(line))
        captured = capfd.readouterr()
        assert returned == status, captured.err
        return captured

    yield run_line
    log.handlers, log.propagate = [], True
    log.setLevel(0)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--no-sandbox", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=flags)
