"""How gaps, numbers, dates and names are spelled. The patterns suit both Python's `re` and Arrow's RE2."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from regtool.data.columns import spell_number
from regtool.data.schema import Mark
from regtool.exceptions import InputError, counted, suggestion

_TEXT_GAPS = {"", "?", "n/a", "#n/a", "#na", "nan", "null", "<na>", "(null)", "\\n", "nat"}
_SHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
# Among numbers these are gaps too, but among words they can be a level: Namibia, or no symptom.
_NUMBER_GAPS = {"na", "n.a.", "none", "nil", "missing", "-", "--", "---", "–", "—", ".", "..", "-nan"}
TEXT_GAPS = _TEXT_GAPS | _SHEET_ERRORS
GAPS = TEXT_GAPS | _NUMBER_GAPS
YES_AND_NO = {"yes", "no", "y", "n", "true", "false", "t", "f"}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

SIGNS = r"(?:R\$|US\$|[$€£¥₹%]|EUR|USD|GBP|CHF)"


def other_mark(mark: Mark) -> Mark:
    return "," if mark == "." else "."


def number_pattern(mark: Mark) -> str:
    other = other_mark(mark)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def plain_number_pattern(mark: Mark) -> str:
    return rf"[+-]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_TIME = (
    r"(?P<hour>\d{1,4})(?P<colon>[:.])(?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? ?"
    r"(?:(?P<utc>z|utc)|(?P<zone_hours>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?"
)
DURATION = rf"(?:(?P<days>-?\d+) days?,? \+?)?{_TIME}"
DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{4}}|\d{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?P<between>[-/. ]) ?"
    rf"(?P<middle>\d{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?P<last>\d{{4}}|\d{{1,2}})(?:[t ,]+{_TIME})?"
)

_VALUE = re.compile(
    rf"[-+−(]?{SIGNS}? ?[-+−]?[.,]?\d[\d.,'’ ]*(?:e[+-]?\d+)? ?{SIGNS}?[-)]?|{DATE}|(\d+ days?,? )?\d+:\d[\d:. apm]*",
    re.I,
)
_SPLITS = {
    "train": "train(ing)?(set)?",
    "train_dev": "train(ing)?dev",
    "dev": "(dev|val|valid|validation)(set)?",
    "test": "test(ing)?(set)?",
}
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|key)|id[\W_].*|index|row|(row|sample|serial|record|case)[\W_]*(number|num|no\.?)"
    r"|no\.?|nr\.?|#|unnamed: ?0(\.\d+)?|level_0|rownames)|.*[a-z]I[dD]"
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


def split_named(name: str) -> str | None:
    """The split that a folder or a cell means."""
    bare = re.sub(r"[\W_]", "", name.lower())
    return next((split for split, pattern in _SPLITS.items() if re.fullmatch(pattern, bare)), None)


def level_key(text: str) -> str:
    """Equal for spellings of one level: 1 and 1.0, TRUE and True. But 007 is not 7."""
    if text.lower() in ("true", "false"):
        return text.lower()
    return (
        spell_number(float(text.replace(",", ".")))
        if re.fullmatch(r"[+-]?(0|[1-9]\d{0,13})([.,]0{1,2})?", text)
        else text
    )


def loose_key(text: str) -> str:
    """Equal also across letter case and width, a final full stop and leading zeros, and for 1 and True."""
    bare = unicodedata.normalize("NFKC", text).casefold().rstrip(".\0") or text
    bare = {"true": "1", "false": "0"}.get(bare, bare)
    return spell_number(float(bare.replace(",", "."))) if re.fullmatch(r"[+-]?\d{1,15}([.,]\d+)?", bare) else bare


def by_unique_key(texts: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """The texts that share their key with no other."""
    found: dict[str, str | None] = {}
    for text in texts:
        found[key(text)] = None if key(text) in found else text
    return {own: text for own, text in found.items() if text is not None}


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._folded = by_unique_key(self._names, self._bare)

    def match(self, wanted: str) -> str | None:
        """The name itself, or the only one that differs in letter case, padding or single quotes alone."""
        return wanted if wanted in self._names else self._folded.get(self._bare(tidy(wanted)))

    @staticmethod
    def _bare(name: str) -> str:
        return (name[1:-1] if name[:1] == name[-1:] == "'" else name).casefold()


def find_column(wanted: str | int, names: Iterable[str], key: str, source: str) -> str:
    """By name, or else by number from 1."""
    known = list(names)
    if name := str(wanted) if str(wanted) in known else NameIndex(known).match(str(wanted)):
        return name
    if not str(wanted).isdecimal():
        raise InputError(f"{source} has no column {wanted!r} ({key}).\n{suggestion(str(wanted), known)}")
    if not 1 <= int(wanted) <= len(known):
        raise InputError(
            f"{key} is {wanted}, but {source} has {counted(len(known), 'column')}.\n"
            "Count them from 1; or if that is a name, give the line of the names with data.header."
        )
    return known[int(wanted) - 1]
