"""Runs a task on many scenes: in this process, or in a pool of others."""

import contextlib
import functools
import math
import pickle
import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from threadpoolctl import ThreadpoolController

from scenefit.errors import SpecError, describe
from scenefit.interfaces.source import Entry
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment

Task = Callable[[Experiment, Any], Any]
OnDeath = Callable[[Any, str], Any]
Batches = Generator[list[Any], None, None]

BATCH_SECONDS = 0.25
"""Scenes travel and are stored in batches of about this much work. That is all that a kill can cost."""
MOST_IN_BATCH = 64
MOST_PIXEL_BYTES = 2**20
"""Scenes from Python carry their pixels. A batch takes no more once it has this many bytes."""
FRAMES_IN_BATCH = 250
"""A jump in a film means decoding from the last key frame, which common encoders put up to 250 frames back."""
DEATH = "its worker process died; it may have run out of memory, or crashed a decoder or a plugin"


class Workers(ABC):
    """Somewhere to run the tasks of one experiment."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    @abstractmethod
    def map(self, task: Task, items: Iterable[Any], on_death: OnDeath) -> Batches:
        """Batches of ``task(experiment, item)``, as they finish.

        Items are taken only as they are needed. ``on_death(item, cause)`` stands in where one kills its worker.
        """

    @contextlib.contextmanager
    def meanwhile(self, function: Callable[..., object], *arguments: Any) -> Iterator[None]:
        """Make a call on this machine: during the block if a worker can, and otherwise before it."""
        function(*arguments)
        yield


class InProcess(Workers):
    """Does the work here."""

    def map(self, task: Task, items: Iterable[Any], on_death: OnDeath) -> Batches:
        results, began = [], time.perf_counter()
        for item in items:
            with one_thread():
                results.append(task(self.experiment, item))
            if time.perf_counter() - began > BATCH_SECONDS:
                yield results
                results, began = [], time.perf_counter()
        yield results


class Pool(Workers):
    """Keeps a bounded number of batches in flight, and finds out which scene it was when a worker dies."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many batches can run at once."""

    @abstractmethod
    def submit(self, *call: Any) -> Future[Any]:
        """Start a call, given as a function and its arguments."""

    @abstractmethod
    def is_death(self, error: BaseException | None) -> bool:
        """Whether a future's error means that a worker died."""

    @abstractmethod
    def abandon(self) -> None:
        """Stop whatever is running."""

    def check(self) -> None:
        """Raise if there is no point in waiting any longer."""

    def map(self, task: Task, items: Iterable[Any], on_death: OnDeath) -> Batches:
        self._batch_size = 1  # Until the first batch shows how long a scene takes.
        batches = self._batches(items)
        running: dict[Future[Any], list[Any]] = {}
        # A death fails every batch in flight. Their items run again one at a time, so that the blame is certain.
        suspects: deque[Any] = deque()
        try:
            while True:
                is_trial = bool(suspects) and not running
                if is_trial:
                    running |= self._start(task, [suspects.popleft()])
                # With two batches a worker, none waits for this process to store the last.
                while not (is_trial or suspects) and len(running) < 2 * self.size and (batch := next(batches, None)):
                    running |= self._start(task, batch)
                if not running:
                    return
                for future in self._some_finished(running):
                    batch = running.pop(future)
                    if not self.is_death(future.exception()):
                        results, self._batch_size = future.result()
                        yield results
                    elif is_trial:
                        yield [on_death(batch[0], DEATH)]
                    else:
                        suspects += batch
        finally:
            if running:
                self.abandon()

    def _batches(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        """Runs of consecutive items. They shrink towards the end, so that the workers finish together."""
        total = left = len(items) if isinstance(items, Sized) else math.inf
        batch: list[Any] = []
        for item in items:
            if batch and not self._has_room(batch, item, left, total):
                yield batch
                left, batch = left - len(batch), []
            batch.append(item)
        if batch:
            yield batch

    def _has_room(self, batch: list[Any], item: Any, left: float, total: float) -> bool:
        if isinstance(item, Entry) and item.files and item.files == batch[-1].files:
            return len(batch) < min(FRAMES_IN_BATCH, total / (2 * self.size))
        if isinstance(item, Scene) and sum(scene.image.nbytes for scene in batch) >= MOST_PIXEL_BYTES:
            return False
        return len(batch) < min(self._batch_size, left / (2 * self.size))

    def _start(self, task: Task, batch: list[Any]) -> dict[Future[Any], list[Any]]:
        return {self.submit(_run_batch, task, self._pickled_experiment, batch): batch}

    def _some_finished(self, running: Iterable[Future[Any]]) -> set[Future[Any]]:
        while not (done := wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done):
            self.check()
        return done

    @functools.cached_property
    def _pickled_experiment(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(self.experiment))
        except Exception as error:
            raise SpecError(f"a component cannot be sent to workers ({describe(error)}); run it with jobs=1") from error


def one_thread() -> contextlib.AbstractContextManager[Any]:
    """Scenes are the unit of parallel work, and threaded sums would round differently from one set-up to the next."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _run_batch(task: Task, pickled_experiment: bytes, batch: list[Any]) -> tuple[list[Any], int]:
    """In a worker: the results, and how large a batch of such items should be."""
    experiment = _unpickled(pickled_experiment)
    began = time.perf_counter()
    with one_thread():
        results = [task(experiment, item) for item in batch]
    seconds_each = (time.perf_counter() - began) / len(batch)
    # Growth is gradual, since a few quick scenes may have been failures.
    return results, max(1, min(int(BATCH_SECONDS / seconds_each), 4 * len(batch), MOST_IN_BATCH))


@functools.lru_cache(maxsize=1)
def _unpickled(pickled_experiment: bytes) -> Any:
    try:
        return pickle.loads(pickled_experiment)
    except Exception as error:
        raise SpecError(f"a worker cannot load the experiment ({describe(error)}); install its plugins there") from None
