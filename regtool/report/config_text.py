"""The short, commented config that `init` writes."""

import os
import textwrap
from collections.abc import Iterator
from pathlib import Path

from regtool.analysis.starting_config import StartingConfig
from regtool.config import Config, value_at
from regtool.config.yaml_text import inline
from regtool.feedback import printable

_COMMENTS = {
    "data.folds": "nets, averaged; each row judges the one that did not learn from it",
    "data.order_by": "a random split would flatter",
    "data.group_by": "else dev would repeat the individuals of train",
    "data.group_copies": "else dev would repeat training rows",
    "data.bins": "each number also as a staircase, so that sharp steps are easy to learn",
    "data.normalize": "wild values are drawn in",
    "network.conv": "channels of each block of convolution and pooling",
    "network.input_scale": "a learnt scale for each input",
    "network.output_init_scale": "the first guesses are nearly constant",
    "network.ensemble": "nets, averaged",
    "regularization.augmentation": "new pictures from old ones, in every epoch",
    "regularization.keep_prob": "dropout",
    "regularization.early_stopping": "deliver the best epoch",
    "training.optimizer": "muon takes few large steps, adam many small ones",
}


def config_text(start: StartingConfig, destination: Path) -> str:
    return "\n".join([*_comment(start.findings), *_blocks(start, destination), *_hints(start), ""])


def _comment(sentences: list[str]) -> Iterator[str]:
    for sentence in sentences:
        yield from textwrap.wrap(
            printable(" ".join(sentence.split())), 100, initial_indent="# ", subsequent_indent="#   "
        )


def _blocks(start: StartingConfig, destination: Path) -> Iterator[str]:
    config, keys = start.config, dict.fromkeys(".".join(key.split(".")[:2]) for key in start.keys)
    for block in Config.model_fields:
        own = [key for key in keys if key.partition(".")[0] == block]
        if own and own != [block]:
            yield from ("", f"{block}:")
        for key in own:
            value = config.regularization.augmentation.active if key.endswith("augmentation") else value_at(config, key)
            text = inline(_relative(str(value), destination) if key.endswith("path") and value else value)
            line = f"{'  ' if '.' in key else ''}{key.rpartition('.')[2]}: {text}"
            yield f"{line:34} # {_COMMENTS[key]}" if key in _COMMENTS else line


def _relative(path: str, destination: Path) -> str:
    """So that config and data can move together; absolute where they have no folder in common."""
    folder = destination.absolute().parent.resolve()
    nearby = any(Path(path).is_relative_to(parent) for parent in (folder, folder.parent) if parent != parent.parent)
    return Path(os.path.relpath(path, folder) if nearby else path).as_posix()


def _hints(start: StartingConfig) -> Iterator[str]:
    if start.config.diagnosis.human_error is None:
        example = "2%" if start.dataset.classes else f"{start.dataset.preprocessing.target.scale / 4:.2g}"
        yield from (
            "",
            "# If you know the best possible error, it replaces the best one that regtool can find:",
            f"# diagnosis: {{human_error: {example}}}",
        )
