"""Commands that work when pasted."""

import os
import shlex
from pathlib import Path

STDOUT = Path("-")


def command(*arguments: str | Path) -> str:
    words = ["regtool", *(short_path(word) if isinstance(word, Path) else word for word in arguments)]
    if os.name == "nt":
        return " ".join(word if word == shlex.quote(word) else f'"{word}"' for word in words)
    return shlex.join(words)


def short_path(path: Path) -> str:
    """From the working directory where the path lies below it, and never mistaken for an option."""
    path = path.absolute()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f".{os.sep}{text}" if text.startswith("-") else text
