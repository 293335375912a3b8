"""Typed records as JSON. Reading checks every field and executes nothing."""

import json
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from regtool.exceptions import InputError
from regtool.files import reading, write_text

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(record: Any, indent: int | None = 1) -> str:
    tree = asdict(record) if is_dataclass(record) and not isinstance(record, type) else record
    # Through text and back, which turns NaN and infinity into null: JSON has neither.
    return json.dumps(json.loads(json.dumps(tree), parse_constant=lambda _: None), indent=indent) + "\n"


def write_record(path: Path, record: Any) -> None:
    write_text(path, to_json(record))


def parse_record[T](kind: type[T], text: str | bytes, path: Path) -> T:
    try:
        record: T = _adapter(kind).validate_json(text)
    except ValidationError as fault:
        first = fault.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None
    return record


def read_record[T](kind: type[T], path: Path) -> T:
    with reading(path, "a part of a run"):
        return parse_record(kind, path.read_bytes(), path)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged: {cause}.\nRestore it from a copy, or train the run's config.yaml again.")
