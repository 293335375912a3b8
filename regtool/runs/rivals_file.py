"""rivals-KEY.npz: each held-out row's score under each rival. Runs beside it with the same key reuse it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from regtool.diagnosis.rivals import RivalFacts, Rivals
from regtool.exceptions import InputError
from regtool.files import read_npz, write_npz
from regtool.runs.records import parse_record, to_json


def write_rivals(folder: Path, key: str, rivals: Rivals) -> None:
    write_npz(folder / f"rivals-{key}.npz", {"facts": np.array(to_json(rivals.facts).encode()), **rivals.scores})


def find_rivals(parent: Path, key: str, rows: dict[str, int]) -> Rivals | None:
    """In any run or search under `parent`. They can be fitted again, so a damaged file is passed over."""
    for path in sorted(parent.glob(f"*/rivals-{key}.npz")):
        with suppress(InputError, KeyError, ValueError):
            scores = read_npz(path)
            facts = parse_record(RivalFacts, scores.pop("facts").item(), path)
            shapes = {split: (len(facts.corrections), rows[split]) for split in ("dev", "train_dev") if split in rows}
            if shapes == {split: own.shape for split, own in scores.items() if own.dtype.kind == "f"}:
                return Rivals(facts, scores)
    return None
