"""The columns that the settings name, found among a source's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.data.columns import Table, TextColumn
from regtool.data.spelling import MONTHS, find_column
from regtool.exceptions import InputError


@dataclass(frozen=True)
class Roles:
    inputs: list[str]
    kinds: dict[str, Kind]  # those that are given
    groups: str  # "" for none
    order: list[str]


def find_roles(names: Sequence[str], settings: DataConfig, source: str, target: str = "") -> Roles:
    def find(wanted: str | int | None, key: str) -> str:
        return "" if wanted is None else find_column(wanted, names, f"data.{key}", source)

    groups = find(settings.group_by, "group_by")
    no_inputs = {target, groups, *(find(name, "drop") for name in settings.drop)}
    kinds = {find(name, "types"): kind for name, kind in settings.types.items()}
    order = [find(name, "order_by") for name in settings.order_columns]
    return Roles([name for name in names if name not in no_inputs], kinds, groups, order)


def order_of(columns: Table) -> Array | None:
    """One number that sorts rows by these columns, the first counting most. NaN where any has a gap."""
    keys = []
    for name, column in columns.items():
        if not isinstance(column, TextColumn):
            keys.append(column)
        elif all(level[:3].lower() in MONTHS for level in column.levels):
            keys.append(column.mapped([MONTHS.index(level[:3].lower()) for level in column.levels], np.nan))
        else:
            raise InputError(f"data.order_by: column {name!r} holds text.\nName columns of dates, months or numbers.")
    if len(keys) < 2:
        return keys[0] if keys else None
    order = np.zeros(len(keys[0]))
    for key in keys:
        values, ranks = np.unique(key, return_inverse=True)
        order = np.where(np.isnan(key), np.nan, order * len(values) + ranks)
    return order
