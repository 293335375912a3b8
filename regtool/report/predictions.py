"""predictions.csv, in which no text can act as a spreadsheet formula."""

import csv
import re
from collections.abc import Iterable
from typing import IO

import numpy as np

from regtool.data.prepare.preprocessing import Preprocessing
from regtool.data.spelling import plain_number_pattern
from regtool.diagnosis.measures import Results
from regtool.model.prediction import PredictedChunk

# Where lists are divided by semicolons, a spreadsheet starts a new cell after one.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠]|[\t\r])""")
_NUMBER = re.compile(plain_number_pattern("."))


def inert(cell: str) -> str:
    return cell if _NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)


def write_predictions(
    stream: IO[str], chunks: Iterable[PredictedChunk], preprocessing: Preprocessing, keep_probabilities: bool
) -> tuple[int, Results | None]:
    """Returns the number of rows, and the results of those that had a target."""
    classes, writer = preprocessing.target.classes, csv.writer(stream, lineterminator="\n")
    labels, rows, known = [inert(label) for label in classes], 0, []
    for chunk in chunks:
        predicted = chunk.predictions.predicted.tolist()
        columns = {"prediction": [labels[number] for number in predicted] if classes else predicted}
        if (probabilities := chunk.predictions.probabilities) is not None:
            columns |= zip((f"p_{label}" for label in classes), probabilities.round(7).T.tolist(), strict=True)
        if chunk.ids is not None:
            name = preprocessing.schema.id_column or "file"
            columns = {name + ("_" if name in columns else ""): [inert(cell) for cell in chunk.ids]} | columns
        if not rows:
            writer.writerow(map(inert, columns))
        writer.writerows(zip(*columns.values(), strict=True))
        rows += len(predicted)
        if chunk.truth is not None:
            at = np.flatnonzero(~np.isnan(chunk.truth))
            kept = probabilities[at] if keep_probabilities and probabilities is not None else None
            truth = chunk.truth[at].astype(int if classes else float)
            known.append(Results(truth, chunk.predictions.predicted[at], at, probabilities=kept))
    return rows, Results.joined(known) if any(len(part.rows) for part in known) else None
