"""The columns that the settings name, found among a source's."""

from collections.abc import Sequence
from dataclasses import dataclass

from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.data.spelling import find_column


@dataclass(frozen=True)
class Roles:
    inputs: list[str]
    kinds: dict[str, Kind]  # those that are given
    groups: str  # "" for none
    order: str


def find_roles(names: Sequence[str], settings: DataConfig, source: str, target: str = "") -> Roles:
    def find(wanted: str | int | None, key: str) -> str:
        return "" if wanted is None else find_column(wanted, names, f"data.{key}", source)

    groups = find(settings.group_by, "group_by")
    no_inputs = {target, groups, *(find(name, "drop") for name in settings.drop)}
    kinds = {find(name, "types"): kind for name, kind in settings.types.items()}
    return Roles([name for name in names if name not in no_inputs], kinds, groups, find(settings.order_by, "order_by"))
