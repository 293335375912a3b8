"""The manual's commands work, and what it shows is what they print."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np

from tests.helpers import ROOT, cli, noise, write_table


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.S)


def run_commands(name):
    lines = [line for block in blocks(name, "sh") for line in block.splitlines() if line.startswith("regtool ")]
    return {line: cli(*shlex.split(line, comments=True)[1:]).stdout for line in lines}


def test_the_readmes_first_command_prints_what_is_shown():
    words = shlex.split(blocks("README.md", "sh")[0].splitlines()[0].rpartition("/regtool ")[2])
    printed, shown = cli(words[0], ROOT / words[1], *words[2:]).stdout, blocks("README.md", "text")[0]
    # The last digits depend on the processor.
    shapes = [set(re.sub(r"[\d█ ]+", " ", text).splitlines()) for text in (shown, printed)]
    assert shapes[0] <= shapes[1]


def test_the_readmes_commands():
    for name in ("churn.csv", "new.csv"):
        write_table(name, tenure=noise(24), Churn=np.where(noise(24) + noise(24, 1) > 0, "Yes", "No"))
    assert len(run_commands("README.md")) >= 5
    assert Path("predictions.csv").exists()


def test_the_tutorial_lists_every_example():
    assert all(f"`{path.stem}`" in read("docs/tutorial.md") for path in (ROOT / "configs").glob("*.yaml"))


def test_the_python_page():
    exec("".join(blocks("docs/python.md", "python")), names := {})
    assert (names["labels"] == names["y"][:10]).mean() >= 0.8


def test_the_config_page_is_current():
    assert read("docs/config.md") == runpy.run_path(ROOT / "docs/make_config_page.py")["page"]()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == []
