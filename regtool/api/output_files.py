"""Files that a command writes for the user. None replaces data or a part of a run."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import IO

from regtool.exceptions import InputError
from regtool.files import first_unused, make_folder, replacing
from regtool.runs.run import ERRORS_CSV, PROVENANCE, RunFolder


@contextmanager
def output_file(given: Path | None, usual: str) -> Iterator[tuple[IO[bytes], Path]]:
    """The file that was named; or else a new one here, with the usual name and, if that is taken, a number."""
    first = Path(usual)
    names = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
    if given:
        make_folder(given.parent)
    with nullcontext(given) if given else first_unused(names) as path, replacing(path) as stream:
        yield stream, path


def refuse_loss(output: Path, run: RunFolder, *further_inputs: Path) -> None:
    settings = run.config.data
    named = (*further_inputs, settings.path, settings.dev_path, settings.test_path)
    inputs = [path for path in named if path and path.exists()]
    is_users = output.suffix in (".csv", ".onnx") and output.name not in ("history.csv", ERRORS_CSV)
    of_a_run = (output.parent / PROVENANCE).exists() and not is_users
    if output.exists() and (of_a_run or not output.is_file() or any(map(output.samefile, inputs))):
        raise InputError(
            f"Writing to {output} would replace data, a part of a run, or no plain file.\nName another file with -o."
        )
