"""results.npz and test.npz: each row's result, by split."""

from collections.abc import Mapping
from pathlib import Path

from regtool.array_types import Arrays
from regtool.diagnosis.measures import Results
from regtool.files import read_npz, write_npz
from regtool.runs.records import damaged


def write_results(path: Path, results: Mapping[str, Results]) -> None:
    fields = ((f"{split}/{name}", array) for split, own in results.items() for name, array in vars(own).items())
    write_npz(path, {key: array for key, array in fields if array is not None})


def read_results(path: Path, classes: int) -> dict[str, Results]:
    fields: dict[str, Arrays] = {}
    for key, array in read_npz(path).items():
        split, _, name = key.partition("/")
        fields.setdefault(split, {})[name] = array
    try:
        for own in fields.values():
            rows = own["rows"].shape[:1]
            for name, array in own.items():
                shape = (*rows, classes) if name == "probabilities" else rows
                if array.shape != shape or array.dtype.kind not in "if" or not array.size:
                    raise ValueError("its arrays are not all numbers of one length")
            labels = [own["truth"], own["predicted"]] if classes else []
            if any(array.dtype.kind != "i" or array.min() < 0 or array.max() >= classes for array in labels):
                raise ValueError("it has classes that the run has not")
        return {split: Results(**own) for split, own in fields.items()}
    except (KeyError, TypeError, ValueError) as fault:
        raise damaged(path, fault) from None
