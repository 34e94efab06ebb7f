"""Progress reports, and the time that each stage took."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Takes the current stage in plain words, and the share of all work that is done.
Progress = Callable[[str, float], None]

# Work shorter than this needs no bar.
QUIET_SECONDS = 1.5


class Clock:
    """Seconds per stage, summed over threads."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._lock, self._last = threading.Lock(), {threading.get_ident(): time.perf_counter()}

    def lap(self, stage: str) -> None:
        """Count the time since this thread's last lap toward `stage`."""
        thread, now = threading.get_ident(), time.perf_counter()
        with self._lock:
            self.seconds[stage] = self.seconds.get(stage, 0) + now - self._last.get(thread, now)
            self._last[thread] = now


def after(share: float, report: Progress) -> Progress:
    """For the work that is left once this share is done."""
    return lambda stage, done: report(stage, share + (1 - share) * done)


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
