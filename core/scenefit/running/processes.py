"""This machine's worker processes. The module imports little, so that a worker can start while its parent does."""

import atexit
import contextlib
import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from multiprocessing import resource_tracker
from typing import Any

import loky

from scenefit.interfaces import registry

ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # Or compiling kernels, or one large scene, would pass for a leak.
}
IDLE_SECONDS = 60

_setting = ""
_starting: list[Future[Any]] = []


def executor(size: int, setting: str) -> Any:
    """Workers stay warm from one run to the next, for as long as the `setting` is the same."""
    global _setting
    outdated, _setting = _setting not in ("", setting), setting
    if size > 1:
        wait(_starting)  # A pool must be idle to grow.
    with _interrupts_held():
        return loky.get_reusable_executor(
            size,
            timeout=IDLE_SECONDS,
            reuse=False if outdated else "auto",
            initializer=_start,
            initargs=(os.getpid(),),
            env=ENVIRONMENT,
        )


def submit(pool: Any, *call: Any) -> Future[Any]:
    """The pool starts whichever workers it lacks."""
    with _interrupts_held():
        future: Future[Any] = pool.submit(*call)
    return future


def start_early() -> None:
    """Let the first worker import the plugins while this process does the same."""
    if not _setting:
        _starting.append(submit(executor(1, ""), int))


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits the block, so Ctrl-C cannot reach it while its interpreter starts."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == started_by:
            time.sleep(0.2)
        os._exit(1)

    started_by = parent if os.name == "posix" else os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    # The libraries' modules are many objects and no garbage. With them out of the way, collecting is quick.
    gc.disable()
    registry.installed()
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
