"""Data made ready to train: split, with everything fitted on the training rows alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regtool import limits
from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.columns import Column, Table, TextColumn
from regtool.data.drift import Drift, drifted_columns
from regtool.data.examples import Examples, Images, RawData
from regtool.data.prepare.copies import copy_groups
from regtool.data.prepare.encoding import EncodedRows, KeptRows, encode, fit_pixels, kept_if_few
from regtool.data.prepare.features import fit_features, unused_columns
from regtool.data.prepare.mixing import as_one_file, with_dev_mixed_in
from regtool.data.prepare.preprocessing import Preprocessing
from regtool.data.prepare.splits import group_codes, split_rows
from regtool.data.spelling import NameIndex
from regtool.data.targets import Target, class_numbers
from regtool.exceptions import InputError, counted, listing, suggestion
from regtool.feedback import Notice
from regtool.parts import random_parts

_UNSEEN_ROWS, _DRIFT_ROWS = 1_500, 5_000


@dataclass(frozen=True)
class Split:
    """Train, train-dev, dev or test."""

    examples: Examples  # the whole file that its rows come from
    inputs: EncodedRows
    truth: Array  # class numbers, or values in the target's units
    groups: Array | None

    def __len__(self) -> int:
        return len(self.truth)

    def sample(self, most: int) -> Array:
        """Rows spread evenly over the split."""
        return np.linspace(0, len(self) - 1, min(most, len(self))).astype(int)

    def drawn(self, most: int) -> Split:
        """At random, and always the same; a smaller draw is part of a larger one."""
        if len(self) <= most:
            return self
        return self.subset(np.sort(np.random.default_rng(0).permutation(len(self))[:most]))

    def subset(self, rows: Array) -> Split:
        groups = None if self.groups is None else self.groups[rows]
        return Split(self.examples, self.inputs.subset(rows), self.truth[rows], groups)

    def column(self, name: str) -> Column:
        """As it was read."""
        return self.examples.table[name][self.inputs.rows]

    @property
    def units(self) -> int:
        """How many independent rows it has: its groups, if there are any."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def cut_into(self, count: int) -> list[Fold]:
        """At random, and only between groups. Too few groups give fewer folds."""
        part = random_parts(len(self), self.groups, count)
        folds = (Fold(*(self.subset(np.flatnonzero(own)) for own in (part != at, part == at))) for at in range(count))
        return [fold for fold in folds if len(fold.train) and len(fold.dev)]

    @classmethod
    def joined(cls, parts: Sequence[Split]) -> Split:
        """Of one file."""
        inputs = replace(parts[0].inputs, rows=np.concatenate([part.inputs.rows for part in parts]))
        groups = [part.groups for part in parts if part.groups is not None]
        truth = np.concatenate([part.truth for part in parts])
        return cls(parts[0].examples, inputs, truth, np.concatenate(groups) if groups else None)


class ScaledRows(NamedTuple):
    """A split as the network sees it."""

    inputs: EncodedRows | KeptRows
    targets: Array

    @classmethod
    def of(cls, split: Split, target: Target) -> ScaledRows:
        return cls(kept_if_few(split.inputs), target.scaled(split.truth))


class Fold(NamedTuple):
    train: Split
    dev: Split


@dataclass(frozen=True)
class Dataset:
    raw: RawData
    preprocessing: Preprocessing
    splits: dict[str, Split]  # train and dev, and perhaps train_dev and test
    folds: list[Fold]  # without data.folds, the one pair of train and dev

    @property
    def classes(self) -> tuple[str, ...]:
        return self.preprocessing.target.classes

    @cached_property
    def class_counts(self) -> Array:
        return (
            np.bincount(self.splits["train"].truth, minlength=len(self.classes)) if self.classes else np.zeros(0, int)
        )

    @property
    def dev_may_differ(self) -> bool:
        """From train, coming from another file or a later time."""
        return self.raw.main.order is not None or self.raw.dev is not None

    @property
    def test_may_differ(self) -> bool:
        """From dev."""
        own_file = "test" in self.splits and self.splits["test"].examples is not self.splits["dev"].examples
        return self.raw.main.order is not None or own_file

    def drift(self, split: str) -> list[Drift]:
        """The columns of a table in which that split is unlike train."""
        schema = self.preprocessing.schema
        samples = [own.subset(own.sample(_DRIFT_ROWS)) for own in (self.splits["train"], self.splits[split])]
        train, other = ({name: own.column(name) for name in schema.columns} for own in samples)
        return drifted_columns(
            train, other, {name: own.kind for name, own in schema.columns.items()}, (samples[0].units, samples[1].units)
        )

    @cached_property
    def unseen(self) -> Split | None:
        """With folds, inputs like train's that no fold learns from: some of test's. Their targets are blanked."""
        if len(self.folds) == 1 or "test" not in self.splits:
            return None
        if self.test_may_differ and (self.preprocessing.pixels or self.drift("test")):
            return None
        sample = self.splits["test"].subset(self.splits["test"].sample(_UNSEEN_ROWS))
        return replace(sample, truth=np.zeros_like(sample.truth))

    @property
    def rows(self) -> dict[str, int]:
        """By split. With folds, train is what each net learns from, and dev is all the folds."""
        rows = {name: len(split) for name, split in self.splits.items()} | {
            "train": min(len(own.train) for own in self.folds)
        }
        return rows | {"folds": rows["dev"]} if len(self.folds) > 1 else rows

    def describe_rows(self) -> str:
        rows = {name.replace("_", "-"): f"{count:,}" for name, count in self.rows.items() if name != "folds"}
        if len(self.folds) > 1:
            rows = {f"in {len(self.folds)} folds": rows.pop("dev")} | {
                name: own for name, own in rows.items() if name not in ("train", "dev")
            }
        return ", ".join(f"{count} {name}" for name, count in rows.items())

    def notices(self) -> Iterator[Notice]:
        """On how the data was read and prepared."""
        yield from self.raw.notices
        if table := self.preprocessing.table:
            if table.categories:
                yield Notice(f"Categories (data.types): {listing((own.column for own in table.categories), 6)}.")
            if pooled := [f"{own.column} ({own.rare_count:,})" for own in table.categories if own.pooled]:
                yield Notice(f"Rare levels share one input (data.max_levels, min_level_rows): {listing(pooled, 6)}.")
            if with_gaps := [feature.column for feature in table.numbers if feature.part == "missing"]:
                yield Notice(f"Gaps are filled and flagged in: {listing(with_gaps, 6)}.")
            reasons = defaultdict(list)
            for name, reason in table.left_out.items():
                reasons[reason].append(name)
            for reason, names in reasons.items():
                yield Notice(f"Left out ({reason}): {listing(names, 6)}.", is_warning=True)
        if (order := self.raw.main.order) is not None and (undated := int(np.isnan(order).sum())):
            yield Notice(f"data.order_by has a gap in {counted(undated, 'row')}, taken as the earliest.")
        held_out = np.concatenate([split.truth for name, split in self.splits.items() if name != "train"])
        counts = np.bincount(held_out, minlength=len(self.classes)) if self.classes else ()
        if only_trained := [label for label, count in zip(self.classes, counts, strict=True) if not count]:
            yield Notice(f"Too rare to hold out, so in train alone: class {listing(only_trained, 6)}.")


def prepare(raw: RawData, settings: DataConfig, dtype: str = "float32") -> Dataset:
    raw = with_dev_mixed_in(raw, settings.mix_dev, settings.split_seed)
    files = raw.files
    truths = {name: _truth(examples, raw, settings) for name, examples in files.items()}
    groups = _groups(raw, settings)
    rows, folds = split_rows(raw, truths["main"] if raw.classes else None, groups, settings)
    preprocessing = _fit_preprocessing(raw, rows["train"].indices, truths["main"], settings)
    needed = {own.origin for own in rows.values()}
    encoded = {name: encode(preprocessing.features, files[name].inputs, dtype) for name in needed}

    def split(origin: str, indices: Array) -> Split:
        own_groups = groups[indices] if groups is not None and origin == "main" else None
        return Split(files[origin], encoded[origin].subset(indices), truths[origin][indices], own_groups)

    splits = {name: split(*own) for name, own in rows.items()}
    pairs = [Fold(split("main", train), split("main", dev)) for train, dev in folds]
    return Dataset(raw, preprocessing, splits, pairs or [Fold(splits["train"], splits["dev"])])


def prepare_whole(raw: RawData, settings: DataConfig, dtype: str) -> Dataset:
    """Every row is in train, in each fold. Dev is some of those rows, since training needs one, and judges nothing."""
    raw = as_one_file(raw)
    truth = _truth(raw.main, raw, settings)
    preprocessing = _fit_preprocessing(raw, np.arange(len(truth)), truth, settings)
    train = Split(raw.main, encode(preprocessing.features, raw.main.inputs, dtype), truth, None)
    folds = [Fold(train, train.drawn(limits.FEWEST_ROWS))] * (settings.folds or 1)
    return Dataset(raw, preprocessing, {"train": train, "dev": Split.joined([fold.dev for fold in folds])}, folds)


def _truth(examples: Examples, raw: RawData, settings: DataConfig) -> Array:
    target = examples.target
    return class_numbers(target, raw.classes, settings.labels) if isinstance(target, TextColumn) else np.asarray(target)


def _groups(raw: RawData, settings: DataConfig) -> Array | None:
    main = raw.main
    if not settings.group_copies:
        return None if main.groups is None else group_codes(main.groups)
    if isinstance(settings.group_copies, tuple):
        return copy_groups(_named_inputs(main, settings.group_copies))
    # A copy may well have an id of its own.
    unused = unused_columns(main.table, raw.schema, np.arange(len(main)), settings)
    used: Table = {name: column for name, column in main.table.items() if name not in unused}
    return copy_groups(used or main.inputs)


def _named_inputs(examples: Examples, wanted: Sequence[str | int]) -> Table:
    """Never by number, since the file's columns are no longer all at hand."""
    names, table = NameIndex(examples.table), Table()
    for own in map(str, wanted):
        if not (name := names.match(own)):
            raise InputError(
                f"{examples.name} has no input named {own!r} (data.group_copies).\n"
                f"{suggestion(own, list(examples.table))}"
            )
        table[name] = examples.table[name]
    return table


def _fit_preprocessing(raw: RawData, train: Array, truth: Array, settings: DataConfig) -> Preprocessing:
    schema, inputs = raw.schema, raw.main.inputs
    target = _fit_target(truth[train], raw.classes, schema.target)
    if isinstance(inputs, Images):
        preprocessing = Preprocessing(schema, target, None, fit_pixels(inputs, train, settings.normalize != "none"))
    else:
        table = fit_features(inputs, schema, train, truth[train], settings)
        used = {name: own for name, own in schema.columns.items() if name not in table.left_out}
        preprocessing = Preprocessing(replace(schema, columns=used), target, table, None)
    if (width := preprocessing.features.width) > limits.ENCODED_WIDTH:
        raise InputError(
            f"An example has {width:,} inputs, over the limit of {limits.ENCODED_WIDTH:,}.\n"
            "Lower data.image_size or data.bins, or drop columns."
        )
    return preprocessing


def _fit_target(truth: Array, classes: tuple[str, ...], name: str) -> Target:
    if np.ptp(truth) == 0:
        value = classes[truth[0]] if classes else truth[0]
        raise InputError(
            f"{name} has only one value in the {counted(len(truth), 'training row')}, {value}, so there is nothing to "
            "learn.\nCheck data.target, and the settings that choose the training rows."
        )
    return Target(classes) if classes else Target((), float(truth.mean()), float(truth.std()), bool(truth.min() >= 0))
