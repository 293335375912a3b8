"""The folder of a sweep, probe, tuning or ablation. The same command finds it again, and its finished trials."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from regtool.config import Config, dump_config
from regtool.files import write_text
from regtool.runs.checkpoints import discard_checkpoints
from regtool.runs.folders import InUse, fingerprint, locked, new_folder, numbered, slug
from regtool.runs.records import to_json
from regtool.runs.run import SEARCH, RunFolder, runs_in
from regtool.version import FORMAT, VERSION


class SearchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def trial(self, label: str, config: Config, data_hash: str) -> RunFolder:
        """One folder for one config on the same data, whatever it was first called."""
        mark = fingerprint(config.fingerprint, data_hash)[:8]
        return RunFolder(next(self.path.glob(f"*-{mark}"), self.path / f"{slug(label)}-{mark}"))

    def finished_runs(self) -> list[RunFolder]:
        """Also those of earlier commands."""
        return [run for run in map(RunFolder, runs_in(self.path)) if run.finished]

    def write_best(self, config: Config) -> Path:
        write_text(path := self.path / "best.yaml", dump_config(config))
        return path


@contextmanager
def open_search(parent: Path, name: str, identity: str) -> Iterator[SearchFolder]:
    mark = to_json({"format": FORMAT, "regtool": VERSION, "identity": identity})

    def candidates() -> Iterator[Path]:
        for _, path in numbered(parent, name):
            if (path / SEARCH).is_file() and (path / SEARCH).read_bytes() == mark.encode():
                yield path
        while True:
            yield new_folder(parent, name, lambda draft: write_text(draft / SEARCH, mark))

    with ExitStack() as held:
        for path in candidates():
            with suppress(InUse):
                held.enter_context(locked(path))
                break
        yield SearchFolder(path)
        discard_checkpoints(path)
