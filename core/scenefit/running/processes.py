"""Worker processes on this machine, from loky. They stay warm for the next run, for as long as the code is the same."""

import contextlib
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

from scenefit.running import fingerprint
from scenefit.running.workers import Pool
from scenefit.spec.experiment import Experiment

ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # Or compiling kernels, or one large scene, would pass for a leak.
}
IDLE_SECONDS = 60


class Processes(Pool):
    """A pool of `jobs` processes, or of one a core. It has no more than there are `scenes`, if that is known."""

    def __init__(self, experiment: Experiment, jobs: int | None, scenes: int | None = None) -> None:
        super().__init__(experiment)
        wanted = int(jobs or loky.cpu_count())
        self._size = min(wanted, scenes or wanted)

    @property
    def size(self) -> int:
        return self._size

    def submit(self, *call: Any) -> Future[Any]:
        with _interrupts_held():
            # loky replaces a pool that broke, or that was made with other arguments.
            self._executor = loky.get_reusable_executor(
                self.size,
                timeout=IDLE_SECONDS,
                initializer=_start_worker,
                initargs=(os.getpid(), self._surroundings),
                env=ENVIRONMENT,
            )
            try:
                future: Future[Any] = self._executor.submit(*call)
            except loky.BrokenProcessPool as error:  # A worker died this instant.
                future = Future()
                future.set_exception(error)
        return future

    def is_death(self, error: BaseException | None) -> bool:
        return isinstance(error, TerminatedWorkerError)

    def abandon(self) -> None:
        self._executor.shutdown(kill_workers=True)

    @contextlib.contextmanager
    def meanwhile(self, function: Callable[..., object], *arguments: Any) -> Iterator[None]:
        future = self.submit(function, *arguments)
        try:
            yield
            if self.is_death(future.exception()):
                function(*arguments)
            else:
                future.result()
        finally:
            if not future.done():
                self.abandon()

    @functools.cached_property
    def _surroundings(self) -> str:
        """A digest of all that a warm worker would have out of date."""
        packages = fingerprint.Code.of(self.experiment).packages
        return fingerprint.digest(packages, sys.path, Path.cwd(), dict(os.environ))


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new worker inherits the block, so Ctrl-C cannot make it print a traceback while its interpreter starts."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int, surroundings: str) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed. `surroundings` only tells pools apart."""
    # On Windows, a virtual environment's launcher stands between the two.
    started_by = parent if os.name == "posix" else os.getppid()

    def exit_when_orphaned() -> None:
        while os.getppid() == started_by:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_orphaned, daemon=True).start()
