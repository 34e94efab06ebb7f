"""Work out a study's advice in the background, once for all browsers."""

import threading
from concurrent.futures import CancelledError
from weakref import WeakKeyDictionary

from mol_core import Study
from mol_core.analysis.advice.advice import Advice, advise
from mol_core.errors import InputError
from mol_core.page.labels import in_form_words
from mol_core.record.archive import Archive
from mol_core.study.study import record_of


class AdviceJob:
    """It outlives a page switch or a reload, and writes nothing."""

    def __init__(self, study: Study) -> None:
        self.done, self.stopped = 0.0, False
        self.advice: Advice | None = None
        self.failure = "The refits failed; the server's log has the cause."
        self._thread = threading.Thread(target=self._run, args=[study], daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _run(self, study: Study) -> None:
        try:
            self.advice = advise(record_of(study), self._report)
        except InputError as error:
            self.failure = in_form_words(error)
        except CancelledError:
            pass

    def _report(self, stage: str, done: float) -> None:
        if self.stopped:
            raise CancelledError
        self.done = done


# By the archive, which stays while the library has put its study aside.
_jobs: WeakKeyDictionary[Archive, AdviceJob] = WeakKeyDictionary()
_lock = threading.Lock()


def job_of(study: Study) -> AdviceJob | None:
    return _jobs.get(record_of(study).archive)


def start(study: Study) -> None:
    with _lock:
        known = job_of(study)
        if known is None or not (known.running or known.advice):
            _jobs[record_of(study).archive] = AdviceJob(study)


def stop(study: Study) -> None:
    with _lock:
        if (job := job_of(study)) and job.running:
            _jobs.pop(record_of(study).archive).stopped = True
