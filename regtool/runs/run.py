"""One run's folder. outcome.json is written last: with it the run is finished, and is never written again."""

import platform
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from regtool.config import Config, dump_config, load_config
from regtool.diagnosis.evidence import DataFacts, Evidence, Probe, TrainingFacts
from regtool.diagnosis.measures import Results
from regtool.engine.arrays import Array
from regtool.engine.state import history_columns
from regtool.errors import InputError, listing
from regtool.files import Arrays, make_folder, read_npz, reading, write_npz, write_text
from regtool.runs.folders import new_folder
from regtool.runs.model import Model, read_model, write_model
from regtool.runs.records import damaged, read_record, write_record
from regtool.version import FORMAT, VERSION

CONFIG, PROVENANCE, SEARCH = "config.yaml", "run.json", "search.json"
REPORT_JSON, REPORT_MARKDOWN, REPORT_HTML, FIGURES = "report.json", "report.md", "report.html", "figures"
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True)
class _Format:
    format: int


@dataclass(frozen=True)
class Provenance:
    format: int
    created: str
    versions: dict[str, str]
    data_hash: str
    data: DataFacts


@dataclass(frozen=True)
class Selection:
    """Of a run that won a search."""

    trials: int
    optimism: float


@dataclass(frozen=True)
class Outcome:
    """What training gave. A diverged run has only its history."""

    facts: TrainingFacts
    history: Array
    model: Model | None = None
    results: dict[str, Results] = field(default_factory=dict)
    exhibits: Arrays = field(default_factory=dict)


def checkpoints_in(folder: Path) -> Path:
    return folder / _CHECKPOINTS


def discard_checkpoints(folder: Path) -> None:
    shutil.rmtree(checkpoints_in(folder), ignore_errors=True)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        if not (path / PROVENANCE).is_file():
            raise InputError(_why_no_run(path))
        if (found := read_record(_Format, path / PROVENANCE).format) > FORMAT:
            raise InputError(
                f"{path} has run format {found}, from a newer regtool; this one ({VERSION}) reads up to {FORMAT}.\n"
                "Upgrade regtool."
            )
        return cls(path)

    @classmethod
    def create(cls, parent: Path, config: Config, data_hash: str, data: DataFacts) -> "RunFolder":
        run = cls(new_folder(parent, config.name or "", lambda draft: cls(draft).begin(config, data_hash, data)))
        run.config = config
        return run

    def begin(self, config: Config, data_hash: str, data: DataFacts) -> None:
        make_folder(self.path)
        self.config = config
        versions = {"regtool": VERSION, "python": platform.python_version(), "numpy": np.__version__}
        write_text(self.path / CONFIG, dump_config(config))
        write_record(
            self.path / PROVENANCE, Provenance(FORMAT, datetime.now(UTC).isoformat(), versions, data_hash, data)
        )

    def finish(self, outcome: Outcome) -> None:
        columns = ["epoch", *history_columns(len(self.config.network.hidden) + 1)]
        lines = (",".join([str(epoch), *map(repr, row)]) for epoch, row in enumerate(outcome.history.tolist(), 1))
        write_text(self.path / "history.csv", "\n".join([",".join(columns), *lines, ""]))
        if outcome.model:
            write_model(self.path / "model.npz", outcome.model)
            write_npz(self.path / "exhibits.npz", outcome.exhibits)
            _write_results(self.path / "results.npz", outcome.results)
        write_record(self.path / "outcome.json", outcome.facts)

    def crown(self, selection: Selection, test: Results | None) -> None:
        """Adds what only the winner of a search gets."""
        if test:
            _write_results(self.path / "test.npz", {"test": test})
        write_record(self.path / "selection.json", selection)
        self.__dict__.pop("results", None)

    def write_probe(self, probe: Probe) -> None:
        write_record(self.path / "probe.json", probe)

    @property
    def begun(self) -> bool:
        return (self.path / PROVENANCE).exists()

    @property
    def finished(self) -> bool:
        return (self.path / "outcome.json").exists()

    @cached_property
    def config(self) -> Config:
        return load_config(self.path / CONFIG)

    @cached_property
    def provenance(self) -> Provenance:
        return read_record(Provenance, self.path / PROVENANCE)

    @property
    def training(self) -> TrainingFacts:
        return read_record(TrainingFacts, self.path / "outcome.json") if self.finished else TrainingFacts("interrupted")

    @property
    def selection(self) -> Selection | None:
        path = self.path / "selection.json"
        return read_record(Selection, path) if path.exists() else None

    @cached_property
    def model(self) -> Model:
        if (status := self.training.status) != "completed":
            raise InputError(f"{self.path} has no model: its status is {status}.\nregtool diagnose says what to do.")
        return read_model(self.path / "model.npz")

    @cached_property
    def results(self) -> dict[str, Results]:
        if self.training.status != "completed":
            return {}
        classes, test = len(self.provenance.data.classes), self.path / "test.npz"
        results = _read_results(self.path / "results.npz", classes) | (
            _read_results(test, classes) if test.exists() else {}
        )
        if lacking := set(self.provenance.data.rows) - {"test"} - set(results) or {"train", "dev"} - set(results):
            raise damaged(self.path / "results.npz", f"it lacks {listing(lacking)}")
        return results

    @property
    def exhibits(self) -> Arrays:
        return read_npz(self.path / "exhibits.npz") if self.results else {}

    @cached_property
    def history(self) -> dict[str, Array]:
        """By column. In regression the errors are mean squares, as shares of the target's variance."""
        if not self.finished:
            return {}
        path, names = self.path / "history.csv", history_columns(len(self.config.network.hidden) + 1)
        with reading(path, "a run's history", ValueError):
            rows = [line.split(",")[1:] for line in path.read_text(encoding="utf-8").splitlines()[1:]]
            table = np.array(rows, float).reshape(self.training.epochs, len(names))
        return dict(zip(names, table.T, strict=True))

    def evidence(self) -> Evidence:
        data, selection, probe = self.provenance.data, self.selection, self.path / "probe.json"
        return Evidence(
            data=data,
            errors={split: data.measure.estimate(results) for split, results in self.results.items()},
            training=self.training,
            history=self.history,
            config=self.config,
            run=self.path,
            search_optimism=selection.optimism if selection else 0.0,
            probe=read_record(Probe, probe) if probe.exists() else None,
        )


def runs_in(parent: Path, winners: bool = False) -> list[RunFolder]:
    """Oldest first. With `winners`, the winner of each search too."""
    marks = [*parent.glob(f"[!.]*/{PROVENANCE}"), *(parent.glob("*/*/selection.json") if winners else ())]
    return [RunFolder.open(mark.parent) for mark in sorted(marks, key=lambda mark: (mark.stat().st_mtime, mark))]


def _why_no_run(path: Path) -> str:
    if (path / SEARCH).is_file():
        trials = [mark.parent for mark in (*path.glob("*/selection.json"), *path.glob(f"*/{PROVENANCE}"))]
        fix = f"Name one of the runs in it, such as {trials[0]}." if trials else "Repeat its command to continue it."
        return f"{path} holds a search, not a single run.\n{fix}"
    cause = f"is no run folder: it has no {PROVENANCE}" if path.exists() else "does not exist"
    near = [mark.parent for parent in (path, path.parent) for mark in parent.glob(f"[!.]*/{PROVENANCE}")]
    return f"{path} {cause}.\n" + (
        f"Runs nearby: {listing(sorted(near), 5)}." if near else "Make one with regtool train CONFIG."
    )


def _write_results(path: Path, results: dict[str, Results]) -> None:
    fields = ((f"{split}/{name}", array) for split, own in results.items() for name, array in vars(own).items())
    write_npz(path, {key: array for key, array in fields if array is not None})


def _read_results(path: Path, classes: int) -> dict[str, Results]:
    fields: dict[str, dict[str, Any]] = {}
    for key, array in read_npz(path).items():
        split, _, name = key.partition("/")
        fields.setdefault(split, {})[name] = array
    try:
        for own in fields.values():
            labels = [own["truth"], own["predicted"]] if classes else []
            if any(
                array.shape != own["rows"].shape[:1] or array.dtype.kind not in "if" or not array.size
                for array in own.values()
            ):
                raise ValueError("its arrays are not all numbers of one length")
            if any(array.dtype.kind != "i" or array.min() < 0 or array.max() >= classes for array in labels):
                raise ValueError("it has classes that the run has not")
        return {split: Results(**own) for split, own in fields.items()}
    except (KeyError, TypeError, ValueError) as fault:
        raise damaged(path, fault) from None
