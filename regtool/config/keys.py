"""The dotted names of the settings."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from pydantic.fields import FieldInfo

from regtool.config.schema import Config, Section


def section_of(field: FieldInfo) -> type[Section] | None:
    kinds: tuple[Any, ...] = (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if kind in Section.__subclasses__()), None)


@cache
def all_keys() -> dict[str, FieldInfo]:
    """Sections and settings, in the schema's order."""
    return dict(_walk(Config, ""))


def _walk(section: type[Section], prefix: str) -> Iterator[tuple[str, FieldInfo]]:
    for name, field in section.model_fields.items():
        key = prefix + (field.alias or name)
        yield key, field
        if inner := section_of(field):
            yield from _walk(inner, f"{key}.")


def canonical(name: str) -> str:
    """The course's code writes `lambd`, since Python keeps `lambda` for itself."""
    return "lambda" if name == "lambd" else name


def last_part(key: str) -> str:
    return key.rpartition(".")[2]
