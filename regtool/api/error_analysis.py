"""Error analysis of a run."""

import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.analysis.errors.analyse import analyse
from regtool.analysis.errors.tags import read_tags
from regtool.api.configs import Location
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.error_findings import ErrorFindings
from regtool.diagnosis.measures import Measure
from regtool.files import write_text
from regtool.report import errors_text, outline
from regtool.report.errors_page import errors_page
from regtool.report.errors_table import write_errors_table
from regtool.report.html import framed
from regtool.report.publish import publish_run
from regtool.runs.folders import locked
from regtool.runs.run import ERRORS_CSV, ERRORS_HTML, RunFolder
from regtool.shell import short_path


@dataclass(frozen=True, repr=False)
class Errors(ErrorFindings):
    """The findings, and the files. `errors["slices"]` looks into the same object as `to_json()`."""

    csv: Path = field(kw_only=True)
    page: Path = field(kw_only=True)
    _measure: Measure = field(kw_only=True)

    @property
    def sections(self) -> dict[str, list[str]]:
        """The findings in sentences, by heading."""
        return errors_text.sections(self, self._measure)

    def to_json(self) -> dict[str, Any]:
        found = {key: value for key, value in asdict(self).items() if key != "_measure"}
        return found | {"csv": short_path(self.csv), "page": short_path(self.page)}

    def __getitem__(self, key: str) -> Any:
        return self.to_json()[key]

    def __repr__(self) -> str:
        return "\n".join(sentence for sentences in self.sections.values() for sentence in sentences)

    def _repr_html_(self) -> str:
        return framed(self.page.read_text(encoding="utf-8"))


def errors(run: Location) -> Errors:
    """Writes errors.csv and errors.html into the run, and adds the findings to its reports. It needs the data."""
    folder = RunFolder.open(Path(run).absolute())
    table, page = folder.path / ERRORS_CSV, folder.path / ERRORS_HTML
    with locked(folder.path), tempfile.TemporaryDirectory() as scratch:
        analysis = analyse(folder, read_tags(table) if table.exists() else {}, Path(scratch))
        if table.exists():  # it may hold any work of the user's, and would come out the same
            feedback.say(f"{short_path(table)} is left as it is, and its tags are counted.")
        else:
            write_errors_table(table, analysis)
        folder.write_error_findings(analysis.findings)
        diagnosis = diagnose(folder.evidence())
        write_text(page, errors_page(analysis, f"Errors of {folder.path.resolve().name}", outline.subject(diagnosis)))
        publish_run(diagnosis, folder, html=True)
    return Errors(**vars(analysis.findings), csv=table, page=page, _measure=analysis.measure)
