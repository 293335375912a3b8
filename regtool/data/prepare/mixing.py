"""Moves rows of own dev and test sets into the main file: a part against mismatch, or all for delivery."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from regtool.data.columns import Column, TextColumn
from regtool.data.examples import Examples, Images, RawData
from regtool.exceptions import InputError


def with_dev_mixed_in(raw: RawData, share: float, seed: int) -> RawData:
    if not share:
        return raw
    if raw.dev is None:
        raise InputError("data.mix_dev moves rows of an own dev set, but there is none.\nAdd dev_path, or remove it.")
    order = np.random.default_rng(seed).permutation(len(raw.dev))
    moved, kept = (raw.dev.take(np.sort(rows)) for rows in np.split(order, [int(share * len(order))]))
    return replace(raw, main=_joined(raw.main, moved), dev=kept)


def as_one_file(raw: RawData) -> RawData:
    return replace(raw, main=reduce(_joined, raw.files.values()), dev=None, test=None)


def _joined(main: Examples, more: Examples) -> Examples:
    """The further rows are numbered on from the main file's last."""
    columns: dict[str, Any] = {
        name: _column(own, getattr(more, name), len(more))
        for name in ("target", "ids", "groups", "order")
        if (own := getattr(main, name)) is not None
    }
    if isinstance(main.inputs, Images) and isinstance(more.inputs, Images):
        pixels, factor = more.inputs.pixels, main.inputs.white / more.inputs.white
        pixels = pixels if factor == 1 else pixels.astype(np.float32) * factor
        columns["inputs"] = replace(main.inputs, pixels=np.concatenate([main.inputs.pixels, pixels]))
    else:
        columns["inputs"] = {name: _column(own, more.table.get(name), len(more)) for name, own in main.table.items()}
    return replace(main, positions=np.append(main.positions, main.positions[-1] + 1 + more.positions), **columns)


def _column(first: Column, second: Column | None, rows: int) -> Column:
    """What the dev file lacks becomes gaps."""
    if not isinstance(first, TextColumn):
        return np.append(first, second if isinstance(second, np.ndarray) else np.full(rows, np.nan))
    if not isinstance(second, TextColumn):
        return TextColumn(np.append(first.codes, np.full(rows, -1)), first.levels)
    code_of = {level: code for code, level in enumerate(dict.fromkeys([*first.levels, *second.levels]))}
    codes = [own.mapped([code_of[level] for level in own.levels], -1) for own in (first, second)]
    return TextColumn(np.concatenate(codes), list(code_of))
