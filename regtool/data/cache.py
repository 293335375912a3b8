"""Reads each file once, and prepares it again only when a setting asks for that."""

from regtool.config import Config, DataConfig
from regtool.data.examples import RawData
from regtool.data.prepare.dataset import Dataset, prepare
from regtool.data.read.in_memory import InMemory
from regtool.data.read.loading import load, reading_settings


class DatasetCache:
    def __init__(self, in_memory: InMemory | None = None) -> None:
        """`in_memory` is read in place of the file that it was saved to."""
        self._in_memory = in_memory
        self._raw: dict[DataConfig, RawData] = {}
        self._latest: dict[tuple[DataConfig, str], Dataset] = {}
        self._pinned: dict[Config, Dataset] = {}

    def raw(self, config: Config) -> RawData:
        key = reading_settings(config.data)
        if key not in self._raw:
            at_hand = self._in_memory and self._in_memory.path == config.data.path
            self._raw[key] = load(config.data, self._in_memory if at_hand else None)
        return self._raw[key]

    def pin(self, config: Config, dataset: Dataset) -> None:
        """For folds that no setting describes."""
        self._pinned[config] = dataset

    def for_worker(self, config: Config) -> RawData | Dataset:
        """A worker prepares the data itself, unless the config cannot tell it how."""
        return self._pinned.get(config) or self.raw(config)

    def dataset(self, config: Config) -> Dataset:
        if config in self._pinned:
            return self._pinned[config]
        key = config.data, config.training.dtype
        if key not in self._latest:
            self._latest.clear()  # one encoded copy at a time
            self._latest[key] = prepare(self.raw(config), *key)
        return self._latest[key]
