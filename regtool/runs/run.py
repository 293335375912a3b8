"""One run's folder. outcome.json is written last: with it the run is finished, and is never written again."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from regtool.array_types import Array
from regtool.config import Config, dump_config, load_config
from regtool.diagnosis.error_findings import ErrorFindings
from regtool.diagnosis.evidence import DataFacts, Evidence, Probe, TrainingFacts
from regtool.diagnosis.measures import Results
from regtool.diagnosis.rivals import CONSTANT, Comparison
from regtool.engine.state import SCORES, history_columns
from regtool.exceptions import InputError, listing
from regtool.files import make_folder, read_npz, reading, write_npz, write_text
from regtool.model.calibration import Calibration
from regtool.model.fit import Fit
from regtool.model.illustrations import Illustrations
from regtool.model.model import Model
from regtool.runs import format_1
from regtool.runs.folders import new_folder
from regtool.runs.model_file import read_model, write_model
from regtool.runs.records import damaged, read_record, write_record
from regtool.runs.results_file import read_results, write_results
from regtool.shell import command
from regtool.version import FORMAT, VERSION

CONFIG, PROVENANCE, SEARCH, SELECTION = "config.yaml", "run.json", "search.json", "selection.json"
REPORT_JSON, REPORT_MARKDOWN, REPORT_HTML, FIGURES = "report.json", "report.md", "report.html", "figures"
ERRORS_CSV, ERRORS_HTML = "errors.csv", "errors.html"
_COMPARISON, _FINDINGS = "rivals.json", "errors.json"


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
    calibration: Calibration | None = None  # of the source run, since a refit has no rows to fit one on


@dataclass(frozen=True)
class Selection:
    """Of a run that won a search."""

    trials: int
    optimism: float


class RunFolder:
    """Each part is read when first asked for. What this object has just written, it keeps."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        if not (path / PROVENANCE).is_file():
            raise InputError(_why_no_run(path))
        if (found := read_record(_Format, path / PROVENANCE).format) > FORMAT:
            raise InputError(
                f"{path} has run format {found}, from a newer regtool; this one ({VERSION}) reads up to {FORMAT}.\n"
                "Upgrade regtool."
            )
        return cls(path)

    @classmethod
    def create(
        cls, parent: Path, config: Config, data_hash: str, data: DataFacts, calibration: Calibration | None = None
    ) -> RunFolder:
        run = cls(parent)

        def fill(draft: Path) -> None:
            run.path = draft
            run.begin(config, data_hash, data, calibration)

        run.path = new_folder(parent, config.name or "", fill)
        return run

    def begin(self, config: Config, data_hash: str, data: DataFacts, calibration: Calibration | None = None) -> None:
        make_folder(self.path)
        versions = {"regtool": VERSION, "python": platform.python_version(), "numpy": np.__version__}
        now = datetime.now(UTC).isoformat()
        self._write_start(config, Provenance(FORMAT, now, versions, data_hash, data, calibration))

    def upgrade(self, data: Callable[[], DataFacts]) -> None:
        """Before an unfinished run goes on, since it will be finished in today's format."""
        if self.provenance.format == 1:
            format_1.rename_checkpoint(self.path, load_config(self.path / CONFIG), self.config)
            self._write_start(self.config, replace(self.provenance, format=FORMAT, data=data()))

    def finish(self, fit: Fit) -> None:
        rows = np.column_stack(list(fit.history.values())).tolist()
        lines = (",".join([str(epoch), *map(repr, row)]) for epoch, row in enumerate(rows, start=1))
        write_text(self.path / "history.csv", "\n".join([",".join(["epoch", *fit.history]), *lines, ""]))
        if fit.model:
            write_model(self.path / "model.npz", fit.model)
            shown = {name: array for name, array in vars(fit.illustrations).items() if array is not None}
            write_npz(self.path / "exhibits.npz", shown)
            write_results(self.path / "results.npz", fit.results)
        write_record(self.path / "outcome.json", fit.training)
        self._training, self.history, self.results = fit.training, dict(fit.history), dict(fit.results)
        self.illustrations = fit.illustrations

    def mark_winner(self, selection: Selection, test: Results | None) -> None:
        """Adds what only the winner of a search gets."""
        if test:
            write_results(self.path / "test.npz", {"test": test})
            self.results["test"] = test
        write_record(self.path / SELECTION, selection)

    def write_comparison(self, comparison: Comparison) -> None:
        write_record(self.path / _COMPARISON, comparison)

    def write_error_findings(self, findings: ErrorFindings) -> None:
        write_record(self.path / _FINDINGS, findings)

    def write_probe(self, probe: Probe) -> None:
        write_record(self.path / "probe.json", probe)

    def require_same_data(self, data_hash: str) -> None:
        if data_hash != self.provenance.data_hash:
            version = self.provenance.versions.get("regtool")
            reread = "" if version == VERSION else f", or is read another way than by regtool {version}"
            raise InputError(
                f"The data has changed since {self.path} was started{reread}: "
                f"{self.config.data.path or 'the generated set'}.\n"
                f"Put the old data back, or start anew with: {command('train', self.path / CONFIG)}"
            )

    def require_held_out_rows(self) -> None:
        if source := self.provenance.data.refit_of:
            raise InputError(
                f"{self.path} learnt from every row, so none is left to judge it by.\n"
                f"Use the run that it was refitted from, {source.name}."
            )

    @property
    def finished(self) -> bool:
        return (self.path / "outcome.json").exists()

    @cached_property
    def config(self) -> Config:
        saved = load_config(self.path / CONFIG)
        return format_1.config(saved, self.provenance.data) if self.provenance.format == 1 else saved

    @cached_property
    def provenance(self) -> Provenance:
        saved = read_record(Provenance, self.path / PROVENANCE)
        return replace(saved, data=format_1.data_facts(saved.data)) if saved.format == 1 else saved

    @property
    def training(self) -> TrainingFacts:
        return self._training if self.finished else TrainingFacts("interrupted")

    @property
    def selection(self) -> Selection | None:
        return read_record(Selection, self.path / SELECTION) if (self.path / SELECTION).exists() else None

    @cached_property
    def model(self) -> Model:
        if (status := self.training.status) != "completed":
            raise InputError(f"{self.path} has no model: its status is {status}.\nregtool diagnose says what to do.")
        return read_model(self.path / "model.npz", self.provenance.format)

    @cached_property
    def results(self) -> dict[str, Results]:
        if self.training.status != "completed":
            return {}
        classes, test = len(self.provenance.data.classes), self.path / "test.npz"
        results = read_results(self.path / "results.npz", classes) | (
            read_results(test, classes) if test.exists() else {}
        )
        needed = {"train"} if self.provenance.data.refit_of else {"train", "dev", *self.provenance.data.rows} - {"test"}
        if lacking := needed - set(results):
            raise damaged(self.path / "results.npz", f"it lacks {listing(lacking)}")
        return results

    @cached_property
    def illustrations(self) -> Illustrations:
        path = self.path / "exhibits.npz"
        try:
            return Illustrations(**read_npz(path)).allowed_by(self.config) if self.results else Illustrations()
        except TypeError as fault:
            raise damaged(path, fault) from None

    @cached_property
    def history(self) -> Mapping[str, Array]:
        """By column. In regression the errors are mean squares, as shares of the target's variance."""
        if not self.finished:
            return {}
        with reading(path := self.path / "history.csv", "a run's history", ValueError):
            header, *rows = (line.split(",")[1:] for line in path.read_text(encoding="utf-8").splitlines())
            if header != history_columns(max(1, (len(header) - len(SCORES)) // 2)):
                raise ValueError("it has other columns")
            return dict(zip(header, np.array(rows, float).reshape(self.training.epochs, len(header)).T, strict=True))

    def evidence(self) -> Evidence:
        selection, probe, comparison = self.selection, self.path / "probe.json", self.path / _COMPARISON
        return replace(
            Evidence.of_training(self.provenance.data, self.results, self.training, self.history, self.config),
            run=self.path,
            search_optimism=selection.optimism if selection else 0.0,
            probe=read_record(Probe, probe) if probe.exists() else None,
            comparison=self._read_comparison(comparison) if comparison.exists() else None,
            error_findings=read_record(ErrorFindings, found) if (found := self.path / _FINDINGS).exists() else None,
        )

    @staticmethod
    def _read_comparison(path: Path) -> Comparison:
        comparison = read_record(Comparison, path)
        if CONSTANT not in comparison.rivals or (comparison.curve and min(comparison.curve.rows, default=0) < 1):
            raise damaged(path, "it lacks the constant guess, or the curve's rows")
        return comparison

    @cached_property
    def _training(self) -> TrainingFacts:
        return read_record(TrainingFacts, self.path / "outcome.json")

    def _write_start(self, config: Config, provenance: Provenance) -> None:
        self.config, self.provenance = config, provenance
        write_text(self.path / CONFIG, dump_config(config))
        write_record(self.path / PROVENANCE, provenance)


def runs_in(parent: Path, winners: bool = False) -> list[Path]:
    """Oldest first. With `winners`, the winner of each search too."""
    marks = [*parent.glob(f"[!.]*/{PROVENANCE}"), *(parent.glob(f"*/*/{SELECTION}") if winners else ())]
    return [mark.parent for mark in sorted(marks, key=lambda mark: (mark.stat().st_mtime, mark))]


def _why_no_run(path: Path) -> str:
    if (path / SEARCH).is_file():
        trials = [mark.parent for mark in (*path.glob(f"*/{SELECTION}"), *path.glob(f"*/{PROVENANCE}"))]
        fix = f"Name one of the runs in it, such as {trials[0]}." if trials else "Repeat its command to continue it."
        return f"{path} holds a search, not a single run.\n{fix}"
    cause = f"is no run folder: it has no {PROVENANCE}" if path.exists() else "does not exist"
    near = [mark.parent for parent in (path, path.parent) for mark in parent.glob(f"[!.]*/{PROVENANCE}")]
    fix = f"Runs nearby: {listing(sorted(near), 5)}." if near else "Make one with regtool train CONFIG."
    return f"{path} {cause}.\n{fix}"
