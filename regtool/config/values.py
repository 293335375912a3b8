"""Kinds of value that settings take, as people type them."""

import math
import re
from os.path import abspath, expanduser
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from regtool.exceptions import InputError

_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}.")
    if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value):
        raise ValueError(f"is {value}, with a comma.\nWrite decimals with a point, and no thousands marks.")
    return value


def _share(value: Any) -> Any:
    match = _PERCENTAGE.fullmatch(value) if isinstance(value, str) else None
    return float(f"{match[1]}e-2") if match else _number(value)


def _rate(value: Any) -> float:
    try:
        rate = float(_share(value))
    except TypeError, ValueError:
        raise ValueError(f"is {value!r}, which is no error rate.\nWrite it as 0.02 or as 2%.") from None
    if rate >= 1 and not _PERCENTAGE.fullmatch(str(value)):
        raise ValueError(f"is {rate:g}, which is ambiguous.\nWrite {rate:g}% or {rate / 100:g}.")
    if not 0 <= rate <= 1:
        raise ValueError(f"is {value}.\nAn error rate lies between 0% and 100%.")
    return rate


def given_error(value: float | str, name: str, regression: bool = False) -> float:
    """An error that a user states: a rate, or in regression an RMSE."""
    try:
        if not regression:
            return _rate(value)
        if _PERCENTAGE.fullmatch(str(value)) or not 0 <= float(value) < math.inf:
            raise ValueError
        return float(value)
    except ValueError as fault:
        rmse = f"is {value}, but this is regression.\nGive it as an RMSE in the target's units, such as 4.5."
        raise InputError(f"{name} {rmse if regression else fault}") from None


def _stated_error(value: Any) -> Any:
    # Whether it is a rate or an RMSE is known only with the data, so a percentage keeps its sign.
    return value if isinstance(value, str) and _PERCENTAGE.fullmatch(value) else _non_negative(value)


def _non_negative(value: Any) -> float:
    try:
        if 0 <= (number := float(_number(value))) < math.inf:
            return number
    except TypeError, ValueError:
        pass
    raise ValueError(f"is {value!r}.\nWrite an error rate as 0.02 or 2%, and an RMSE as a number.")


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _path(value: Any, info: ValidationInfo) -> Any:
    value = _text(value)
    if not isinstance(value, str | Path):
        return value
    if not str(value).strip() or "\0" in str(value):
        raise ValueError("is no file name.\nGive the path of a file or folder.")
    return absolute(value, (info.context or {}).get("folder"))


def absolute(path: str | Path, folder: Path | None = None) -> Path:
    # Unlike pathlib's, these keep links as they are and never raise.
    return Path(abspath((folder or Path()) / expanduser(path)))  # noqa: PTH100, PTH111


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _finite(value: float) -> float:
    if abs(value) > 1e30:
        raise ValueError(f"is {value:g}, too large to compute with.\nGive a smaller number.")
    return value


Auto = Literal["auto"]
Listed = BeforeValidator(listed)
NotBoolean = BeforeValidator(_number)
Percentage = BeforeValidator(_share)

Count = Annotated[int, Field(ge=1, le=10**9), NotBoolean]
Seed = Annotated[int, Field(ge=0, lt=2**63), NotBoolean]
Strength = Annotated[float, Field(ge=0), NotBoolean, AfterValidator(_finite)]
Positive = Annotated[float, Field(gt=0), NotBoolean, AfterValidator(_finite)]
Share = Annotated[float, Field(ge=0, lt=1), Percentage]
Kept = Annotated[float, Field(gt=0, le=1), Percentage]
Rate = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_rate)]
StatedError = Annotated[float | str, BeforeValidator(_stated_error)]
Text = Annotated[str, BeforeValidator(_text)]
ColumnName = Annotated[str | int, BeforeValidator(lambda value: value if type(value) is int else _text(value))]
FilePath = Annotated[Path, BeforeValidator(_path)]
