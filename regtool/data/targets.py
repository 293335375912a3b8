"""What is predicted: classes or a number, and how it is put to the network."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regtool import limits
from regtool.array_types import Array
from regtool.config.schema import Task
from regtool.config.yaml_text import inline
from regtool.data.columns import Column, TextColumn, is_whole, spell_number
from regtool.data.examples import Examples
from regtool.data.scores import changes_steadily, ordered_shape
from regtool.data.spelling import level_key
from regtool.exceptions import InputError, counted, listing

_FEW_VALUES = 20
_FEWEST_ON_A_SCALE = 7  # fewer classes often lie in a line by chance
_ROWS_A_CLASS = 4
_JUDGED_ROWS = 10_000


@dataclass(frozen=True)
class Target:
    classes: tuple[str, ...] = ()  # as the training file spells them; none in regression
    centre: float = 0.0
    scale: float = 1.0
    never_negative: bool = False  # in training, and so in predictions

    def scaled(self, truth: Array) -> Array:
        return truth if self.classes else (truth - self.centre) / self.scale

    def unscaled(self, outputs: Array) -> Array:
        if self.classes:
            return outputs
        values = outputs.astype(np.float64) * self.scale + self.centre
        return np.maximum(values, 0) if self.never_negative else values


def choose_task(column: Column, task: str, name: str, inputs: Iterable[Column] = ()) -> tuple[Task, str]:
    """The task, and a sentence on how it was chosen."""
    if isinstance(column, TextColumn):
        if task == "regression":
            raise InputError(f"data.task is regression, but {name} holds text.\nRemove data.task.")
        return "classification", f"{name} holds text, so this is classification."
    if task != "auto":
        return "regression" if task == "regression" else "classification", f"data.task makes this {task}."
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    whole, recur = is_whole(values), counts.sum() >= _ROWS_A_CLASS * len(values)
    # Many classes are told from a count by being numbered from 0 or 1, and all about as common.
    numbered = len(values) > 2 and values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    classes = len(values) <= 2 or (
        whole and recur and (len(values) <= _FEW_VALUES or (numbered and counts.max() <= 5 * counts.min()))
    )
    if classes and (shape := ordered_shape(values, counts) or _scale(len(values), inputs, column)):
        span = f"from {spell_number(values[0])} to {spell_number(values[-1])}"
        return "regression", f"{name} looks like {shape.format(span)}, so this is regression (data.task)."
    chosen: Task = "classification" if classes else "regression"
    found = counted(len(values), "different whole number" if whole else "different number")
    return chosen, f"{name} has {found}, so this is {chosen} (data.task)."


def _scale(values: int, inputs: Iterable[Column], target: Array) -> str | None:
    is_scale = _FEWEST_ON_A_SCALE <= values <= _FEW_VALUES and changes_steadily(inputs, target)
    return "a scale {}, along which the inputs change steadily" if is_scale else None


def is_in_doubt(values: Array) -> bool:
    """Whether these numbers might be read as either task, once there are more rows."""
    return 2 < len(np.unique(values[:: 1 + len(values) // _JUDGED_ROWS])) <= _FEW_VALUES


def labels_in(source: Examples, renamed: Mapping[str, str]) -> list[str]:
    """The spellings that the source's rows use, after `data.labels`."""
    text = source.target
    assert isinstance(text, TextColumn)
    used = np.flatnonzero(np.bincount(text.codes[text.codes >= 0]))
    return [renamed.get(text.levels[code], text.levels[code]) for code in used.tolist()]


def find_classes(files: Sequence[Examples], renamed: Mapping[str, str], name: str) -> tuple[str, ...]:
    """Of all files together, so that a class has one index everywhere. The first is the training file."""
    main, classes = files[0], dict[str, str]()
    for source in files:
        labels = labels_in(source, renamed)
        if source is main and (len(labels) > limits.CLASSES or 2 * len(labels) > max(len(main), 40)):
            raise InputError(
                f"{name} has {len(labels):,} different values in {len(main):,} rows, such as {listing(labels, 3)}: "
                f"too many for classes (at most {limits.CLASSES:,}, and half the rows).\n"
                "Check data.target; for a number, set data.task: regression."
            )
        if source is not main:
            require_shared_labels(list(classes.values()), labels, source.name, renamed)
        for label in labels:
            classes.setdefault(level_key(label), label)
        refuse_lookalikes(list(classes.values()), source.name, renamed)
        if len(classes) < 2:
            raise InputError(
                f"{name} has only one value in {main.name}, {labels[0]!r}, so there is nothing to learn.\n"
                "Check data.target, or add rows of another class."
            )
    return tuple(sorted(classes.values(), key=natural_order))


def require_shared_labels(known: Sequence[str], labels: Sequence[str], source: str, renamed: Mapping[str, str]) -> None:
    keys = set(map(level_key, known))
    new = [label for label in labels if level_key(label) not in keys]
    refuse_lookalikes([*known, *new], source, renamed, among=new)
    if new and len(new) == len(labels):
        raise InputError(
            f"{source} has none of the training file's classes: it has {listing(map(repr, new), 4)}, and they are "
            f"{listing(map(repr, known), 4)}.\nMatch them up, as in data.labels: {inline({new[0]: known[0]})}."
        )


def refuse_lookalikes(
    labels: Sequence[str], source: str, renamed: Mapping[str, str], among: Sequence[str] | None = None
) -> None:
    """Yes beside yes, or >50K beside >50K., is more likely one class than two."""
    first: dict[str, str] = {}
    pairs = {}
    for label in labels:
        bare = label.strip("'\" ").rstrip(".")
        known = first.setdefault(bare.casefold() if len(bare) > 1 else bare, label)
        if known != label and not {known, label} & set(renamed) and (among is None or label in among):
            pairs[label] = known
    if pairs:
        shown = listing((f"{label!r} beside {known!r}" for label, known in pairs.items()), 3)
        raise InputError(
            f"{source} spells classes differently: {shown}.\nIf they are the same, join them with "
            f"data.labels: {inline(pairs)}; to keep one apart, map it to itself."
        )


def class_numbers(text: TextColumn, classes: Sequence[str], renamed: Mapping[str, str]) -> Array:
    """-1 for a gap, and one past the last class for an unknown label."""
    index = {level_key(label): number for number, label in enumerate(classes)}
    return text.mapped([index.get(level_key(renamed.get(level, level)), len(classes)) for level in text.levels], -1)


def natural_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"[+-]?\d+\.?\d*", label) else np.inf), label.casefold()
