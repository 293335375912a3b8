"""errors.html. Unlike the report, it shows raw rows and pictures."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from regtool.analysis.errors.analyse import ErrorAnalysis
from regtool.array_types import Array
from regtool.data.columns import TextColumn, spell_value
from regtool.data.prepare.dataset import Split
from regtool.data.prepare.encoding import EncodedPixels, dense
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import gain_text
from regtool.exceptions import counted
from regtool.model.illustrations import thumbnails
from regtool.report import errors_text
from regtool.report.examples import data_uri, picture_uri
from regtool.report.html import rendered
from regtool.report.outline import Gain
from regtool.report.over_time import draw_error_over_time

_GALLERY, _SUSPECTS, _CONFUSIONS, _OF_A_CONFUSION = 100, 24, 5, 8
_COLUMNS, _IMPORTANCE_SHOWN, _CELL = 6, 15, 40
_CLASSES_COMPARED, _OF_A_CLASS, _FOR_A_MEAN = 10, 4, 200


@dataclass(frozen=True)
class Example:
    place: str
    name: str
    actual: str
    predicted: str
    remark: str
    cells: list[str]
    picture: str | None


def errors_page(analysis: ErrorAnalysis, title: str, subject: str) -> str:
    findings, examples = analysis.findings, _Examples(analysis)
    dev = analysis.judged["dev"].results
    misses = np.abs(dev.predicted - dev.truth)
    wrong = np.flatnonzero(misses) if analysis.dataset.classes else np.argsort(-misses)[:_GALLERY]
    # Drawn at random, so that counting causes in them says something about all errors.
    gallery = np.sort(np.random.default_rng(0).permutation(wrong)[:_GALLERY]) if analysis.dataset.classes else wrong
    ranked = [(own.column, Estimate(*astuple(own)[1:])) for own in findings.importance[:_IMPORTANCE_SHOWN]]
    over_time = draw_error_over_time(analysis)
    return rendered(
        "errors.html",
        title=title,
        subject=subject,
        sections=errors_text.sections(findings, analysis.measure),
        regression=analysis.measure.regression,
        dev_rows=len(dev.truth),
        wrong=len(wrong),
        columns=examples.columns,
        confusions=[(heading, examples.of("dev", rows)) for heading, rows in _confusions(analysis)],
        suspects=examples.suspects(),
        gallery=examples.of("dev", gallery),
        importance=[Gain(name, rise, rise.low > 0, gain_text(rise)) for name, rise in ranked],
        compared=list(_side_by_side(analysis)),
        over_time=over_time and data_uri(over_time.encode(), "svg+xml"),
    )


def _confusions(analysis: ErrorAnalysis) -> Iterator[tuple[str, Array]]:
    """The commonest on dev, each with its surest examples."""
    dev, classes = analysis.judged["dev"].results, analysis.dataset.classes
    if not classes:
        misses = dev.predicted - dev.truth
        for side, own in (("too high", misses), ("too low", -misses)):
            rows = np.argsort(-own)[: min(_OF_A_CONFUSION, int((own > 0).sum()))]
            yield from [(f"Predicted far {side}", rows)] * bool(len(rows))
        return
    pairs = np.where(dev.truth == dev.predicted, -1, dev.truth * len(classes) + dev.predicted)
    found, counts = np.unique(pairs[pairs >= 0], return_counts=True)
    for at in np.argsort(-counts, kind="stable")[:_CONFUSIONS]:
        rows, (actual, taken) = np.flatnonzero(pairs == found[at]), divmod(int(found[at]), len(classes))
        size = f"{counted(len(rows), 'row')}, {len(rows) / counts.sum():.0%} of the errors"
        surest = np.argsort(-dev.outputs[rows, taken])[:_OF_A_CONFUSION]
        yield f"{classes[actual]}, taken for {classes[taken]}: {size}", rows[surest]


class _Examples:
    def __init__(self, analysis: ErrorAnalysis) -> None:
        self._analysis, self._classes = analysis, analysis.dataset.classes
        findings, self._kinds = analysis.findings, analysis.dataset.preprocessing.schema.columns
        named = [
            *(name for own in findings.slices[:2] for name in own.columns),
            *(own.column for own in findings.importance),
        ]
        self.columns = [] if analysis.dataset.preprocessing.pixels else list(dict.fromkeys(named))[:_COLUMNS]

    def suspects(self) -> list[Example]:
        """Of all splits together; with the label that the models would give."""
        found = [
            (-suspicion[at], split, at)
            for split, suspicion in self._analysis.suspicion.items()
            for at in np.argsort(-suspicion)[:_SUSPECTS].tolist()
            if suspicion[at] > (0.5 if self._classes else 3)
        ]
        guesses = self._analysis.guesses
        return [self._example(split, at, guesses[split][at]) for _, split, at in sorted(found)[:_SUSPECTS]]

    def of(self, split: str, rows: Array) -> list[Example]:
        results = self._analysis.judged[split].results
        return [
            self._example(split, at, results.outputs[at], int(results.predicted[at]) if self._classes else None)
            for at in rows.tolist()
        ]

    def _example(self, split: str, at: int, output: Array, decision: int | None = None) -> Example:
        judged, names = self._analysis.judged[split], self._analysis.names.get(split)
        row, truth = judged.split.subset(np.array([at])), judged.split.truth[at]
        actual, predicted, remark = spell_value(truth, "number", 6), "", ""
        if self._classes:
            number = int(output.argmax()) if decision is None else decision
            actual, predicted, remark = self._classes[truth], self._classes[number], f"{output[number]:.0%}"
        else:
            predicted = spell_value(float(output), "number")
        return Example(
            f"{split.replace('_', '-')} row {judged.results.rows[at] + 1:,}",
            names[at] if names else "",
            actual,
            predicted,
            remark,
            [self._cell(row, name) for name in self.columns],
            _pictures(row)[0] if isinstance(row.inputs, EncodedPixels) else None,
        )

    def _cell(self, row: Split, name: str) -> str:
        column = row.column(name)
        if isinstance(column, TextColumn):
            return column.levels[code][:_CELL] if (code := int(column.codes[0])) >= 0 else ""
        return spell_value(float(column[0]), self._kinds[name].kind, 6)


def _pictures(split: Split, with_mean: bool = False) -> list[str]:
    assert isinstance(split.inputs, EncodedPixels)
    X = dense(split.inputs, np.arange(len(split)))
    X = np.vstack([X.mean(axis=0), X[:_OF_A_CLASS]]) if with_mean else X
    return list(map(picture_uri, thumbnails(split.inputs.as_pictures(X))))


def _side_by_side(analysis: ErrorAnalysis) -> Iterator[tuple[str, list[list[str]]]]:
    """For each class: its mean picture and a few others, in train and in dev."""
    dataset = analysis.dataset
    if not (dataset.preprocessing.pixels and (dataset.dev_may_differ or analysis.findings.drift)):
        return
    splits = dataset.splits["train"], dataset.splits["dev"]
    for number, label in enumerate(dataset.classes[:_CLASSES_COMPARED] or [""]):
        parts = [own.subset(np.flatnonzero(own.truth == number)) if dataset.classes else own for own in splits]
        if all(map(len, parts)):
            yield label, [_pictures(own.drawn(_FOR_A_MEAN), with_mean=True) for own in parts]
