"""Work out a study's advice in the background, once for all browsers."""

import threading
from concurrent.futures import CancelledError
from weakref import WeakKeyDictionary

from mol_core import Study
from mol_core.analysis.advice.advice import Advice, advise
from mol_core.errors import InputError
from mol_core.study.study import record_of


class Consultation:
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
            self.failure = str(error)
        except CancelledError:
            pass

    def _report(self, stage: str, done: float) -> None:
        if self.stopped:
            raise CancelledError
        self.done = done


_consultations: WeakKeyDictionary[Study, Consultation] = WeakKeyDictionary()
_lock = threading.Lock()


def consultation_of(study: Study) -> Consultation | None:
    return _consultations.get(study)


def start(study: Study) -> None:
    with _lock:
        known = _consultations.get(study)
        if known is None or not (known.running or known.advice):
            _consultations[study] = Consultation(study)


def stop(study: Study) -> None:
    with _lock:
        if study in _consultations and _consultations[study].running:
            _consultations.pop(study).stopped = True
