"""Holds an experiment's data, read once, and checks each config against it before anything is written."""

from collections.abc import Iterator

from regtool import feedback, limits
from regtool.config import Config
from regtool.config.regularizers import active_regularizers, describe_regularizers
from regtool.config.values import given_error
from regtool.data.prepare.dataset import Dataset, prepare
from regtool.data.read.loading import Loaded, load, reading_key
from regtool.diagnosis.evidence import DataFacts
from regtool.errors import InputError, counted, listing
from regtool.experiments.job import blas_threads
from regtool.experiments.survey import measure_of, survey
from regtool.experiments.translation import memory_needed, plan_of, useful_threads
from regtool.runs.run import RunFolder
from regtool.shell import command


class Workbench:
    def __init__(self) -> None:
        self._loaded: dict[str, Loaded] = {}
        self._facts: dict[str, DataFacts] = {}
        self._latest: dict[str, Dataset] = {}

    def loaded(self, config: Config) -> Loaded:
        key = reading_key(config.data)
        if key not in self._loaded:
            self._loaded[key] = load(config.data)
        return self._loaded[key]

    def dataset(self, config: Config) -> Dataset:
        key = config.data.model_dump_json() + config.training.dtype
        if key not in self._latest:
            self._latest.clear()  # one encoded copy at a time
            self._latest[key] = prepare(self.loaded(config), config.data, config.training.dtype)
        return self._latest[key]

    def facts(self, config: Config) -> DataFacts:
        key = config.data.model_dump_json() + config.diagnosis.metric
        if key not in self._facts:
            with blas_threads(1):  # so that the baselines do not depend on the machine's cores
                self._facts[key] = survey(config, self.dataset(config))
        return self._facts[key]

    def resolve(self, config: Config, trial: bool = False) -> Config:
        """With name, metric and threads filled in. Trials take one thread, so that `--jobs` changes no result."""
        dataset = self.dataset(config)
        _require_fit(config, dataset)
        if (config.data.folds or 0) > dataset.pooled_rows // 2:
            raise InputError(
                f"data.folds is {config.data.folds}, for only {dataset.pooled_rows} rows.\nUse fewer folds."
            )
        plan = plan_of(config, dataset)
        if (parameters := plan.architecture.parameters * config.network.ensemble) > limits.PARAMETERS:
            raise InputError(
                f"The network would have {parameters:,} parameters, over the limit of {limits.PARAMETERS:,}.\n"
                "Make network.hidden smaller."
            )
        limits.require_memory(
            memory_needed(plan), "Training", "Lower training.batch_size, or make network.hidden smaller."
        )
        threads = config.training.threads
        if trial or threads == "auto":
            threads = 1 if trial or config.data.folds else useful_threads(plan)
        source = config.data.generate.kind if config.data.generate else config.data.path and config.data.path.name
        filled = {
            "name": config.name or str(source).partition(".")[0],
            "training": config.training.model_copy(update={"threads": threads}),
            "diagnosis": config.diagnosis.model_copy(
                update={"metric": measure_of(config.diagnosis.metric, dataset).metric}
            ),
        }
        return config.model_copy(update=filled)

    def require_unchanged(self, run: RunFolder) -> None:
        if self.loaded(run.config).digest != run.provenance.data_hash:
            raise InputError(
                f"The data has changed since {run.path} was started: {run.config.data.path or 'the generated set'}.\n"
                f"Put the old data back, or start anew with: {command('train', run.path / 'config.yaml')}"
            )

    def announce(self, config: Config) -> None:
        for line in (*self.loaded(config).reading.notices, *self.dataset(config).notices(), *self._understood(config)):
            feedback.say(line)

    def _understood(self, config: Config) -> Iterator[str]:
        dataset, training = self.dataset(config), config.training
        plan = plan_of(config, dataset)
        net, classes = plan.architecture, dataset.classes

        yield f"Rows: {dataset.describe_rows()}" + (f"; {config.data.folds} folds" if config.data.folds else "")
        task = f"classification, {len(classes):,} classes: {listing(classes, 10)}" if classes else "regression"
        yield f"Task: {task}"
        layers = "-".join(map(str, net.sizes if len(net.sizes) < 12 else (*net.sizes[:4], "…", *net.sizes[-3:])))
        ensemble = f", an ensemble of {net.ensemble}" if net.ensemble > 1 else ""
        yield f"Layers: {layers}, {net.activation}, {counted(net.parameters, 'parameter')}{ensemble}"
        yield f"Regularizers: {describe_regularizers(active_regularizers(config))}"
        yield (
            f"Training: {training.optimizer} at {training.learning_rate:g}, {counted(training.epochs, 'epoch')}, "
            f"batches of {plan.batch_size:,}"
        )


def _require_fit(config: Config, dataset: Dataset) -> None:
    """Settings that suit only some kinds of data."""
    regression, metric = not dataset.classes, config.diagnosis.metric
    if config.diagnosis.human_error is not None:
        given_error(config.diagnosis.human_error, "diagnosis.human_error", regression)
    if dataset.preprocessing.table and (warps := config.regularization.augmentation.active.keys() - {"noise"}):
        raise InputError(
            f"regularization.augmentation: {listing(sorted(warps))} can change only images, but the data is a table.\n"
            "Use noise instead; or, if the columns are pixels, give data.image_shape: [height, width]."
        )
    misfits = {
        "regularization.label_smoothing": regression and config.regularization.label_smoothing,
        "training.class_weights": regression and config.training.class_weights,
        "diagnosis.metric": metric != "auto" and regression != (metric == "rmse"),
    }
    if key := next((key for key, misfit in misfits.items() if misfit), None):
        raise InputError(f"{key} does not apply to {dataset.preprocessing.schema.task}.\nRemove it, or set data.task.")
