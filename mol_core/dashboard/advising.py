"""Work out a study's advice in the background, once for all browsers."""

import threading
from concurrent.futures import CancelledError
from weakref import WeakKeyDictionary

from mol_core import Study
from mol_core.analysis.advice.advice import Advice, advise
from mol_core.dashboard.shell.labels import in_form_words
from mol_core.errors import InputError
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


_jobs: WeakKeyDictionary[Study, AdviceJob] = WeakKeyDictionary()
_lock = threading.Lock()


def job_of(study: Study) -> AdviceJob | None:
    return _jobs.get(study)


def start(study: Study) -> None:
    with _lock:
        known = _jobs.get(study)
        if known is None or not (known.running or known.advice):
            _jobs[study] = AdviceJob(study)


def stop(study: Study) -> None:
    with _lock:
        if study in _jobs and _jobs[study].running:
            _jobs.pop(study).stopped = True
