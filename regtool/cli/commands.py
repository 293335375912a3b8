"""The commands: each hands its arguments to the API and prints what comes back."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import regtool
from regtool import feedback, forks
from regtool.cli.exits import Exit, handled
from regtool.cli.options import ClusterAddress, ConfigOrRun, ErrorRate, Jobs, Json, NoHtml, Out, RowCount, Seeds, Set
from regtool.defaults import BUDGET_SECONDS, RUNS
from regtool.exceptions import InputError, suggestion
from regtool.shell import STDOUT, command

if TYPE_CHECKING:
    from regtool import Report, Summary


app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # rich would double the time that --help takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"regtool {regtool.__version__}")
        sys.exit()


@app.callback()
def about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Why is my network not better, and what should I change?

    Start with `regtool init DATA --target COLUMN`, or with `regtool init --example high-variance`.
    """


@app.command()
@handled()
def init(
    data: Annotated[Path | None, Argument(help="A table, an array file, or a folder of images.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="A name, or a number from 1.")] = None,
    plain: Annotated[bool, Option("--plain", help="No regularizer, to see overfitting first.")] = False,
    example: Annotated[str | None, Option(metavar="NAME", help="Write out an example instead.")] = None,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="Never overwritten; - is stdout.")] = Path(
        "config.yaml"
    ),
    assignments: Set = None,
) -> None:
    """Write a config for your data."""
    from regtool.api import files

    files.init(data, target, plain, example, _changes(assignments), output)
    if output != STDOUT:
        print(feedback.printable(f"Wrote {output}. Next:\n  {command('train', output)}"))


@app.command()
@handled()
def train(
    config: ConfigOrRun = None,
    resume: Annotated[Path | None, Option(metavar="RUN", help="Continue an interrupted run.")] = None,
    assignments: Set = None,
    out: Out = RUNS,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Train a config, and diagnose the run."""
    if resume and (config or assignments):
        raise InputError("--resume continues a run as it was started.\nLeave out the config and --set.")
    with _figures_aside(not no_html):
        if resume:
            run = regtool.resume(resume, html=not no_html)
        else:
            run = regtool.train(config, set=_changes(assignments), out=out, html=not no_html)
    _show_report(run.report, json)


@app.command()
@handled()
def diagnose(
    source: Annotated[
        Path | None, Argument(metavar="[RUN|PREDICTIONS]", help="A run, or a CSV of split, target, prediction.")
    ] = None,
    human_error: Annotated[str | None, Option(metavar="E", help="The best possible: 0.02, 2%, or an RMSE.")] = None,
    tolerance: Annotated[str | None, Option(metavar="E", help="A gap above it is high. By default 2%.")] = None,
    probe: Annotated[bool, Option("--probe", help="Train the remedies, and measure them.")] = False,
    fail_on: Annotated[
        str | None, Option(metavar="LIST", help="Exit 3 if firmly high: bias,variance,mismatch.")
    ] = None,
    train_error: ErrorRate = None,
    train_dev_error: ErrorRate = None,
    dev_error: ErrorRate = None,
    test_error: ErrorRate = None,
    train_rows: RowCount = None,
    dev_rows: RowCount = None,
    assignments: Set = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For a probe's trials, or another model's reports.")] = None,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Judge a run, or any model's errors."""
    from regtool.diagnosis.diagnose import COMPONENTS

    watched = [name.strip() for name in (fail_on or "").split(",") if name.strip()]
    if fail_on is not None and not watched:
        raise InputError(f"--fail-on names nothing.\nChoose from: {', '.join(COMPONENTS)}.")
    if unknown := next((name for name in watched if name not in COMPONENTS), None):
        raise InputError(f"--fail-on does not know {unknown!r}.\n{suggestion(unknown, COMPONENTS)}")
    html = not no_html and (not json or out is not None)  # a program that asks should not wait for figures
    with _figures_aside(html and source is not None):
        report = regtool.diagnose(
            source,
            human_error=human_error,
            tolerance=tolerance,
            probe=probe,
            train_error=train_error,
            train_dev_error=train_dev_error,
            dev_error=dev_error,
            test_error=test_error,
            train_rows=train_rows,
            dev_rows=dev_rows,
            set=_changes(assignments),
            out=out,
            jobs=jobs,
            cluster=cluster,
            html=html,
        )
    _show_report(report, json)
    if any(map(report.firmly_high, watched)):
        sys.exit(Exit.VERDICT_TRIPPED)


@app.command()
@handled()
def errors(
    run: Annotated[Path, Argument(help="A finished run, whose data is still there.")], json: Json = False
) -> None:
    """Find where a run fails, which labels are wrong, and what drifted."""
    with _figures_aside(True):
        found = regtool.errors(run)
    if json:
        _show_json(found.to_json())
    else:
        from regtool.report.terminal import show_error_findings

        show_error_findings(found.sections, found.csv, found.page)


@app.command()
@handled()
def sweep(
    parameter: Annotated[
        str, Argument(help="A dotted key or its last part, such as lambda; or two, as in lambda,keep_prob.")
    ],
    config: ConfigOrRun = None,
    values: Annotated[
        list[str] | None, Option(metavar="A,B,C", help="Once for each setting. By default, its usual ones.")
    ] = None,
    seeds: Seeds = 1,
    assignments: Set = None,
    out: Out = RUNS,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Try many values of one setting, or a grid of two."""
    if values and len(values) > 1 and "," not in parameter:
        raise InputError("--values is given several times, for one setting.\nGive one list, as in --values 0,1,10.")
    given = values[0] if values and len(values) == 1 else values or None
    found = regtool.sweep(
        parameter, config, values=given, seeds=seeds, **_search_options(assignments, out, jobs, cluster, no_html)
    )
    _show_summary(found, json)


@app.command()
@handled()
def tune(
    config: ConfigOrRun = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="The time that it may take.")] = BUDGET_SECONDS,
    assignments: Set = None,
    out: Out = RUNS,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Diagnose, probe and adopt, until nothing helps."""
    _show_summary(
        regtool.tune(config, budget=budget, **_search_options(assignments, out, jobs, cluster, no_html)), json
    )


@app.command()
@handled()
def ablate(
    config: ConfigOrRun = None,
    seeds: Seeds = 1,
    assignments: Set = None,
    out: Out = RUNS,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Train with each regularizer alone, none, and all."""
    _show_summary(
        regtool.ablate(config, seeds=seeds, **_search_options(assignments, out, jobs, cluster, no_html)), json
    )


@app.command()
@handled()
def compare(
    runs: Annotated[list[Path] | None, Argument(metavar="[RUN]...", help="By default, every run in runs/.")] = None,
    human_error: Annotated[str | None, Option(metavar="E", help="Judge all the runs against this one.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page and a CSV here.")] = None,
    json: Json = False,
) -> None:
    """List runs with what differs between them."""
    _show_summary(regtool.compare(*runs or (), human_error=human_error, out=out), json)


@app.command()
@handled()
def check(config: ConfigOrRun = None, assignments: Set = None, json: Json = False) -> None:
    """Check gradients, cost and signal before a long run."""
    _show_summary(regtool.check(config, set=_changes(assignments)), json)


@app.command()
@handled()
def predict(
    run: Annotated[Path, Argument(help="A finished run.")],
    data: Annotated[Path, Argument(help="Anything that train reads.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="By default a new predictions.csv; - is stdout.")
    ] = None,
    assignments: Set = None,
    json: Json = False,
) -> None:
    """Apply a run's model to new data."""
    from regtool.api import files

    to_stdout = output == STDOUT
    if json and to_stdout:
        raise InputError("--json and -o - would both write to stdout.\nName a file with -o.")
    report, sentence = files.predict_to_file(run, data, output, _changes(assignments))
    if json:
        _show_json(report)
    else:
        print(feedback.printable(sentence), file=sys.stderr if to_stdout else sys.stdout)


@app.command()
@handled()
def refit(
    run: Annotated[Path, Argument(help="A finished run, whose data is still there.")],
    out: Out = RUNS,
    no_html: NoHtml = False,
    json: Json = False,
) -> None:
    """Train a run's config on every row, for delivery."""
    _show_report(regtool.refit(run, out=out, html=not no_html).report, json)


@app.command()
@handled()
def export(
    run: Annotated[Path, Argument(help="A finished run.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="By default a new model.onnx.")
    ] = None,
    json: Json = False,
) -> None:
    """Write a run's model as one ONNX file, to use without regtool."""
    found = regtool.export(run, output)
    if json:
        _show_json(found.to_json())
    else:
        print(feedback.printable(f"# Wrote {found.output}. To run it: pip install {found.packages}\n{found.usage}"))


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from regtool.config.json_schema import json_schema

    _show_json(json_schema())


def _figures_aside(wanted: bool) -> AbstractContextManager[None]:
    """A second core is idle while the command imports and reads, so it gets ready to draw."""

    def warm_up() -> None:
        from regtool.report import figures

        figures.warm_up()

    return forks.helper(warm_up) if wanted else nullcontext()


def _changes(assignments: list[str] | None) -> dict[str, Any]:
    from regtool.config import parse_assignments

    return parse_assignments(assignments or ())


def _search_options(
    assignments: list[str] | None, out: Path, jobs: int | None, cluster: str | None, no_html: bool
) -> dict[str, Any]:
    return {"set": _changes(assignments), "out": out, "jobs": jobs, "cluster": cluster, "html": not no_html}


def _show_json(record: object) -> None:
    from regtool.runs.records import to_json

    sys.stdout.write(to_json(record))


def _show_report(report: Report, json: bool) -> None:
    if json:
        _show_json(report.to_json())
    else:
        from regtool.report.terminal import show_diagnosis

        show_diagnosis(report)
    if report.status != "completed":
        feedback.say(" ".join([report.headline, *(check.fix for check in report.checks if check.code == "diverged")]))
        sys.exit(Exit.TRAINING_FAILED)


def _show_summary(summary: Summary, json: bool) -> None:
    if json:
        _show_json(summary.to_json())
    else:
        from regtool.report.terminal import show_overview

        show_overview(summary)
    if summary.failed:
        sys.exit(Exit.TRAINING_FAILED)
