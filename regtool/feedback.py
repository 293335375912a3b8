"""Notices and progress bars on stderr. Silent unless inside `with shown()`."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[int, str], None]
"""Takes the units done so far, and a short status."""

_shown = ContextVar("shown", default=False)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@contextmanager
def shown(on: bool = True) -> Iterator[None]:
    token = _shown.set(on)
    try:
        yield
    finally:
        _shown.reset(token)


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    if _shown.get():
        lines = textwrap.wrap(
            printable(text), 80, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        print("\n".join(lines), file=sys.stderr)


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    if not (_shown.get() and sys.stderr.isatty()):
        yield lambda done, status: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn(label, markup=False),
        BarColumn(20),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, status: bar.update(task, completed=done, description=status)
