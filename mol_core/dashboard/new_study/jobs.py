"""Learning in the background: one process per study, owned by the server and not by a tab."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import joblib

from mol_core.dashboard.new_study import job_process
from mol_core.dashboard.new_study.job_process import Order
from mol_core.dashboard.new_study.naming import LONGEST_NAME, check_name, folder_name, free_name
from mol_core.dashboard.shell.uploads import Scratch
from mol_core.errors import InputError
from mol_core.page.labels import LABELS, in_form_words
from mol_core.problem.recipe import TABLES, Recipe
from mol_core.problem.recipe_file import plain_data
from mol_core.record.files import writing
from mol_core.record.folder import id_in

# Each job uses every core, so more of them finish no sooner and need more memory.
MAX_JOBS = 2
KILLED = (
    "The process ended without a reason, which usually means that memory ran out; leave out some "
    f"columns, or lower “{LABELS['jobs']}” or “{LABELS['max_models']}”."
)


@dataclass(frozen=True)
class Status:
    """`name` is the study's. `done` is the share of the work, and `cause` says why it failed.

    id: of an update that is about to take its study's place.
    """

    name: str
    state: Literal["running", "saved", "failed", "canceled"] = "running"
    stage: str = "Starting"
    done: float = 0.0
    cause: str = KILLED
    id: str | None = None


class Job:
    """The study is written in the job's own folder, and moves to the served one when whole.

    An update `in_place` is saved by the process, which leaves the old study or the new one.
    `owner` is the browser that started it.
    """

    def __init__(
        self, name: str, folder: Path, served: Path, order: Order | None, owner: str
    ) -> None:
        self.status, self.order, self.in_place = Status(name), order, bool(order and order.in_place)
        self.owner, self._canceled = owner, False
        self._folder, self._served = folder, served
        self._started, self._lock = time.monotonic(), threading.Lock()
        # -P keeps the working folder off the import path. In a session of its own, the process
        # does not hear the terminal's Ctrl-C, and ends quietly with the server.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", job_process.__name__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    @property
    def running(self) -> bool:
        return self.status.state == "running"

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def cancel(self) -> None:
        with self._lock:
            if self.running:
                self._canceled = True
                self.process.kill()
        self._follower.join()

    def _follow(self) -> None:
        with self.process:
            for line in self.process.stdout or ():
                # A kill can cut the last line short.
                if line.startswith(b"{") and line.endswith(b"}\n"):
                    with self._lock:
                        self.status = replace(self.status, **json.loads(line))
            # Before the input is closed, which would end the process with an error.
            self.process.wait()
        with self._lock:
            outcome = self._outcome()
            shutil.rmtree(self._folder, ignore_errors=True)
            self.status = outcome

    def _outcome(self) -> Status:
        if self.order and self.status.id and id_in(Path(self.order.source)) == self.status.id:
            # Even if it was canceled a moment too late.
            return replace(self.status, state="saved", done=1.0)
        if self._canceled:
            return replace(self.status, state="canceled")
        if self.process.returncode or self.in_place:
            return replace(self.status, state="failed")
        # Somebody may have taken the name meanwhile. A rename never replaces a folder with files.
        name = free_name(self._served, self.status.name)
        try:
            with writing(Path(name)):
                (self._folder / job_process.STUDY).rename(self._served / folder_name(name))
        except InputError as error:
            return replace(self.status, state="failed", cause=in_form_words(error))
        return replace(self.status, name=name, state="saved", done=1.0)


class Jobs:
    """`updates` has each study's last one, by its key. No job starts while `lock` is held."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._served = scratch, scratch.settings.folder
        self._jobs: list[Job] = []
        self.updates: dict[str, Job] = {}
        self.lock = threading.Lock()

    @property
    def claimed(self) -> list[str]:
        """The names of the studies that are being learned."""
        return [job.status.name for job in self._jobs if job.running]

    def start(self, name: str, recipe: Recipe, owner: str = "") -> Job:
        """The recipe's tables are copied, so that they may go away while the job runs."""
        with self.lock:
            check_name(self._served, name, self.claimed)
            return self._start(name, lambda folder: _lay_out(folder, recipe), owner)

    def update(
        self, key: str, name: str, order: Order, tables: Mapping[str, Path], owner: str
    ) -> Job:
        """`tables` are by the keywords of `Study.update`, and are copied too."""
        with self.lock:
            if key in self.updates and self.updates[key].running:
                raise InputError("This study is being updated already; wait for that.")
            if not order.in_place:
                name = free_name(self._served, name[:LONGEST_NAME], self.claimed)
            job = self._start(
                name, lambda folder: _lay_out_update(folder, order, tables), owner, order
            )
            self.updates[key] = job
            return job

    def _start(
        self, name: str, lay_out: Callable[[Path], None], owner: str, order: Order | None = None
    ) -> Job:
        if len(self.claimed) >= MAX_JOBS:
            raise InputError(
                f"{MAX_JOBS} studies are being learned, which is the limit; wait for one, or "
                "cancel one of your own."
            )
        folder = self._scratch.new_folder()
        try:
            with writing(Path(name)):
                (folder / job_process.TABLES).mkdir()
                lay_out(folder)
                job = Job(name, folder, self._served, order, owner)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self._jobs = [*(other for other in self._jobs if other.running), job]
        return job


def portable(recipe: Recipe) -> Recipe:
    """With tables named by their files alone."""
    return replace(recipe, **_file_names(_tables(recipe)))


def _file_names(tables: Mapping[str, Path]) -> dict[str, Any]:
    """Each differs from the others."""
    names: dict[str, Any] = {}
    for role, path in tables.items():
        name = path.name
        while name.casefold() in map(str.casefold, names.values()):
            name = f"{role}-{name}"
        names[role] = name
    return names


def _tables(recipe: Recipe) -> Mapping[str, Path]:
    return {role: Path(path) for role in TABLES if (path := getattr(recipe, role)) is not None}


def _lay_out(folder: Path, recipe: Recipe) -> None:
    local = replace(portable(recipe), jobs=recipe.jobs and min(recipe.jobs, joblib.cpu_count()))
    for role, path in _tables(recipe).items():
        shutil.copyfile(path, folder / job_process.TABLES / getattr(local, role))
    (folder / job_process.RECIPE).write_text(json.dumps(plain_data(local)), "utf-8")


def _lay_out_update(folder: Path, order: Order, tables: Mapping[str, Path]) -> None:
    names, jobs = _file_names(tables), order.recipe.get("jobs")
    for role, path in tables.items():
        shutil.copyfile(path, folder / job_process.TABLES / names[role])
    recipe = order.recipe | ({"jobs": min(jobs, joblib.cpu_count())} if jobs else {})
    local = replace(order, keywords=order.keywords | names, recipe=recipe)
    (folder / job_process.ORDER).write_text(json.dumps(asdict(local)), "utf-8")
