"""The README's commands and Python, run in order in an empty folder."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.archives.replay import Archives

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
BRIEFLY = ["--set=network.passes=2", "--set=network.members=1", "--set=train.copies=0"]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.mark.network
def test_the_commands_and_the_python_run(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shutil.copytree(ROOT / "examples", "examples")
    lines = [shlex.split(line, comments=True) for line in "".join(blocks("sh")).splitlines()]
    archives = Archives()
    try:
        for arguments in (line[1:] for line in lines if line[:1] == ["lightsift"]):
            status, _, errors = call(*arguments, *BRIEFLY, *archives.set_options())
            assert status == 0, errors
    finally:
        archives.stop()
    assert len(list(tmp_path.rglob("report.html"))) == 3

    names = {}
    exec("".join(blocks("python")), names)
    assert len(names["catalog"]) == len(pd.read_parquet("survey/labels.parquet"))


def test_every_make_target_that_the_manual_names_exists():
    pages = [README, *(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))]
    named = set(re.findall(r"(?:^|`)make ([\w-]+)", "".join(pages), re.MULTILINE))
    phony = re.findall(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {"pipeline", "test"} <= named <= set(" ".join(phony).split())


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
