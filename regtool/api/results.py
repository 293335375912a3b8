"""What the API returns: a run that can predict, and its diagnosis. Both display as a page in a notebook."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from regtool.api.configs import Location
from regtool.config import Config
from regtool.diagnosis.diagnose import Diagnosis, diagnose
from regtool.engine.arrays import Array
from regtool.errors import InputError
from regtool.report.markdown import diagnosis_text
from regtool.report.publish import page_of
from regtool.runs.run import RunFolder

if TYPE_CHECKING:
    from regtool.experiments.prediction import Predictions


@dataclass(frozen=True, repr=False)
class Report(Diagnosis):
    """A diagnosis. `report["errors"]` looks into the same object as `to_json()`."""

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]

    def __repr__(self) -> str:
        return diagnosis_text(self, "Diagnosis")

    def _repr_html_(self) -> str:
        from regtool.report.html import framed

        return framed(page_of(self))


class Run:
    """A run folder. It can stand wherever its path can."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def config(self) -> Config:
        return self._folder.config

    @property
    def history(self) -> dict[str, Array]:
        return self._folder.history

    @property
    def classes(self) -> tuple[str, ...]:
        return self._folder.provenance.data.classes

    @cached_property
    def report(self) -> Report:
        return Report(**vars(diagnose(self._folder.evidence())))

    def predict(self, X: Any) -> Array:
        """A label or value for each row of an array, a DataFrame, a dict of columns, or a file or folder."""
        predicted = np.concatenate([chunk.predicted for chunk in self._chunks(X)])
        return _typed(self.classes)[predicted] if self.classes else predicted

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes), in the order of `classes`."""
        if not self.classes:
            raise InputError("A regression model gives no probabilities.\nUse predict.")
        return np.concatenate([np.asarray(chunk.probabilities) for chunk in self._chunks(X)])

    def _chunks(self, X: Any) -> list["Predictions"]:
        from regtool.experiments.prediction import predict

        return list(predict(self._folder, Path(X) if isinstance(X, str | os.PathLike) else X))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}): {self.report.headline}"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def load_run(path: Location) -> Run:
    return Run(RunFolder.open(Path(path).absolute()))


def _typed(classes: tuple[str, ...]) -> Array:
    """Labels that are all whole numbers come back as numbers, so that they compare equal to the caller's y."""
    whole = all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes)
    return np.array([int(label) for label in classes] if whole else classes)
