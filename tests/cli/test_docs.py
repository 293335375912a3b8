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


def test_the_readmes_first_command_trains_an_example():
    words = shlex.split(blocks("README.md", "sh")[0].splitlines()[0].rpartition("/regtool ")[2])
    assert "High variance" in cli(words[0], ROOT / words[1], *words[2:]).stdout


def test_the_readmes_commands_print_what_is_shown():
    tenure = noise(7000)
    for name in ("churn.csv", "new.csv"):
        write_table(name, tenure=tenure, fee=noise(7000, 2), Churn=np.where(tenure + noise(7000, 1) > 1, "Yes", "No"))
    printed = run_commands("README.md")
    assert all(Path(name).exists() for name in ("predictions.csv", "model.onnx", "runs/churn-001/errors.html"))
    trained = next(text for line, text in printed.items() if line.startswith("regtool train"))
    # The figures are those of another table.
    shown, found = (
        {" ".join(re.sub(r"[-\d█.?]|none|points?", " ", line).split()) for line in text.splitlines()}
        for text in (blocks("README.md", "text")[0], trained)
    )
    assert shown <= found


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
