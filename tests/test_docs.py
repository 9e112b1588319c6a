"""Every `sh` and `python` block of the manual runs, in the example's folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, here, cli):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            if line.startswith("wfstmt "):
                cli(line.removeprefix("wfstmt "))
            else:
                subprocess.run(line, shell=True, check=True, env=os.environ | {"PYTHONPATH": str(ROOT), "PATH": path})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            ]


def test_the_demo_shows_a_gain(tmp_path, cli):
    scores = dict(re.findall(r"^([\w-]+) +([\d.]+) ", cli(f"demo --keep {tmp_path}/example").out, re.MULTILINE))
    assert float(scores["combined"]) > float(scores["alder"]) and float(scores["mbr"]) > float(scores["first-pass"])
