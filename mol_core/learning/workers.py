"""Where work runs: threads of this process, and perhaps a Dask cluster.

Every thread does its linear algebra on one core. That leaves no cores oversubscribed, and makes
each sum's order, and so the result, the same for any number of jobs.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from operator import length_hint
from pkgutil import resolve_name
from threading import Semaphore
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from mol_core.errors import InputError, Option

CONNECT_SECONDS = 10
# What a task and its result are made of.
SHARED_MODULES = ("mol_core", "numpy", "pandas", "pyarrow", "sklearn", "lightgbm")

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Workers:
    jobs: int
    threads: ThreadPoolExecutor
    cluster: Any = None

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Results in order, from this process's threads. The function must not call this again."""
        if self.jobs == 1 or length_hint(items) == 1:
            return map(function, items)
        return _in_order(lambda item: self.threads.submit(function, item), items, 2 * self.jobs)

    def map_partitions(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """The same, on the cluster if there is one. Dask runs a lost worker's items again."""
        if self.cluster is None:
            return self.map(function, items)
        # As a task's result the function travels once, and can be made again if it is lost.
        shared = self.cluster.submit(_itself, function, pure=False)
        submit = partial(self.cluster.submit, _on_one_core, shared, pure=False)
        return _in_order(submit, items, 2 * max(1, sum(self.cluster.nthreads().values())))

    def meanwhile(self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Start it in another thread if there is one. The result's function waits for it."""
        return self.threads.submit(function).result if self.jobs > 1 else function

    @contextmanager
    def background(self, most: int) -> Iterator["Background"]:
        """No more tasks than the jobs, or than `most`, are begun and in memory at once."""
        count = min(self.jobs, most)
        threads = ThreadPoolExecutor(count) if self.jobs > 1 else None
        background = Background(threads, Semaphore(count - 1))
        try:
            yield background
        finally:
            background.close()


@dataclass(eq=False)
class Background:
    """Tasks that start at once, and give up their turn while they wait for a promised result.

    The thread that made this has a turn of its own, until it calls `turns.release`.
    """

    threads: ThreadPoolExecutor | None
    turns: Semaphore
    promises: list[Future[Any]] = field(default_factory=list)
    closed: bool = False

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        def in_turn(item: Any) -> Any:
            with self.turns:
                return None if self.closed else function(item)

        return self.threads.map(in_turn, items) if self.threads else map(function, items)

    def promise(self) -> Future[Any]:
        self.promises.append(Future())
        return self.promises[-1]

    def wait(self, promise: Future[Result]) -> Result:
        if promise.done():
            return promise.result()
        self.turns.release()
        try:
            return promise.result()
        finally:
            self.turns.acquire()

    def close(self) -> None:
        self.closed = True
        for promise in self.promises:
            promise.cancel()
        self.turns.release()
        if self.threads:
            self.threads.shutdown(cancel_futures=True)


def _in_order(
    submit: Callable[[Any], Future[Any]], items: Iterable[Any], ahead: int
) -> Iterator[Any]:
    """Few items run ahead, so that finished results do not pile up in memory."""
    running: deque[Future[Any]] = deque()
    for item in items:
        running.append(submit(item))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _itself(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return function


def _on_one_core(function: Callable[[Any], Any], item: Any) -> Any:
    with threadpool_limits(1):
        return function(item)


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    jobs = jobs or joblib.cpu_count()
    with ExitStack() as stack:
        cluster = stack.enter_context(_connect(scheduler)) if scheduler else None
        if cluster is not None:
            _check_cluster(cluster)
        stack.enter_context(threadpool_limits(1))
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        yield Workers(jobs, threads, cluster)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask; install the extra: pip install ".[dask]".'
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address!r}; start one with `dask scheduler`, or drop "
            f"{Option('scheduler')}."
        ) from None


def _check_cluster(client: Any) -> None:
    """Without a worker a task waits for good, and a worker that cannot load a task exits."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler has had no worker for {CONNECT_SECONDS} seconds; start one with "
            f"`dask worker`, or drop {Option('scheduler')}."
        ) from None
    for module in SHARED_MODULES:
        # A function of the standard library, since the worker may lack ours.
        asked = f"{module}:__version__"
        ours, package = resolve_name(asked), "Paretoscope" if module == "mol_core" else module
        for worker, theirs in client.run(resolve_name, asked, on_error="return").items():
            if isinstance(theirs, Exception) or theirs.split(".")[:2] != ours.split(".")[:2]:
                has = "cannot import" if isinstance(theirs, Exception) else f"has {theirs} of"
                raise InputError(
                    f"The Dask worker {worker} {has} {package}; install version {ours} there, as "
                    f"on this machine, or drop {Option('scheduler')}."
                )
