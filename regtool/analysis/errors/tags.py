"""Counts the tags that a user has written into errors.csv, as the course does with a hundred mistakes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from regtool.config import DataConfig
from regtool.data.columns import as_text
from regtool.data.spelling import find_column, split_named
from regtool.diagnosis.error_findings import Tag
from regtool.diagnosis.measures import Measure, Results
from regtool.exceptions import InputError

_COLUMNS = ("row", "split", "tag")

Tagged = dict[tuple[str, int], list[str]]
"""By split and row number."""


def read_tags(path: Path) -> Tagged:
    """However a spreadsheet has saved or sorted it. Commas and semicolons divide a cell's tags."""
    from regtool.data.read.tables.formats import open_table
    from regtool.data.read.tables.whole_table import WholeTable

    try:
        file = open_table(path, settings := DataConfig(path=path), _COLUMNS)
        row, split, tag = (
            find_column(name, file.columns, "regtool reads the tags by it", str(path)) for name in _COLUMNS
        )
        whole = WholeTable(file, settings, as_text=file.columns)
        cells = whole.raw(tag).verbatim().spelled()
        places = [at for at, cell in enumerate(cells) if cell.strip()]
        rows, splits = (as_text(whole.raw(name).verbatim())[np.array(places, int)].spelled() for name in (row, split))
        found = {}
        for at, number, name in zip(places, rows, splits, strict=True):
            # A spreadsheet may show 1234 as 1,234 or 1234.00.
            digits = re.sub(r"[\s.,']", "", re.sub(r"[.,]0{1,2}$", "", number.strip()))
            if not (digits.isdecimal() and (known := split_named(name))):
                raise InputError(f"{whole.locate(at)}: the tag has no row number and split beside it.\nPut them back.")
            found[known, int(digits)] = [" ".join(own.split()) for own in re.split("[,;]", cells[at]) if own.strip()]
    except InputError as fault:
        raise InputError(f"{fault}\nTo start {path.name} anew, move it away.") from None
    return found


def count_tags(tagged: Tagged, results: Mapping[str, Results], measure: Measure) -> list[Tag]:
    """Shares are of the errors in those splits that have any tag."""
    splits = {split for split, _ in tagged} & set(results)
    weights: dict[str, list[float]] = defaultdict(list)
    spellings, all_errors, tagged_errors, rows = dict[str, str](), 0.0, 0.0, 0
    for split in sorted(splits):
        own = results[split]
        scores = measure.decision_scores(own.truth, own.predicted)
        all_errors, rows = all_errors + scores.sum(), rows + len(scores)
        for at in np.flatnonzero(np.isin(own.rows + 1, [number for name, number in tagged if name == split])):
            tagged_errors += scores[at]
            for key, tag in {tag.casefold(): tag for tag in tagged[split, own.rows[at] + 1]}.items():
                weights[spellings.setdefault(key, tag)].append(float(scores[at]))
    found = [
        Tag(tag, len(own), sum(own) / (all_errors or 1), sum(own) / (tagged_errors or 1), sum(own) / rows)
        for tag, own in weights.items()
    ]
    return sorted(found, key=lambda own: (-own.share, own.tag))
