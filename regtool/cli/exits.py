"""How a command ends."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from regtool.exceptions import InputError, Interrupted, WorkerLost
from regtool.feedback import printable
from regtool.shell import command


class Exit(IntEnum):
    TRAINING_FAILED = 1
    BAD_INPUT = 2
    VERDICT_TRIPPED = 3
    INTERRUPTED = 130
    READER_GONE = 141  # as a shell reports SIGPIPE


@contextmanager
def handled() -> Iterator[None]:
    """Users' mistakes are caught here and nowhere else. A bug keeps its traceback."""
    try:
        yield
    except WorkerLost as fault:
        _leave(Exit.BAD_INPUT, f"{fault}\nContinue with:\n  {fault.continuation or command(*sys.argv[1:])}")
    except InputError as fault:
        _leave(Exit.BAD_INPUT, str(fault))
    except MemoryError:
        fix = "Use fewer rows, or lower data.image_size, network.hidden or training.batch_size."
        _leave(Exit.BAD_INPUT, f"Out of memory.\n{fix}")
    except KeyboardInterrupt as stop:
        again = str(stop) if isinstance(stop, Interrupted) else command(*sys.argv[1:])
        _leave(Exit.INTERRUPTED, f"\nInterrupted. Continue with:\n  {again}")


@contextmanager
def stdout_watched() -> Iterator[None]:
    """Every other file's faults have a message by now, so one of these is stdout's."""
    if sys.stdout is None:
        _leave(Exit.BAD_INPUT, "stdout is closed.\nTo discard the output, send it to /dev/null.")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as fault:
        if fault.filename or fault.errno not in (errno.EPIPE, errno.ENOSPC, errno.EBADF, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python would try again as it ends
        if fault.errno == errno.EPIPE:
            sys.exit(Exit.READER_GONE)
        _leave(
            Exit.BAD_INPUT,
            f"Cannot write to stdout: {fault.strerror}.\nSend it elsewhere. regtool compare lists the saved runs.",
        )


def _leave(code: Exit, message: str) -> None:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
