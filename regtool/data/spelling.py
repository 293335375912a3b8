"""How gaps, numbers, dates and names are spelled. The patterns suit both Python's `re` and Arrow's RE2."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from regtool.data.examples import Mark, spell_number
from regtool.errors import InputError, counted, suggestion

_TEXT_GAPS = {"", "?", "n/a", "#n/a", "#na", "nan", "null", "<na>", "(null)", "\\n", "nat"}
_SHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
# Among numbers these are gaps too, but among words they can be a level: Namibia, or no symptom.
_NUMBER_GAPS = {"na", "n.a.", "none", "nil", "missing", "-", "--", "---", "–", "—", ".", "..", "-nan"}
TEXT_GAPS = _TEXT_GAPS | _SHEET_ERRORS
GAPS = TEXT_GAPS | _NUMBER_GAPS

UNITS = r"(?:R\$|US\$|[$€£¥₹%]|EUR|USD|GBP|CHF)"


def number_pattern(mark: Mark) -> str:
    other = "," if mark == "." else "."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def plain_number_pattern(mark: Mark) -> str:
    return rf"[+-]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = (
    r"(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? ?"
    r"(?:z|utc|(?P<zone_hours>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?"
)
DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{4}}|\d{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?P<between>[-/. ]) ?"
    rf"(?P<middle>\d{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?P<last>\d{{4}}|\d{{1,2}})(?:[t ,]+{TIME})?"
)

_VALUE = re.compile(
    rf"[-+−(]?{UNITS}? ?[-+−]?[.,]?\d[\d.,'’ ]*(?:e[+-]?\d+)? ?{UNITS}?[-)]?|{DATE}|\d+:\d[\d: apm]*", re.I
)
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|key)|id[\W_].*|index|row|(row|sample|serial|record|case)[\W_]*(number|num|no\.?)"
    r"|no\.?|nr\.?|#|unnamed: ?0|__index_level_0__)|.*[a-z]I[dD]"
)


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, single spaces, no padding."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split())


def is_value(cell: str) -> bool:
    """A number, date or time."""
    return len(cell) < 100 and bool(_VALUE.fullmatch(cell))


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def level_key(text: str) -> str:
    """Equal for spellings of one level: 1 and 1.0, TRUE and True. But 007 is not 7."""
    if text.lower() in ("true", "false"):
        return text.lower()
    return (
        spell_number(float(text.replace(",", ".")))
        if re.fullmatch(r"[+-]?(0|[1-9]\d{0,13})([.,]0{1,2})?", text)
        else text
    )


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, or the only one that differs in letter case or padding alone."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == tidy(wanted).casefold()]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: str | int, names: Iterable[str], key: str, source: str) -> str:
    """By name, or else by number from 1."""
    known = list(names)
    if name := match_name(str(wanted), known):
        return name
    if not str(wanted).isdecimal():
        raise InputError(f"{source} has no column {wanted!r} ({key}).\n{suggestion(str(wanted), known)}")
    if not 1 <= int(wanted) <= len(known):
        raise InputError(f"{key} is {wanted}, but {source} has {counted(len(known), 'column')}.\nCount them from 1.")
    return known[int(wanted) - 1]
