"""errors.csv: a line for every train and dev row, to sort and tag in a spreadsheet."""

import codecs
import csv
import io
from pathlib import Path

import numpy as np

from regtool.analysis.errors.analyse import ErrorAnalysis
from regtool.array_types import Array
from regtool.files import replacing
from regtool.report.predictions import inert

_ROWS_AT_ONCE = 50_000


def write_errors_table(path: Path, analysis: ErrorAnalysis) -> None:
    """Dev comes first, and in each split the errors, the most suspect on top."""
    labels, schema = [inert(label) for label in analysis.dataset.classes], analysis.dataset.preprocessing.schema
    header = ["row", "split", "truth", "prediction", "confidence", "suspect", "tag"]
    if analysis.names:
        name = schema.id_column or "file"
        header.insert(1, inert(name + "_" * (name.casefold() in header)))
    texts = [header, labels, *analysis.names.values()]

    def spelled(values: Array) -> list[object]:
        return [labels[number] for number in values.tolist()] if labels else [f"{own:.10g}" for own in values.tolist()]

    with replacing(path) as raw, io.TextIOWrapper(raw, "utf-8", "replace", newline="") as stream:
        if not all("".join(own).isascii() for own in texts):
            raw.write(codecs.BOM_UTF8)  # without it Excel takes the file for the system's old encoding
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(header)
        for split, judged in analysis.judged.items():
            results, suspicion, names = judged.results, analysis.suspicion[split], analysis.names.get(split)
            order = np.lexsort((-suspicion, results.truth == results.predicted))
            for rows in np.array_split(order, 1 + len(order) // _ROWS_AT_ONCE):
                own, blank = results.subset(rows), [""] * len(rows)
                confidence = blank
                if own.probabilities is not None:
                    confidence = own.probabilities[np.arange(len(rows)), own.predicted].astype(float).round(4).tolist()
                columns = [
                    (own.rows + 1).tolist(),
                    *([[inert(names[at]) for at in rows.tolist()]] if names else []),
                    [split] * len(rows),
                    spelled(own.truth),
                    spelled(own.predicted),
                    confidence,
                    suspicion[rows].astype(float).round(6).tolist(),
                    blank,
                ]
                writer.writerows(zip(*columns, strict=True))
