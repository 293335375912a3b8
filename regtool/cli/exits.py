"""How a command ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from regtool.errors import InputError, Interrupted
from regtool.feedback import printable
from regtool.shell import command


class Exit(IntEnum):
    TRAINING_FAILED = 1
    BAD_INPUT = 2
    VERDICT_TRIPPED = 3
    INTERRUPTED = 130


@contextmanager
def handled() -> Iterator[None]:
    """Users' mistakes are caught here and nowhere else. A bug keeps its traceback."""
    try:
        yield
    except InputError as fault:
        _leave(Exit.BAD_INPUT, str(fault))
    except MemoryError:
        _leave(
            Exit.BAD_INPUT,
            "Out of memory.\nUse fewer rows, or lower data.image_size, network.hidden or training.batch_size.",
        )
    except KeyboardInterrupt as stop:
        again = str(stop) if isinstance(stop, Interrupted) else command(*sys.argv[1:])
        _leave(Exit.INTERRUPTED, f"\nInterrupted. Continue with:\n  {again}")


def _leave(code: Exit, message: str) -> None:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
