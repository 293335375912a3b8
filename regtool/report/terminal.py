"""Reports for a terminal of 80 columns."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.text import Text

from regtool.diagnosis.checks import Check
from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.measures import rmse_text
from regtool.feedback import printable
from regtool.report import ladder, outline
from regtool.report.overview import Overview
from regtool.runs.run import REPORT_HTML, REPORT_MARKDOWN
from regtool.shell import short_path

_WIDTH = 80
_PLOT_WIDTH, _PLOT_HEIGHT = 60, 7
_BAR = 10
_REMEDIES_SHOWN = 4
_BLANK = Text()


def show_diagnosis(diagnosis: Diagnosis) -> None:
    lines = [_BLANK, *_wrapped(outline.subject(diagnosis))]
    for check in (check for check in diagnosis.checks if check.undermines):
        lines += [*_check(check), _BLANK]
    lines += [*_wrapped(diagnosis.headline, "bold"), _BLANK]
    if diagnosis.verdicts:
        lines += [*_ladder(diagnosis), _BLANK, *_gains(diagnosis), *_curves(diagnosis)]
    remarks = [line for note in (outline.other_models(diagnosis), *diagnosis.notes) for line in _wrapped(note)]
    remarks += [line for check in diagnosis.checks if not check.undermines for line in _check(check)]
    lines += (
        remarks
        + ([_BLANK] if remarks else [])
        + list(_sections(outline.error_sections(diagnosis)))
        + list(_remedies(diagnosis))
    )
    if run := diagnosis.evidence.run:
        pages = [run / name for name in (REPORT_HTML, REPORT_MARKDOWN) if (run / name).exists()]
        lines += [_BLANK, _plain(f"Report: {short_path(pages[0])}", "dim")] if pages else []
    _print(lines)


def show_overview(overview: Overview) -> None:
    lines = [_BLANK, *_wrapped(overview.headline, "bold"), _BLANK, *_table(overview), _BLANK]
    if (curve := overview.curve) and curve.parameter and len(curve.labels) > 2:
        train, dev = ([point.value if point else np.nan for point in points] for points in (curve.train, curve.dev))
        lines += _plot(train, dev, curve.metric, f"{curve.parameter} {curve.labels[0]}", curve.labels[-1])
    lines += [line for note in overview.notes for line in _wrapped(note)]
    lines += [_BLANK] if overview.commands else []
    for purpose, command in overview.commands.items():
        lines += [_plain(f"{purpose}:"), _plain(f"  {command}", "cyan")]
    _print(lines)


def show_error_findings(sections: Mapping[str, list[str]], table: Path, page: Path) -> None:
    places = _plain(f"Examples: {short_path(page)}"), _plain(f"To sort and tag: {short_path(table)}")
    _print([_BLANK, *_sections(sections), *places])


def _sections(sections: Mapping[str, list[str]]) -> Iterator[Text]:
    for heading, sentences in sections.items():
        yield Text(f"{heading}:", "bold")
        yield from (line for sentence in sentences for line in _wrapped(sentence, first="  ", rest="    "))
        yield _BLANK


def _print(lines: Sequence[Text]) -> None:
    Console(soft_wrap=True).print(Text("\n").join(lines))  # a command must stay on one line to be pasted


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _wrapped(text: str, style: str = "", first: str = "", rest: str = "  ") -> list[Text]:
    lines = textwrap.wrap(printable(text), _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return [Text(line, style) for line in lines]


def _check(check: Check) -> list[Text]:
    return _wrapped(f"! {check.code}: {check.message} {check.fix}", "yellow")


def _ladder(diagnosis: Diagnosis) -> Iterator[Text]:
    rungs = ladder.rungs(diagnosis)
    cells = [(rung.name, rung.error, rung.interval, rung.share, rung.gap, rung.size, rung.verdict) for rung in rungs]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    yield from _wrapped(ladder.unit(diagnosis), "dim", first="  ")
    for rung, row in zip(rungs, cells, strict=True):
        padded = [
            f"{cell:{align}{width}} " * bool(width) for cell, align, width in zip(row, "<><><><", widths, strict=True)
        ]
        start, gap = f"  {''.join(padded[:4])} ", "".join(padded[4:])
        if len(start + (rung.remark or gap).rstrip()) > _WIDTH:
            start, gap = f"{start.rstrip()}\n{'':4}", f"{rung.gap} {rung.size} {rung.verdict} "
        bar = "█" * round(rung.bar * min(_BAR, _WIDTH - len(start + gap)))
        line = Text(start).append(rung.remark or gap + bar, "bold red" if rung.high else "dim" if rung.remark else "")
        line.rstrip()
        yield line


def _gains(diagnosis: Diagnosis) -> list[Text]:
    gains = outline.gains(diagnosis)
    lines = [Text(f"  {gain.name:21} would win {gain.text}", "bold" if gain.stands_out else "") for gain in gains]
    return [*lines, _BLANK] if lines else []


def _curves(diagnosis: Diagnosis) -> list[Text]:
    history, measure = diagnosis.evidence.history, diagnosis.evidence.data.measure
    if (epochs := len(history.get("dev_error", ()))) < 3:
        return []
    shown = np.linspace(0, epochs - 1, min(epochs, _PLOT_WIDTH)).round().astype(int)
    train, dev = ([measure.plain(error) for error in history[name][shown]] for name in ("train_error", "dev_error"))
    return _plot(train, dev, measure.name, "epoch 1", f"{shown[-1] + 1:,}")


def _plot(train: Sequence[float], dev: Sequence[float], metric: str, first: str, last: str) -> list[Text]:
    values = np.array([train, dev], float)
    # The first few points would flatten all the rest.
    low, high = np.nanmin(values), np.nanmax(values[:, len(dev) // 20 :])
    heights = np.rint((values - low) / (high - low or 1) * (_PLOT_HEIGHT - 1))
    grid = [[" "] * _PLOT_WIDTH for _ in range(_PLOT_HEIGHT)]
    for mark, series in zip("·●", heights, strict=True):
        for column, height in zip(
            np.linspace(0, _PLOT_WIDTH - 1, len(series)).round().astype(int), series, strict=True
        ):
            if height < _PLOT_HEIGHT:
                grid[-1 - int(height)][column] = mark
    top, bottom = (rmse_text(value) if metric == "RMSE" else f"{value:.1%}" for value in (high, low))
    labels = [top, *[""] * (_PLOT_HEIGHT - 2), bottom]
    margin = max(9, len(top))
    lines = [Text(f"{label:>{margin}} │{''.join(row)}".rstrip()) for label, row in zip(labels, grid, strict=True)]
    key = f"{metric}: · train  ● dev".center(_PLOT_WIDTH - len(first) - len(last))
    return [*lines, _plain(f"{'':{margin + 2}}{first}{key}{last}"[:_WIDTH], "dim"), _BLANK]


def _remedies(diagnosis: Diagnosis) -> Iterator[Text]:
    if probed := outline.probed(diagnosis):
        yield Text("Remedies, as measured:", "bold")
        width = _WIDTH - 4 - max(len(own.text) for own in probed)
        for own in probed:
            name = textwrap.shorten(own.name, width, placeholder="…")
            yield _plain(f"  {name:{width}}  {own.text}".rstrip(), "bold" if own.stands_out else "")
        yield _BLANK
    if steps := outline.next_steps(diagnosis)[: _REMEDIES_SHOWN if diagnosis.evidence.run else None]:
        yield Text("Try next:", "bold")
    for number, remedy in enumerate(steps, 1):
        yield from _wrapped(outline.step_text(remedy), first=f"{number:>2}. ", rest="    ")
        if remedy.command:
            yield _plain(f"    {remedy.command}", "cyan")


def _table(overview: Overview) -> Iterator[Text]:
    table = [[printable(cell) for cell in row] for row in (overview.columns, *overview.rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    widths[0] = min(widths[0], max(12, _WIDTH - 2 * len(widths) - sum(widths[1:])))
    for number, (name, *cells) in enumerate(table, start=-1):
        style = "dim" if number < 0 else "bold" if number == overview.marked else ""
        first, *rest = textwrap.wrap(name, widths[0]) or [""]
        padded = (cell.ljust(width) for cell, width in zip([first, *cells], widths, strict=True))
        yield from (Text(f"  {line}".rstrip(), style) for line in ("  ".join(padded), *rest))
