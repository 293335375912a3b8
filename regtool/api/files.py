"""The commands whose result is a file for the user: a config, or predictions."""

import io
import re
import sys
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.config.changes import Changes
from regtool.errors import InputError, counted
from regtool.experiments.prediction import predict
from regtool.experiments.starter import example_config, starter_config
from regtool.files import make_folder, replacing, writing
from regtool.report.predictions import write_predictions
from regtool.runs.run import PROVENANCE, RunFolder
from regtool.shell import short_path


def init(
    data: Path | None, target: str | None, plain: bool, example: str | None, changes: Changes, output: Path
) -> None:
    taken = InputError(f"{output} already exists, and is left as it is.\nName another file with -o.")
    if output.exists():
        raise taken
    if data is not None and example is None:
        try:
            text, found = starter_config(data, target, plain, changes, output)
        except InputError as fault:
            hint = "\nWith init, give the target as --target COLUMN, and other keys as --set KEY=VALUE."
            raise InputError(
                str(fault) + hint * bool(re.search(r"(?<![/\\])\bdata\.(?!path|csv)", str(fault)))
            ) from None
        for sentence in found:
            feedback.say(sentence)
    elif data is None and example is not None and not (changes or target or plain):
        text = example_config(example)
    else:
        raise InputError("Name either your data, as in `regtool init data.csv --target y`, or only an --example.")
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


def predict_to_file(run_path: Path, data: Path, output: Path | None, changes: Changes) -> tuple[dict[str, Any], str]:
    """What was written, as JSON and as a sentence. The output `-` is stdout."""
    run = RunFolder.open(run_path)
    preprocessing, chunks = run.model.preprocessing, predict(run, data, changes)
    if output is None:
        names = (Path(f"predictions-{number}.csv" if number > 1 else "predictions.csv") for number in count(1))
        output = next(name for name in names if not name.exists())
    if str(output) == "-":
        rows, results = write_predictions(sys.stdout, chunks, preprocessing)
    else:
        _refuse_loss(output, data, run)
        make_folder(output.parent)
        with replacing(output) as raw, io.TextIOWrapper(raw, "utf-8", "replace", newline="") as stream:
            rows, results = write_predictions(stream, chunks, preprocessing)
    measure, sentence = (run.provenance.data.measure, f"Wrote {counted(rows, 'prediction')} to {short_path(output)}.")
    report = {"output": str(output), "rows": rows, "metric": measure.metric, "error": None}
    if results:
        error = measure.estimate(results)
        report["error"] = {name: measure.plain(value) for name, value in asdict(error).items()}
        sentence += (
            f"\nThe {measure.name} on the {counted(len(results.truth), 'row')} with a target is "
            f"{measure.text(error.value)} ({measure.text(error.low)} to {measure.text(error.high)})."
        )
    return report, sentence


def _refuse_loss(output: Path, data: Path, run: RunFolder) -> None:
    settings = run.config.data
    inputs = [path for path in (data, settings.path, settings.dev_path, settings.test_path) if path and path.exists()]
    of_a_run = (output.parent / PROVENANCE).exists() and (output.suffix != ".csv" or output.name == "history.csv")
    if output.exists() and (of_a_run or not output.is_file() or any(map(output.samefile, inputs))):
        raise InputError(
            f"Writing to {output} would replace data, a part of a run, or no plain file.\nName another file with -o."
        )
