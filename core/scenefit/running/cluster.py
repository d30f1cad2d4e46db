"""Workers on a Dask cluster. They must have the same plugins, and see the input files at the same paths."""

import contextlib
import functools
import logging
import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any

from scenefit.errors import ScenefitError, SpecError
from scenefit.running import fingerprint
from scenefit.running.workers import Batches, OnDeath, Pool, Task
from scenefit.spec.experiment import Experiment

DASK_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")
CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2
"""Workers come and go, so they are counted this often."""
PATIENCE_SECONDS = 600
"""How long a run waits while the cluster has no workers. A batch system can take minutes to start some."""


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client for the scheduler at an address."""
    try:
        from distributed import Client
    except ImportError:
        raise SpecError("running on a cluster needs Dask; install scenefit[dask]") from None
    with _dask_logs_muted():
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SpecError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            yield client


@contextlib.contextmanager
def _dask_logs_muted() -> Iterator[None]:
    """Dask logs a lost connection with tracebacks. The run reports it in one sentence."""
    levels = {logger: logger.level for logger in map(logging.getLogger, DASK_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


class Cluster(Pool):
    """The workers that a Dask client reaches."""

    def __init__(self, experiment: Experiment, client: Any) -> None:
        super().__init__(experiment)
        self._client, self._executor = client, client.get_executor(pure=False)
        self._threads, self._counted_at, self._had_workers_at = 0, -math.inf, time.monotonic()

    @property
    def size(self) -> int:
        if time.monotonic() - self._counted_at > RECOUNT_SECONDS:
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return max(self._threads, 1)

    @functools.cached_property
    def _code(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(fingerprint.of_packages(fingerprint.defining_packages(self.experiment)).items()))

    def map(self, task: Task, items: Iterable[Any], on_death: OnDeath) -> Batches:
        try:
            yield from super().map(task, items, on_death)
        except Exception as error:
            from distributed.comm import CommClosedError

            if not isinstance(error, CancelledError | CommClosedError) and self._client.status == "running":
                raise
            raise ScenefitError("the Dask scheduler has gone; restart it, and run the same command to resume") from None

    def submit(self, *call: Any) -> Future[Any]:
        return self._executor.submit(_with_same_code, self._code, *call)

    def is_death(self, error: BaseException | None) -> bool:
        from distributed import KilledWorker

        return isinstance(error, KilledWorker)

    def abandon(self) -> None:
        self._executor.shutdown(wait=False)

    def check(self) -> None:
        if self.size and self._threads:  # Asking for the size counts them.
            self._had_workers_at = time.monotonic()
        elif time.monotonic() - self._had_workers_at > PATIENCE_SECONDS:
            raise ScenefitError("the Dask cluster has no workers; start some, and run the same command to resume")


@functools.cache
def _first_seen(package: str) -> str:
    """A worker keeps the code that it imported, even after the files change."""
    return fingerprint.of_packages([package])[package]


def _with_same_code(code: tuple[tuple[str, str], ...], function: Any, *arguments: Any) -> Any:
    for package, digest in code:
        if _first_seen(package) != digest:
            raise SpecError(f"a Dask worker lacks {package} or has another version; install the same, and restart it")
    return function(*arguments)
