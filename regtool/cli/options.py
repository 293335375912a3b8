"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ConfigOrRun = Annotated[
    Path | None,
    Argument(metavar="[CONFIG|RUN]", help="By default config.yaml, or else the newest run.", show_default=False),
]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
Out = Annotated[Path, Option(metavar="DIR", help="The parent folder of the runs.")]
NoHtml = Annotated[bool, Option("--no-html", help="Write no report.html.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. By default one a core.")]
ClusterAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")]
Seeds = Annotated[int, Option(min=1, metavar="N", help="Repeat each trial with this many seeds.")]
ErrorRate = Annotated[str | None, Option(metavar="E", help="Of any model: 0.02 or 2%.")]
RowCount = Annotated[int | None, Option(min=1, metavar="N", help="For intervals on bare rates.")]
