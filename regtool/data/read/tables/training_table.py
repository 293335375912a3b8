"""Reads the training table, which settles the schema, and gives each column its role."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.config.yaml_text import inline
from regtool.data.columns import Column, Table, TextColumn, gaps
from regtool.data.examples import Examples, RawData
from regtool.data.read.roles import find_roles, order_of
from regtool.data.read.tables.formats import open_table
from regtool.data.read.tables.raw_column import RawColumn
from regtool.data.read.tables.table_file import TableFile
from regtool.data.read.tables.typed import TypedTable
from regtool.data.read.tables.whole_table import WholeTable
from regtool.data.schema import ColumnType, Schema
from regtool.data.spelling import YES_AND_NO, find_column, is_id_name
from regtool.data.targets import choose_task
from regtool.exceptions import InputError, counted, listing
from regtool.feedback import Notice
from regtool.limits import require_memory


def open_training_table(path: Path, settings: DataConfig) -> TableFile:
    require_memory(path.stat().st_size, str(path), "Use a file with fewer rows.")
    named = isinstance(settings.target, str) and not settings.target.isdecimal()
    headerless = str(settings.target).startswith("column ")
    return open_table(path, settings, [str(settings.target)] if named and not headerless else [])


def read_training_table(file: TableFile, settings: DataConfig) -> RawData:
    target = _find_target(file, settings)
    roles = find_roles(file.columns, settings, file.name, target)
    kinds: dict[str, Kind] = roles.kinds | {roles.groups: "category"} if roles.groups else roles.kinds
    if settings.task == "classification":
        kinds.pop(target, None)
    whole = WholeTable(file, settings, as_text={target, *kinds})
    wanted = dict.fromkeys(filter(None, [*roles.inputs, target, roles.groups, *roles.order]))
    if settings.task == "regression" and target not in kinds:
        kinds[target] = "number"
    types, table = whole.read({name: kinds.get(name) for name in wanted})
    if types[target].kind in ("date", "time") and settings.task != "classification":
        raise InputError(
            f"The target, {target}, holds {types[target].kind}s, and regtool predicts classes or numbers.\n"
            "Give it as a number, such as the days from a date that each row knows; or set data.task: classification."
        )
    inputs = {name: table[name] for name in roles.inputs}
    task, reason = choose_task(table[target], settings.task, target, inputs.values())
    target_type, values = types[target], table[target]
    if task == "classification":
        target_type = replace(target_type, na_is_level=target_type.na_is_level or "NA" in settings.labels)
        values = whole.raw(target).labels(target_type)
        _refuse_class_spelled_like_gap(whole.raw(target), values, target_type)
    schema = Schema(
        task=task,
        target=target,
        target_type=target_type,
        columns={name: types[name] for name in roles.inputs},
        input_order=tuple(roles.inputs),
        file_order=() if file.has_header else tuple(file.columns),
        id_column=_find_id(file.columns, table, target),
        label_dtype=file.label_dtype(target) if isinstance(file, TypedTable) and task == "classification" else None,
    )
    # Rows are ordered by the instant, also where the inputs keep the local clock.
    times = {
        name: whole.raw(name).read(replace(types[name], utc_offset=types[name].utc_offset or 0)) for name in roles.order
    }
    main = Examples(file.name, inputs, values, np.arange(len(values)), None, table.get(roles.groups), order_of(times))
    return RawData(schema, main, notices=(*file.notices, *map(Notice, _describe_types(types)), Notice(reason)))


def _find_target(file: TableFile, settings: DataConfig) -> str:
    if len(file.columns) < 2:
        raise InputError(
            f"{file.name} has a single column. {' '.join(notice.text for notice in file.notices)}\n"
            "A table needs inputs and a target; if it has them, name what divides them with data.separator."
        )
    if settings.target is None:
        raise InputError(
            f"data.target is missing: which column of {file.name} is to be predicted?\n"
            f"Give its name, or its number from 1. The columns are: {listing(file.columns, 30)}."
        )
    target = find_column(settings.target, file.columns, "data.target", file.name)
    if isinstance(settings.target, str) and any(name.startswith(f"{target} (column ") for name in file.columns):
        raise InputError(f"{file.name} has several columns named {target!r}.\nRename all but the target.")
    return target


def _refuse_class_spelled_like_gap(raw: RawColumn, labels: TextColumn, target_type: ColumnType) -> None:
    """NA may be North America. That is likely enough to ask where it is half as common as the average class."""
    if target_type.kind != "category" or raw.parsed is not None or {*map(str.lower, labels.levels)} <= YES_AND_NO:
        return
    doubtful = raw.matching("(?i)^(na|n/a|null)$") & ~raw.among(())
    rows = int((doubtful[raw.codes] & gaps(labels)).sum())
    if 2 * rows * (len(labels.levels) + 1) > len(labels):
        place, cell = raw.first(doubtful)
        raise InputError(
            f"{place}: the target is {cell} in {counted(rows, 'row')}, which may be a class or a gap.\n"
            f"Keep it as a class with data.labels: {inline({cell: cell})}, "
            f"or leave those rows out with data.missing: {inline([cell])}."
        )


def _find_id(names: Collection[str], table: Table, target: str) -> str | None:
    """The column that `predict` copies to its output: named like an id, or else different in every row."""

    def identifies(column: Column | None, named: bool) -> bool:
        if column is None:  # dropped, so not read
            return named
        if isinstance(column, TextColumn):
            return len(column.levels) >= len(column) * (0.5 if named else 1)
        return named and not gaps(column).any() and 2 * len(np.unique(column)) >= len(column)

    candidates = sorted((name for name in names if name != target), key=lambda name: not is_id_name(name))
    return next((name for name in candidates if identifies(table.get(name), is_id_name(name))), None)


def _describe_types(types: Mapping[str, ColumnType]) -> Iterator[str]:
    if any(found.decimal == "," for found in types.values()):
        yield "Numbers have decimal commas (data.decimal)."
    for name, found in types.items():
        if found.kind in ("date", "time"):
            order = f", read as {found.date_order} (data.date_order)" if found.date_order else ""
            zones = ", each on its own zone's clock" if found.utc_offset is None else ""
            yield f"{name} holds {found.kind}s{order}{zones}."
        elif found.unit:
            yield f"{name} holds numbers in {found.unit} (data.types)."
