"""Jobs on Dask distributed. Workers need regtool installed, but no shared files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from regtool import feedback
from regtool.data.cache import DatasetCache
from regtool.exceptions import InputError, missing_extra
from regtool.execution.jobs import Job, JobResults
from regtool.execution.local import numbered_job, with_progress
from regtool.version import VERSION

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30


class ClusterWorkers:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("--cluster", "cluster") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address, self._sent = address, dict[int, Any]()
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as fault:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {fault}.\n"
                "Check the address, such as tcp://127.0.0.1:8786, and that `dask scheduler` runs there."
            ) from None
        try:
            self._require_workers()
        except BaseException:
            self.close()
            raise
        self.count = max(1, sum(self._client.nthreads().values()))

    def run(self, jobs: Sequence[Job], datasets: DatasetCache) -> JobResults:
        return with_progress(self._until_done(jobs, datasets), jobs)

    def close(self) -> None:
        self._client.close()

    def _until_done(self, jobs: Sequence[Job], datasets: DatasetCache) -> JobResults:
        from distributed import KilledWorker, as_completed

        waiting = dict(enumerate(jobs))
        while waiting:
            self._require_workers()
            futures = [
                self._client.submit(
                    numbered_job, index, replace(job, checkpoint=None), self._data(job, datasets), pure=False
                )
                for index, job in waiting.items()
            ]
            for future in as_completed(futures, loop=self._client.loop):
                # Dask itself reruns a lost worker's jobs, but cancels those whose data went with it.
                if not future.cancelled():
                    try:
                        index, fits = future.result()
                    except KilledWorker:
                        raise InputError(
                            "One job has killed several workers in turn.\nGive them more memory."
                        ) from None
                    del waiting[index]
                    yield index, fits

    def _data(self, job: Job, datasets: DatasetCache) -> Any:
        raw = datasets.raw(job.configs[0])
        if id(raw) not in self._sent or self._sent[id(raw)].status != "finished":
            (self._sent[id(raw)],) = self._client.scatter([raw], hash=False, direct=False)
        return self._sent[id(raw)]

    def _require_workers(self) -> None:
        try:
            if not self._client.nthreads():
                feedback.say(f"Waiting for a worker to join {self._address}.")
                self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            versions = set(self._client.run(_installed_version, on_error="return").values())
        except OSError, RuntimeError:
            raise InputError(
                f"The cluster at {self._address} has no worker, or is gone.\n"
                f"Start one with `dask worker {self._address}`, and repeat the command: finished trials are kept."
            ) from None
        if any(found != VERSION and not isinstance(found, OSError) for found in versions):
            raise InputError(f"Not every worker has regtool {VERSION}.\nInstall the same version on each.")


def _installed_version() -> str:
    return VERSION
