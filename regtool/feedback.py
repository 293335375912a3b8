"""Notices and progress bars on stderr, inside `with shown()`. Elsewhere only warnings are left, as Python's."""

import re
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from typing import NamedTuple

from regtool.exceptions import InputWarning

Advance = Callable[[int, str], None]
"""Takes the units done so far, and a short status."""

_shown = ContextVar("shown", default=False)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Notice(NamedTuple):
    text: str
    is_warning: bool = False  # that something was left out, as opposed to how it was read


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


def warn(text: str) -> None:
    if _shown.get():
        say(text)
    else:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
        own_frames = sum(1 for _ in takewhile(lambda name: name.startswith("regtool."), modules))
        warnings.warn(text, InputWarning, stacklevel=own_frames + 1)  # at the caller's line


def tell(notices: Iterable[Notice]) -> None:
    for text, is_warning in notices:
        (warn if is_warning else say)(text)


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
