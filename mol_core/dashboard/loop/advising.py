"""Work out a study's advice in the background, once for all browsers, and store it with it."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import pandas as pd

from mol_core.analysis.advice.advice import Advice, advise
from mol_core.analysis.advice.remedies import Remedy, verdict
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memory import memory
from mol_core.errors import InputError, Option, from_json, parts_of
from mol_core.measures.differences import Change
from mol_core.page.labels import in_form_words
from mol_core.record.folder import ADVICE
from mol_core.study.study import record_of


class AdviceJob:
    """It outlives a page switch or a reload. `owner` is the browser that started it."""

    def __init__(self, page: Frame) -> None:
        self.done, self.stopped, self.owner = 0.0, False, memory().browser
        self.advice: Advice | None = None
        self.failure = "The refits failed; the server's log has the cause."
        self._thread = threading.Thread(target=self._run, args=[page], daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _run(self, page: Frame) -> None:
        try:
            record = record_of(page.study)
            self.advice = advise(record, self._report)
            with page.library.adding_to(page.entry) as study:
                if (archive := record_of(study).archive).id == record.archive.id:
                    archive.put(ADVICE, _stored(self.advice))
        except InputError as error:
            self.failure = in_form_words(error)
        except CancelledError:
            pass

    def _report(self, stage: str, done: float) -> None:
        if self.stopped:
            raise CancelledError
        self.done = done


# By the study's id, which an update changes, and a kept decision or a new name does not.
_jobs: dict[str, AdviceJob] = {}
_lock = threading.Lock()


def job_of(id: str) -> AdviceJob | None:
    return _jobs.get(id)


def advice_of(page: Frame) -> Advice | None:
    archive = record_of(page.study).archive
    if ADVICE in archive.parts:
        # It can be worked out again.
        with suppress(InputError):
            return _read(archive.get(ADVICE))
    return job.advice if (job := job_of(archive.id)) else None


def start(page: Frame) -> None:
    with _lock:
        known = job_of(page.id)
        if known is None or not (known.running or known.advice):
            _jobs[page.id] = AdviceJob(page)


def stop(id: str) -> None:
    with _lock:
        if (job := job_of(id)) and job.running:
            _jobs.pop(id).stopped = True


def _stored(advice: Advice) -> dict[str, Any]:
    curves = advice.curves.astype(object).where(advice.curves.notna(), None)
    return {
        "curves": curves.to_dict("list"),
        "remedies": list(map(vars, advice.remedies)),
        "notes": list(map(parts_of, advice.notes)),
    }


def _read(stored: dict[str, Any]) -> Advice:
    remedies = tuple(
        Remedy(
            own["kind"],
            Change(*own["gain"]),
            tuple(Change(*rise) for rise in own["rises"]),
            tuple(own["names"]),
            tuple(Option(*option) for option in own["options"]),
        )
        for own in stored["remedies"]
    )
    curves = pd.DataFrame(stored["curves"]).astype({"rows": "Int64"})
    return Advice(curves, remedies, verdict(remedies), tuple(map(from_json, stored["notes"])))
