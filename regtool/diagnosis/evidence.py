"""What a diagnosis is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from regtool.array_types import Array
from regtool.config import Config, DataConfig
from regtool.config.schema import DiagnosisConfig
from regtool.config.yaml_text import inline
from regtool.diagnosis.error_findings import ErrorFindings
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import Measure, Results
from regtool.diagnosis.rivals import Comparison, Corrections
from regtool.exceptions import counted, listing

Status = Literal["completed", "diverged", "interrupted"]


@dataclass(frozen=True)
class WildValue:
    column: str
    value: float
    rows: int  # of train

    @property
    def spelled(self) -> str:
        return f"{self.value:.15g}"

    def describe(self) -> str:
        return f"{self.column} is {self.spelled} in {counted(self.rows, 'training row')}, far beyond its other values"


@dataclass(frozen=True)
class Individuals:
    """They have several rows each, with like targets.

    They are known by an `id`; by `traits`, such as height and schooling; or by a `key`, such as a store or a country.
    """

    known_by: Literal["id", "traits", "key"]
    columns: tuple[str, ...]
    in_test_file: bool = False  # most of whose rows are of individuals that the training file has

    @property
    def may_return(self) -> bool:
        """In new rows. Then they need not be kept apart."""
        return self.known_by == "key" or self.in_test_file

    @property
    def grouping(self) -> tuple[str, str | list[str]]:
        """The setting that keeps each one's rows in one split."""
        if self.known_by == "traits":
            return "data.group_copies", list(self.columns)
        return "data.group_by", self.columns[0]

    @property
    def grouping_line(self) -> str:
        return f"{self.grouping[0]}: {inline(self.grouping[1])}"

    def describe(self) -> str:
        seem = " seem to be one individual's, and" if self.known_by == "traits" else ""
        return f"Rows with the same {listing(self.columns, 4)}{seem} have like targets"


@dataclass(frozen=True)
class SourceRun:
    """The run whose config was trained again on every row."""

    name: str
    headline: str
    errors: dict[str, Estimate]  # of its held-out rows


@dataclass(frozen=True)
class DataFacts:
    measure: Measure
    rows: dict[str, int]  # by split
    classes: tuple[str, ...] = ()
    class_counts: tuple[int, ...] = ()  # in train
    imbalanced: bool = False
    unseen_classes: tuple[str, ...] = ()  # held out, but not in train
    images: bool = False
    image_sides: tuple[int, ...] = ()  # height and width
    target: str = ""
    columns: int = 0  # of a table, that the net learns from
    width: int = 0
    number_inputs: int = 0  # before any bins are added
    input_sizes: tuple[float, float] = (1.0, 1.0)  # the smallest spread, and the largest root mean square
    dev_may_differ: bool = False
    test_may_differ: bool = False
    drift: tuple[str, ...] = ()  # the columns in which such a dev set is unlike train, the most first
    repeated_rows: int = 0
    telling_columns: tuple[str, ...] = ()  # that all but give the target
    time_columns: tuple[str, ...] = ()  # that the rows should be ordered by
    individuals: Individuals | None = None
    wild_values: tuple[WildValue, ...] = ()
    constant_train_error: float | None = None
    baselines: dict[str, Estimate] = field(default_factory=dict)  # on train-dev if there is one, else on dev
    dev_baselines: dict[str, Estimate] = field(default_factory=dict)  # where the others are on train-dev
    refit_of: SourceRun | None = None  # then train is the only split

    @property
    def side(self) -> int:
        """The shorter one of the pictures; 0 for a table."""
        return min(self.image_sides, default=int(self.images))

    @property
    def baselines_split(self) -> str:
        return "train_dev" if "train_dev" in self.rows else "dev"

    @property
    def baselines_by_split(self) -> dict[str, dict[str, Estimate]]:
        both = {"dev": self.dev_baselines, self.baselines_split: self.baselines}
        return {split: both[split] for split in ("train_dev", "dev") if both.get(split)}


@dataclass(frozen=True)
class TrainingFacts:
    status: Status
    epochs: int = 0
    best_epoch: int = 0
    parameters: int = 0
    optimism: float = 0.0  # of the judged error, from choosing the epoch
    averaging: float = 0.0  # what the average of the folds' nets wins over each alone
    dead_units: tuple[float, ...] = ()  # share of each hidden layer
    seconds: float = 0.0
    starting_cost: float | None = None  # J before the first step
    log_activations: tuple[float, ...] = ()  # then too, by layer: log₁₀ of their root mean square
    log_gradients: tuple[float, ...] = ()  # and of ‖dW‖

    @property
    def corrections(self) -> Corrections:
        return Corrections(self.optimism, self.averaging)


@dataclass(frozen=True)
class Remedy:
    title: str
    set: dict[str, Any] = field(default_factory=dict)
    command: str | None = None
    gain: Estimate | None = None  # once probed
    helps: bool | None = None
    hurts: bool | None = None


@dataclass(frozen=True)
class Probe:
    """What training the remedies showed."""

    remedies: tuple[Remedy, ...]
    rivals: dict[str, Estimate]  # held-out errors, like the baselines
    more_data: str


@dataclass(frozen=True)
class EstimatorFacts:
    """Of a scikit-learn estimator, or of a pipeline's last step."""

    name: str
    prefix: str  # of its parameters in the pipeline
    parameters: dict[str, float | None]  # those that are numbers, or not set
    data: DataConfig
    diagnosis: DiagnosisConfig


@dataclass(frozen=True)
class Evidence:
    """Bare error rates fill the first two fields; a run fills them all."""

    data: DataFacts
    errors: dict[str, Estimate]  # as shares, by split; `folds` is the pooled held-out rows
    training: TrainingFacts = field(default_factory=lambda: TrainingFacts("completed"))
    history: Mapping[str, Array] = field(default_factory=dict)
    config: Config | None = None
    run: Path | None = None
    search_optimism: float = 0.0  # from choosing this run among trials
    probe: Probe | None = None
    comparison: Comparison | None = None  # with the rivals
    error_findings: ErrorFindings | None = None
    reading: str = ""  # how another model's predictions were taken
    estimator: EstimatorFacts | None = None  # in place of a config

    @classmethod
    def of_training(
        cls,
        data: DataFacts,
        results: Mapping[str, Results],
        training: TrainingFacts,
        history: Mapping[str, Array],
        config: Config,
    ) -> Evidence:
        return cls(
            data, {split: data.measure.estimate(own) for split, own in results.items()}, training, history, config
        )

    @property
    def judged(self) -> str:
        return "folds" if "folds" in self.data.rows else "dev"

    @property
    def optimism(self) -> float:
        return self.training.optimism + self.search_optimism

    @property
    def corrected(self) -> Estimate:
        """The dev error of what is delivered, without the luck of having been chosen."""
        corrected = self.errors[self.judged] + self.training.corrections.applied("dev")
        return corrected.shifted(self.search_optimism).at_least(0)

    @property
    def like_train(self) -> Estimate:
        """The error on held-out rows that are like train's."""
        return self.errors.get("train_dev") or self.corrected

    @property
    def mismatch(self) -> Estimate | None:
        return self.corrected - self.errors["train_dev"] if "train_dev" in self.errors else None

    @property
    def is_ordered(self) -> bool:
        """Whether dev and test are later periods than train."""
        own = self.config or self.estimator
        return bool(own and own.data.order_by is not None and not own.data.own_dev)

    @property
    def digits(self) -> int:
        """The decimals of a point that are worth printing."""
        return 2 if self.corrected.value < 0.02 else 1
