"""The exceptions and the warning that users see, and wording that their messages share."""

from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message says where, what was found and what to do."""


class InputWarning(UserWarning):
    """Part of the input was left out, or is unlike the training data."""


class CannotWrite(InputError):
    """The disk is full, or the folder read-only."""


class WorkerLost(InputError):
    def __init__(self, message: str, continuation: str | None = None) -> None:
        """`continuation` is the command that goes on, where that is not the same one again."""
        super().__init__(message)
        self.continuation = continuation


class Interrupted(KeyboardInterrupt):
    """Its argument is the command that continues the work."""


def worker_killed() -> WorkerLost:
    return WorkerLost(
        "A worker process was killed, most likely for want of memory. What it had saved is kept.\n"
        "Free some memory, or use fewer processes with --jobs."
    )


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(
        f"{purpose} needs the extra named {extra}.\n"
        f"Install regtool again with [{extra}] after its path, as in: pip install 'PATH/TO/CLONE[{extra}]'"
    )


def listing(items: Iterable[object], most: int = 8) -> str:
    shown = [str(item) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    matches = get_close_matches(word.casefold(), spellings, n=1)
    return spellings[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    match = nearest(word, choices)
    return f"Did you mean {match}?" if match else f"Choose from: {listing(choices, 30)}."
