"""The experiment's settings: their schema, and reading, changing and writing them."""

from regtool.config.changes import changed, flatten, parse_assignments, resolve_key, value_at
from regtool.config.loading import dump_config, load_config, parse_config
from regtool.config.schema import Config, DataConfig

__all__ = [
    "Config",
    "DataConfig",
    "changed",
    "dump_config",
    "flatten",
    "load_config",
    "parse_assignments",
    "parse_config",
    "resolve_key",
    "value_at",
]
