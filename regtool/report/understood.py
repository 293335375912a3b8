"""What a command says before it trains."""

from regtool.config import Config
from regtool.config.regularizers import active_regularizers, describe_regularizers
from regtool.data.prepare.dataset import Dataset
from regtool.exceptions import counted, listing
from regtool.model.resolving import resolve


def understood(config: Config, dataset: Dataset) -> list[str]:
    stack, training, classes = resolve(config, dataset).stack, config.training, dataset.classes
    net, widths = stack.architecture, stack.architecture.widths
    task = f"classification, {len(classes):,} classes: {listing(classes, 10)}" if classes else "regression"
    network, parts = config.network, list(map(str, widths))
    if network.conv:
        blocks = (f"conv {'+'.join(map(str, block))}" for block in network.blocks)
        parts = ["×".join(map(str, net.inputs)), *blocks, *parts[-1 - len(network.hidden) :]]
    layers = (
        "-".join(parts if len(parts) < 12 else (*parts[:4], "…", *parts[-3:])) + ", batch norm" * network.batch_norm
    )
    ensemble = f", an ensemble of {nets}" if (nets := net.ensemble * len(dataset.folds)) > 1 else ""
    return [
        f"Rows: {dataset.describe_rows()}",
        f"Task: {task}",
        f"Layers: {layers}, {config.network.activation}, {counted(net.parameters, 'parameter')}{ensemble}",
        f"Regularizers: {describe_regularizers(active_regularizers(config))}",
        f"Training: {training.optimizer} at {training.learning_rate:g}, {counted(training.epochs, 'epoch')}, "
        f"batches of {stack.batch_size:,}",
    ]
