"""Fuzzes the IDX reader or the table reader with atheris. Any error but an InputError is a fault.

python benchmarks/fuzz.py idx|table -max_total_time=60 -rss_limit_mb=2000
"""

import gzip
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["regtool.data"]):
    import regtool.data.read.tables.training_table
    from regtool.data.prepare.dataset import prepare
    from regtool.data.read.arrays.idx import read_idx
    from regtool.data.read.loading import load

import regtool
from regtool.config import parse_config

IDX = b"\0\0\x08\x02\0\0\0\x02\0\0\0\x03abcdef"
SEEDS = {
    "idx": [IDX, gzip.compress(IDX)],
    "table": [
        b"a,b,y\n" + b'1.5,"x, y",0\n-2,NA,1\n' * 6,
        b"sep=;\nTitle\n\nday;b;y;\r\n" + b"13/02/2024 10:00;1.234,5;p;\r\n1 Feb 24;(7%);q;\r\n" * 6,
        b"1 2  3\n4 ? 6\n" * 6 + b"Total 2 3\n",
    ],
}

if __name__ == "__main__":
    kind, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        path, corpus = Path(folder, "input"), Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS[kind]):
            (corpus / str(number)).write_bytes(seed)
        settings = [parse_config({"data": {"path": path, "target": target}}).data for target in ("y", 2)]

        def attempt(raw: bytes) -> None:
            path.write_bytes(raw)
            with suppress(regtool.InputError):
                chosen = settings[len(raw) % 2]
                read_idx(path) if kind == "idx" else prepare(load(chosen), chosen)

        atheris.Setup([sys.argv[0], str(corpus), *options], attempt)
        atheris.Fuzz()
