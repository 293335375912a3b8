"""The instructor's table: no regularizer, each of the config's alone, and all together."""

from dataclasses import dataclass
from pathlib import Path

from regtool.config.regularizers import active_regularizers, describe_regularizers, switched_off
from regtool.exceptions import InputError
from regtool.search.search import Search
from regtool.search.trials import Trial


@dataclass(frozen=True)
class Ablation:
    folder: Path
    trials: dict[str, Trial]  # by label; "none" is first


def ablate(search: Search, seeds: int) -> Ablation:
    on = active_regularizers(search.base)
    if not on:
        raise InputError(
            "The config has no regularizer to take apart.\nAdd some, as in --set lambda=1 --set keep_prob=0.8."
        )
    settings = {"none": switched_off(*on)}
    for name in on:
        settings[describe_regularizers({name: on[name]})] = switched_off(*(other for other in on if other != name))
    if len(on) > 1:
        settings["all"] = {}
    with search.opened("ablate", seeds):
        trials = search.train(list(settings.values()), seeds)
    return Ablation(search.folder.path, dict(zip(settings, trials, strict=True)))
