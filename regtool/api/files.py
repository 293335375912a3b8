"""The commands whose result is a file for the user: a config, or predictions."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import IO

from regtool import feedback
from regtool.api.output_files import output_file, refuse_loss
from regtool.config import parse_config, resolve_key
from regtool.config.changes import Changes
from regtool.diagnosis.intervals import Estimate
from regtool.exceptions import InputError, counted, suggestion
from regtool.files import make_folder, writing
from regtool.model.prediction import Predicting
from regtool.report.predictions import write_predictions
from regtool.runs.run import RunFolder
from regtool.shell import STDOUT, short_path


@dataclass(frozen=True)
class PredictionsFile:
    """What `predict --json` prints."""

    output: str
    rows: int
    metric: str
    error: Estimate | None
    notices: list[str]


def init(
    data: Path | None, target: str | None, plain: bool, example: str | None, changes: Changes, output: Path
) -> None:
    taken = InputError(f"{output} already exists, and is left as it is.\nName another file with -o.")
    if output != STDOUT and output.exists():
        raise taken
    if data is not None and example is None:
        text = _config_for(data, target, plain, changes, output)
    elif data is None and example is not None and not (changes or target or plain):
        text = _example(example)
    else:
        raise InputError("Name either your data, as in `regtool init data.csv --target y`, or only an --example.")
    if output == STDOUT:
        sys.stdout.write(text)
        return
    make_folder(output.parent)
    with writing(output):
        try:
            with output.open("x", encoding="utf-8", errors="replace") as stream:
                stream.write(text)
        except FileExistsError:
            raise taken from None
        except OSError:
            output.unlink(missing_ok=True)
            raise


def predict_to_file(run_path: Path, data: Path, output: Path | None, changes: Changes) -> tuple[PredictionsFile, str]:
    """What was written, as a record and as a sentence."""
    run = RunFolder.open(run_path)
    chunks, measure = Predicting(run.model, run.config, data, changes), run.provenance.data.measure
    if output and output != STDOUT:
        refuse_loss(output, run, data)
    with _opened(output) as (stream, path):
        rows, results = write_predictions(stream, chunks, run.model.preprocessing, measure.needs_probabilities)
    place = "stdout" if output == STDOUT else short_path(path)
    sentence, error = f"Wrote {counted(rows, 'prediction')} to {place}.", results and measure.estimate(results)
    if results and error:
        sentence += (
            f"\nThe {measure.name} on the {counted(len(results.truth), 'row')} with a target is "
            f"{measure.text(error.value)} ({measure.text(error.low)} to {measure.text(error.high)})."
        )
    plain = measure.plain_estimate(error) if error else None
    return PredictionsFile(str(path), rows, measure.metric, plain, chunks.notices), sentence


@contextmanager
def _opened(output: Path | None) -> Iterator[tuple[IO[str], Path]]:
    if output == STDOUT:
        yield sys.stdout, STDOUT
        return
    with (
        output_file(output, "predictions.csv") as (raw, path),
        io.TextIOWrapper(raw, "utf-8", "replace", newline="") as stream,
    ):
        yield stream, path


def _config_for(data: Path, target: str | None, plain: bool, changes: Changes, output: Path) -> str:
    from regtool.analysis.starting_config import starting_config
    from regtool.report.config_text import config_text

    try:
        given = {resolve_key(key, value): value for key, value in changes.items()}
        start = starting_config(parse_config({"data": {"path": data, "target": target}}, given), given, plain)
    except InputError as fault:
        hint = "\nWith init, give the target as --target COLUMN, and other keys as --set KEY=VALUE."
        raise InputError(str(fault) + hint * bool(re.search(r"(?<![/\\])\bdata\.(?!path|csv)", str(fault)))) from None
    for sentence in start.findings:
        feedback.say(sentence)
    return config_text(start, output)


def _example(name: str) -> str:
    entries = files("regtool.examples").iterdir()
    examples = {entry.name.removesuffix(".yaml"): entry for entry in entries if entry.name.endswith(".yaml")}
    if name not in examples:
        raise InputError(f"There is no example named {name}.\n{suggestion(name, sorted(examples))}")
    return examples[name].read_text(encoding="utf-8")
