"""The instructor's table: no regularizer, each of the config's alone, and all together."""

from dataclasses import dataclass
from pathlib import Path

from regtool.config import Config
from regtool.config.regularizers import active_regularizers, describe_regularizers, switched_off
from regtool.errors import InputError
from regtool.experiments.trials import Trial, Venue, start_search
from regtool.experiments.workbench import Workbench


@dataclass(frozen=True)
class Ablation:
    folder: Path
    trials: dict[str, Trial]  # by label; "none" is first


def ablate(config: Config, seeds: int, venue: Venue) -> Ablation:
    on = active_regularizers(config)
    if not on:
        raise InputError(
            "The config has no regularizer to take apart.\nAdd some, as in --set lambda=1 --set keep_prob=0.8."
        )
    settings = {"none": switched_off(*on)}
    for name in on:
        settings[describe_regularizers({name: on[name]})] = switched_off(*(other for other in on if other != name))
    if len(on) > 1:
        settings["all"] = {}
    bench = Workbench()
    base = bench.resolve(config, trial=True)
    bench.announce(base)
    with start_search("ablate", base, bench, venue, seeds) as search:
        return Ablation(
            search.folder.path, dict(zip(settings, search.train(list(settings.values()), seeds), strict=True))
        )
