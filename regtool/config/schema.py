"""Every setting, with its default and its meaning. docs/config.md is generated from this file."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from regtool import limits
from regtool.config.values import (
    Auto,
    ColumnName,
    Count,
    FilePath,
    Kept,
    Listed,
    NotBoolean,
    Percentage,
    Positive,
    Rate,
    Seed,
    Share,
    StatedError,
    Strength,
    Text,
)
from regtool.exceptions import counted

Task = Literal["classification", "regression"]
Metric = Literal["error", "balanced_error", "auc", "log_loss", "rmse"]
Kind = Literal["number", "category", "date", "time"]


@dataclass(frozen=True)
class LayerSpec:
    """`kind` names a file in engine/layers, whose class takes the `arguments`."""

    kind: str
    arguments: tuple[int | str, ...] = ()


class Conflict(ValueError):
    """Settings that are each valid but do not fit together. `key` is the one to point at."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def about(default: Any, description: str, **more: Any) -> Any:
    return Field(default, description=description, **more)


def section(kind: Any) -> Any:
    return Field(default_factory=kind)


class Section(BaseModel):
    # Building one schema for the whole tree, when first used, starts a command sooner.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __hash__(self) -> int:
        """Equal settings are one key, in a cache or a stack."""
        return hash(tuple(frozenset(value.items()) if isinstance(value, dict) else value for _, value in self))


class GenerateConfig(Section):
    kind: Literal["moons", "circles", "spirals", "gaussians", "curve", "glyphs"] = about(
        ..., "`curve` is regression, `glyphs` are 16×16 images of ten digits; the others have two classes."
    )
    rows: Count = about(1000, "Examples in all.")
    noise: Strength = about(0.2, "Standard deviation of the noise on points, targets or pixels.")
    features: Count = about(2, "Inputs. Those beyond the ones that the shape needs are noise.")
    bayes_error: Annotated[float, Field(gt=0, le=0.5), Percentage] = about(
        0.1, "For `gaussians`, in place of `noise`: the error of the best possible classifier."
    )


class DataConfig(Section):
    path: FilePath | None = about(None, "A table, an npz, mat or h5 file, or a folder of IDX files or images.")
    generate: GenerateConfig | None = about(None, "Generated data, instead of `path`.")
    dev_path: FilePath | None = about(None, "Your own dev set. Test then never comes from `path`.")
    test_path: FilePath | None = about(None, "Your own test set.")
    target: ColumnName | None = about(None, "A column's name or its number from 1; in an array file, a key.")
    inputs: Text | None = about(None, "In an array file, the key of X.")
    dev_inputs: Text | None = about(None, "The key of dev's X, in `dev_path` or else in `path`.")
    dev_target: Text | None = about(None, "The key of dev's y.")
    test_inputs: Text | None = about(None, "The key of test's X, in `test_path` or else in `path`.")
    test_target: Text | None = about(None, "The key of test's y.")
    drop: Annotated[tuple[ColumnName, ...], Listed] = about((), "Columns to leave out.")
    types: dict[Text, Kind] = about({}, "Columns' kinds, where the guess is wrong: `{zip: category}`.")
    missing: Annotated[tuple[Text, ...], Listed] = about((), "More marks of a gap, such as `-200`.")
    labels: dict[Text, Text] = about({}, "Spellings of a class to replace: `{'>50K.': '>50K'}`.")
    separator: Literal["auto", ",", ";", "|", "tab", "space"] = about("auto", "Between a text file's cells.")
    decimal: Literal["auto", ".", ","] = about("auto", "The decimal mark; the other one marks thousands.")
    date_order: Literal["auto", "dmy", "mdy", "ymd"] = about("auto", "How to read 01/02/2024.")
    header: Auto | Count | Literal["none"] = about("auto", "The line that names the columns.")
    skip_rows: Annotated[tuple[Text, ...], Listed] = about(
        (), "Leave out rows whose first filled cell is one of these: `[Total]`."
    )
    sheet: Text | None = about(None, "A workbook's sheet, where several hold data.")
    image_size: Auto | Count | tuple[Count, Count] = about(
        "auto", "Side, or height and width. `auto` keeps an array's, and a folder's up to 64×64, else takes 32."
    )
    image_color: Literal["auto", "grey", "color"] = about("auto", "`auto` is grey if every image is.")
    image_shape: Annotated[tuple[Count, ...], Field(min_length=2, max_length=3)] | None = about(
        None, "Reads flat rows as pixels: `[height, width]` or `[height, width, channels]`."
    )
    task: Auto | Task = about("auto", "`auto` looks at the target's values.")
    split: Auto | Annotated[tuple[Strength, ...], Field(min_length=2, max_length=3)] = about(
        "auto", "`[train, dev, test]` or `[train, dev]` in percent. `auto`: 60/20/20, 10,000 at most for each."
    )
    split_seed: Seed = about(0, "Of the split and of generated data; apart from `seed`, so repeats share rows.")
    train_dev: Auto | Share = about(
        "auto", "Share of train held out to tell variance from mismatch. `auto`: 10% with own dev or `order_by`."
    )
    train_rows: Count | None = about(None, "Use only this many training rows.")
    mix_dev: Share = about(0.0, "Share of your own dev set that moves to train, against mismatch.")
    folds: Annotated[int, Field(ge=2, le=100), NotBoolean] | None = about(
        None, "Cross-validate train + dev, and deliver the average of the folds' nets."
    )
    group_by: ColumnName | None = about(None, "Rows that share this column's value stay in one split.")
    group_copies: bool | Annotated[tuple[ColumnName, ...], Field(min_length=1)] = about(
        False, "Rows with the same inputs stay in one split. With a list, those that agree in these inputs."
    )
    order_by: ColumnName | Annotated[tuple[ColumnName, ...], Field(min_length=1)] | None = about(
        None, "The latest rows by this column, or by several such as `[year, month, day]`, become dev and test."
    )
    normalize: Literal["standard", "robust", "squashed", "none"] = about(
        "standard", "Mean and standard deviation, or median and interquartile range. `squashed` also tames outliers."
    )
    bins: Annotated[int, Field(ge=0, le=256), NotBoolean] = about(
        0, "Also encode each number piecewise-linearly over this many quantile bins."
    )

    max_levels: Auto | Count = about(
        "auto", "Of a category; rarer ones share one input. `auto` is 200, or 2,000 where those tell the target."
    )
    min_level_rows: Auto | Count = about(
        "auto", "A level with fewer training rows shares that input too. `auto` is 5, or 2 in under 500 rows."
    )

    @property
    def image_sides(self) -> tuple[int, int] | None:
        size = self.image_size
        return None if size == "auto" else (size, size) if isinstance(size, int) else size

    @property
    def image_channels(self) -> int | None:
        return {"auto": None, "grey": 1, "color": 3}[self.image_color]

    @property
    def order_columns(self) -> tuple[str | int, ...]:
        return self.order_by if isinstance(self.order_by, tuple) else () if self.order_by is None else (self.order_by,)

    @property
    def is_grouped(self) -> bool:
        """By columns that are named."""
        return self.group_by is not None or isinstance(self.group_copies, tuple)

    @property
    def own_dev(self) -> bool:
        return bool(self.dev_path or self.dev_inputs)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if (self.path is None) == (self.generate is None):
            raise Conflict("data", "needs either path or generate.\nWrite one, such as path: data.csv.")
        if self.split != "auto":
            if 0 in self.split[:2]:
                cause = "train to learn from" if self.split[0] == 0 else "dev to judge by"
                raise Conflict("data.split", f"leaves no rows for {cause}.\nGive both a part, as in [80, 20].")
            if (total := round(sum(self.split), 6)) not in (1, 100):
                raise Conflict(
                    "data.split", f"adds up to {total:g}.\nMake the parts add up to 100, as in [60, 20, 20]."
                )
        if self.group_copies and self.group_by is not None:
            raise Conflict(
                "data.group_copies", "and group_by both say which rows stay together.\nRemove one of the two."
            )
        if self.folds and (self.own_dev or self.order_by is not None):
            cause = "an own dev set is meant to differ" if self.own_dev else "order_by keeps later rows apart"
            raise Conflict("data.folds", f"mixes train and dev rows, but {cause}.\nRemove one of the two.")
        return self


Block = Count | Annotated[tuple[Count, ...], Field(min_length=1, max_length=limits.CONVOLUTIONS_A_BLOCK)]


class NetworkConfig(Section):
    conv: Annotated[tuple[Block, ...], Field(max_length=limits.LAYERS), Listed] = about(
        (), "For images: channels of each block of 3×3 convolution and 2×2 pooling. `[[32, 32], 64]` convolves twice."
    )
    hidden: Annotated[tuple[Count, ...], Field(max_length=limits.LAYERS), Listed] = about(
        (256, 128), "Units in each hidden layer. `[]` is logistic or linear regression."
    )
    activation: Literal["relu", "tanh", "sigmoid"] = about("relu", "Of the blocks and hidden layers.")
    batch_norm: bool = about(False, "Normalize before each activation, in blocks and hidden layers.")
    init: Literal["auto", "he", "xavier", "small"] = about(
        "auto", "Starting weights. `auto` is `he` for ReLU, else `xavier`; `small` is 0.01 × normal."
    )
    init_scale: Positive = about(
        1.0, "Multiplies the starting weights. In a deep net, 0.5 makes the signal vanish and 1.5 explode."
    )
    output_init_scale: Positive = about(1.0, "Multiplies the last layer's starting weights, besides `init_scale`.")
    ensemble: Annotated[int, Field(ge=1, le=64), NotBoolean] = about(
        1, "Train this many nets, in each fold, and average their logits."
    )
    input_scale: bool = about(False, "Learn a scale for each input. Not with `conv`.")

    @property
    def blocks(self) -> list[tuple[int, ...]]:
        return [block if isinstance(block, tuple) else (block,) for block in self.conv]

    def layers(self, outputs: int) -> tuple[LayerSpec, ...]:
        specs = [LayerSpec("dropout", (0,)), *[LayerSpec("input_scale")] * self.input_scale]
        specs += [LayerSpec("channel_rows")] * bool(self.conv)
        activation = [*[LayerSpec("batch_norm")] * self.batch_norm, LayerSpec("activation", (self.activation,))]
        for place, block in enumerate(self.blocks, start=1):
            # Batch norm's shift takes the place of the biases.
            *firsts, last = (LayerSpec("conv", (channels, int(not self.batch_norm))) for channels in block)
            specs += [spec for conv in firsts for spec in (conv, *activation)]
            specs += [last, LayerSpec("max_pool"), *activation, LayerSpec("dropout", (place,))]
        for place, units in enumerate(self.hidden, start=len(self.conv) + 1):
            specs += [LayerSpec("dense", (units,)), *activation, LayerSpec("dropout", (place,))]
        return *specs, LayerSpec("dense", (outputs,))

    def keep_probs(self, given: float | tuple[float, ...]) -> tuple[float, ...]:
        """One for each block and hidden layer. A single number drops what the dense layers read."""
        blocks, hidden = len(self.conv), len(self.hidden)
        if not isinstance(given, tuple):
            given = (given,) * (hidden + bool(blocks))
        elif len(given) != hidden:
            return given
        return (1.0,) * (blocks + hidden - len(given)) + given


class AugmentationConfig(Section):
    flip: bool = about(False, "Mirror half of the images. Wrong for digits and text.")
    translate: Share = about(0.0, "Greatest shift, as a share of the side.")
    rotate: Annotated[float, Field(ge=0, le=180), NotBoolean] = about(0.0, "Greatest turn, in degrees.")
    zoom: Share = about(0.0, "Greatest change of size, as a share.")
    crop: Kept = about(1.0, "Least part of the side that a random crop keeps.")
    distort: Annotated[float, Field(ge=0, le=100), NotBoolean] = about(
        0.0, "Elastic warp. 1 suits handwriting: about a pixel in 28."
    )
    noise: Strength = about(0.0, "Standard deviation of noise on the normalized inputs. Tables too.")

    @property
    def active(self) -> dict[str, Any]:
        return {name: value for name, value in self if value != AugmentationConfig.model_fields[name].default}


class EarlyStoppingConfig(Section):
    patience: Count = about(10, "Epochs without a better dev error before stopping. The best one is delivered.")


def _switch(value: Any) -> Any:
    words: dict[str, Any] = {"true": {}, "yes": {}, "on": {}, "false": None, "no": None, "off": None}
    return words.get(str(value).lower(), value)


def _blank(value: Any) -> Any:
    return {} if value is None or value is False else value


class RegularizationConfig(Section):
    lambd: Strength = about(0.0, "L2: the cost gains λ/(2m)·Σ‖W‖². `lambd` is accepted too.", alias="lambda")
    l1: Strength = about(0.0, "The cost gains l1/m·Σ abs(W).")
    keep_prob: Kept | tuple[Kept, ...] = about(
        1.0,
        "Dropout: one number, for the hidden layers and the last block; or a list, of all blocks and hidden layers.",
    )
    input_keep_prob: Kept = about(1.0, "Dropout on the inputs.")
    max_norm: Positive | None = about(None, "Bound on the norm of each unit's incoming weights.")
    weight_decay: Strength = about(0.0, "Decoupled: W *= 1 − rate·weight_decay. Not `lambda` under Adam.")
    label_smoothing: Share = about(0.0, "Share of each target that is spread over all classes.")
    augmentation: Annotated[AugmentationConfig, BeforeValidator(_blank)] = section(AugmentationConfig)
    early_stopping: Annotated[EarlyStoppingConfig | None, BeforeValidator(_switch)] = about(None, "Off unless written.")


class TrainingConfig(Section):
    optimizer: Literal["adam", "sgd", "momentum", "rmsprop", "muon"] = about(
        "adam", "`sgd` is plain gradient descent. `muon` needs far fewer steps, of large batches."
    )
    loss: Literal["auto", "poisson"] = about(
        "auto", "`auto` is cross-entropy or squared error. `poisson` is for a number that is never negative."
    )
    learning_rate: Positive = about(1e-3, "The course's α.")
    beta1: Share = about(0.9, "Of momentum, Adam and Muon.")
    beta2: Auto | Share = about("auto", "`auto` is 0.999 for Adam and 0.9 for RMSprop.")
    schedule: Literal["constant", "cosine"] = about("constant", "`cosine` warms up over 5% of the steps first.")
    epochs: Annotated[int, Field(ge=1, le=limits.EPOCHS), NotBoolean] = about(50, "Passes over the training set.")
    batch_size: Count | Literal["full"] = about(128, "Examples a step.")
    clip_norm: Positive | None = about(None, "Bound on the norm of the loss's gradient.")
    class_weights: Literal["balanced"] | None = about(None, "`balanced` gives each class equal weight.")
    dtype: Literal["float32", "float64"] = about("float32", "Of the weights and all arithmetic.")
    threads: Auto | Annotated[int, Field(ge=1, le=1024), NotBoolean] = about(
        "auto", "The last digits depend on it, so a run saves the number used."
    )


class DiagnosisConfig(Section):
    human_error: StatedError | None = about(None, "Or the Bayes error: `2%`, `0.02`, or in regression an RMSE.")
    tolerance: Rate = about(0.02, "A gap above it is high. In regression, a share of the target's variance.")
    metric: Auto | Metric = about("auto", "`auto` is `balanced_error` where a class is over ten times another.")
    costs: dict[Text, Positive] = about(
        {}, "Of missing a row of a class, the others costing 1: `{Yes: 5}`. They move the cut, and weigh the errors."
    )
    rivals: bool = about(True, "Fit other models on the same rows, to say what can be won. Once for each split.")
    examples: bool = about(False, "Show raw rows and pictures in the reports, which are made to be sent.")


class Config(Section):
    name: Text | None = about(None, "Of the run folder. By default the data's.")
    seed: Seed = about(0, "Of the weights, batch order, dropout and augmentation.")
    data: DataConfig
    network: Annotated[NetworkConfig, BeforeValidator(_blank)] = section(NetworkConfig)
    regularization: Annotated[RegularizationConfig, BeforeValidator(_blank)] = section(RegularizationConfig)
    training: Annotated[TrainingConfig, BeforeValidator(_blank)] = section(TrainingConfig)
    diagnosis: Annotated[DiagnosisConfig, BeforeValidator(_blank)] = section(DiagnosisConfig)

    @property
    def keep_probs(self) -> tuple[float, ...]:
        return self.network.keep_probs(self.regularization.keep_prob)

    @property
    def fingerprint(self) -> str:
        """For naming files. In memory, the config itself is the key."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def init(self) -> Literal["he", "xavier", "small"]:
        if self.network.init != "auto":
            return self.network.init
        return "he" if self.network.activation == "relu" else "xavier"

    @model_validator(mode="after")
    def _one_keep_prob_a_layer(self) -> Self:
        blocks = len(self.network.conv)
        layers = blocks + len(self.network.hidden)
        if len(self.keep_probs) != layers:
            example = [0.5, *[0.8] * (layers - 1)][: min(layers, 6)]
            raise Conflict(
                "regularization.keep_prob",
                f"has {counted(len(self.keep_probs), 'value')}, but the network has "
                f"{(counted(blocks, 'block') + ' and ') * bool(blocks)}{counted(layers - blocks, 'hidden layer')}.\n"
                f"Give one per {'block and ' * bool(blocks)}hidden layer, such as {example}, or one number for all.",
            )
        return self

    @model_validator(mode="after")
    def _batches_to_normalize(self) -> Self:
        if self.network.batch_norm and self.network.hidden and self.training.batch_size == 1:
            raise Conflict(
                "network.batch_norm",
                "normalizes over a batch, but batch_size is 1.\nMake that 16 or more, or turn it off.",
            )
        return self
