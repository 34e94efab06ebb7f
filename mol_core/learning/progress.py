"""Progress reports, and the time that each stage took."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Hears the current stage in plain words, and the share of all work that is done.
Progress = Callable[[str, float], None]

# Work shorter than this needs no bar.
QUIET_SECONDS = 1.5


class Clock:
    """Seconds per stage, summed over threads."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = Counter[str]()  # type: ignore[assignment]
        self._lock = threading.Lock()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        with self._lock:
            self.seconds[stage] += time.perf_counter() - start


@contextmanager
def reporting(progress: Progress | bool) -> Iterator[Progress]:
    """True draws a bar on standard error, and False reports nothing."""
    if callable(progress):
        yield progress
        return
    from tqdm import tqdm

    layout = "{desc:<34} {percentage:3.0f}%|{bar:24}| {elapsed}"
    with tqdm(
        total=1.0,
        file=sys.stderr,
        bar_format=layout,
        delay=QUIET_SECONDS,
        miniters=0,
        disable=not progress,
    ) as bar:

        def report(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(done - bar.n)

        yield report
