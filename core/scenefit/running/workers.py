"""Runs a task on many scenes: in this process, in worker processes, or on a Dask cluster."""

import functools
import os
import pickle
import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from scenefit.errors import SpecError, describe
from scenefit.running import fingerprint
from scenefit.spec.experiment import Experiment

Task = Callable[[Experiment, Any], Any]
OnDeath = Callable[[Any, str], Any]

BATCH_SECONDS = 0.25
"""Small scenes travel and are stored in batches of about this much work."""
MAX_BATCH = 64
DEATH = "its worker process died; it may have run out of memory, or crashed a decoder or a plugin"


class Workers(ABC):
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    @abstractmethod
    def map(self, task: Task, items: Sequence[Any], on_death: OnDeath) -> Generator[list[Any], None, None]:
        """Batches of `task(experiment, item)`, as they finish. `on_death` stands in where an item kills its worker."""


class InProcess(Workers):
    """Does the work here. If it has not finished within `patience` seconds, it hands the rest to `helpers`."""

    def __init__(self, experiment: Experiment, helpers: Workers | None = None, patience: float = 1.5) -> None:
        super().__init__(experiment)
        self._helpers, self._patience = helpers, patience

    def map(self, task: Task, items: Sequence[Any], on_death: OnDeath) -> Generator[list[Any], None, None]:
        pending, size, began = deque(items), 1, time.perf_counter()
        while pending:
            if self._helpers and len(pending) > 1 and time.perf_counter() - began > self._patience:
                yield from self._helpers.map(task, pending, on_death)
                return
            results, size = _run_batch(task, self.experiment, _take(pending, size))
            yield results


class Pool(Workers):
    """Keeps a bounded number of batches in flight, and finds out which scene it was when a worker dies."""

    while_waiting: Callable[[], object] | None = None
    """Called once, when the first batches are on their way."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many batches can run at once."""

    @abstractmethod
    def submit(self, *call: Any) -> Future[Any]: ...

    @abstractmethod
    def is_death(self, error: BaseException) -> bool: ...

    @abstractmethod
    def abandon(self, futures: Iterable[Future[Any]]) -> None: ...

    def check(self) -> None:
        """Raise if there is no point in waiting any longer."""

    @functools.cached_property
    def _payload(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(self.experiment))
        except Exception as error:
            raise SpecError(f"a component cannot be sent to workers ({describe(error)}); run it with jobs=1") from error

    def map(self, task: Task, items: Sequence[Any], on_death: OnDeath) -> Generator[list[Any], None, None]:
        pending, batch_size = deque(items), 1
        running: dict[Future[Any], list[Any]] = {}
        # A death fails every batch in flight. Their items run again one at a time, so that the blame is certain.
        suspects: deque[Any] = deque()
        try:
            while pending or suspects or running:
                alone = bool(suspects) and not running
                if alone:
                    batch = _take(suspects, 1)
                    running[self.submit(_run_sent, task, self._payload, batch)] = batch
                while pending and not alone and not suspects and len(running) < 2 * self.size:
                    batch = _take(pending, min(batch_size, 1 + len(pending) // (2 * self.size)))
                    running[self.submit(_run_sent, task, self._payload, batch)] = batch
                for future in self._some_of(running):
                    batch, error = running.pop(future), future.exception()
                    if error is None or not self.is_death(error):
                        results, batch_size = future.result()
                        yield results
                    elif alone:
                        yield [on_death(batch[0], DEATH)]
                    else:
                        suspects += batch
        finally:
            if running:
                self.abandon(running)

    def _some_of(self, running: Iterable[Future[Any]]) -> set[Future[Any]]:
        chore, self.while_waiting = self.while_waiting, None
        if chore:
            chore()
        while not (done := wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done):
            self.check()
        return done


class Processes(Pool):
    """Worker processes on this machine. They stay warm for the next run, for as long as the code is the same."""

    def __init__(self, experiment: Experiment, jobs: int | None) -> None:
        super().__init__(experiment)
        self._jobs, self._most_items = jobs, 1

    def map(self, task: Task, items: Sequence[Any], on_death: OnDeath) -> Generator[list[Any], None, None]:
        self._most_items = max(self._most_items, len(items))  # No worker starts that would have nothing to do.
        return super().map(task, items, on_death)

    @functools.cached_property
    def size(self) -> int:
        import loky

        return self._jobs or int(loky.cpu_count())

    @functools.cached_property
    def _setting(self) -> str:
        """All that a warm worker would have out of date."""
        code = fingerprint.of_packages(fingerprint.imports(self.experiment))
        return fingerprint.digest(code, sys.path, Path.cwd(), dict(os.environ))

    def submit(self, *call: Any) -> Future[Any]:
        import loky

        from scenefit.running import processes

        self._executor = processes.executor(min(self.size, self._most_items), self._setting)
        try:
            return processes.submit(self._executor, *call)
        except loky.BrokenProcessPool as error:  # A worker died this instant.
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def is_death(self, error: BaseException) -> bool:
        from loky.process_executor import TerminatedWorkerError

        return isinstance(error, TerminatedWorkerError)

    def abandon(self, futures: Iterable[Future[Any]]) -> None:
        self._executor.shutdown(kill_workers=True)


def _take(pending: deque[Any], count: int) -> list[Any]:
    return [pending.popleft() for _ in range(min(count, len(pending)))]


def one_thread() -> AbstractContextManager[Any]:
    """Scenes are the unit of parallel work, and threaded sums would round differently from one set-up to the next."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _run_batch(task: Task, experiment: Experiment, batch: list[Any]) -> tuple[list[Any], int]:
    """The results, and how large a batch of such items should be."""
    began = time.perf_counter()
    with one_thread():
        results = [task(experiment, item) for item in batch]
    fitting = int(BATCH_SECONDS * len(batch) / (time.perf_counter() - began))
    return results, max(1, min(fitting, 4 * len(batch), MAX_BATCH))


@functools.lru_cache(maxsize=1)
def _received(payload: bytes) -> Any:
    try:
        return pickle.loads(payload)
    except Exception as error:
        raise SpecError(f"a worker cannot load the experiment ({describe(error)}); install its plugins there") from None


def _run_sent(task: Task, payload: bytes, batch: list[Any]) -> tuple[list[Any], int]:
    return _run_batch(task, _received(payload), batch)
