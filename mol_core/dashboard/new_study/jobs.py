"""Learning in the background: one process per study, owned by the server and not by a tab."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import joblib

from mol_core.dashboard.new_study import job_process
from mol_core.dashboard.new_study.naming import check_name, folder_name, free_name
from mol_core.dashboard.shell.uploads import Scratch
from mol_core.errors import InputError
from mol_core.page.labels import LABELS, in_form_words
from mol_core.problem.recipe import TABLES, Recipe
from mol_core.problem.recipe_file import plain_data
from mol_core.record.files import writing

# Each job uses every core, so more of them finish no sooner and need more memory.
MAX_JOBS = 2
KILLED = (
    "The process ended without a reason, which usually means that memory ran out; leave out some "
    f"columns, or lower “{LABELS['jobs']}” or “{LABELS['max_models']}”."
)


@dataclass(frozen=True)
class Status:
    """`name` is the study's. `done` is the share of the work, and `cause` says why it failed."""

    name: str
    state: Literal["running", "saved", "failed", "canceled"] = "running"
    stage: str = "Starting"
    done: float = 0.0
    cause: str = KILLED


class Job:
    """The study is written in the job's own folder, and moves to the served one when whole."""

    def __init__(self, name: str, folder: Path, served: Path) -> None:
        self.status = Status(name)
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
                self.status = replace(self.status, state="canceled")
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
            outcome = self._outcome() if self.running else self.status
            shutil.rmtree(self._folder, ignore_errors=True)
            self.status = outcome

    def _outcome(self) -> Status:
        if self.process.returncode:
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
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._served = scratch, scratch.settings.folder
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    @property
    def claimed(self) -> list[str]:
        """The names of the studies that are being learned."""
        return [job.status.name for job in self._jobs if job.running]

    def start(self, name: str, recipe: Recipe) -> Job:
        """The recipe's tables are copied, so that they may go away while the job runs."""
        with self._lock:
            check_name(self._served, name, self.claimed)
            if len(self.claimed) >= MAX_JOBS:
                raise InputError(
                    f"{MAX_JOBS} studies are being learned, which is the limit; wait for one, or "
                    "cancel it."
                )
            folder = self._scratch.new_folder()
            try:
                with writing(Path(name)):
                    _lay_out(folder, recipe)
                    job = Job(name, folder, self._served)
            except InputError:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            self._jobs = [*(other for other in self._jobs if other.running), job]
            return job


def portable(recipe: Recipe) -> Recipe:
    """With tables named by their files alone, each differently."""
    names: dict[str, Any] = {}
    for role, path in _tables(recipe).items():
        name = path.name
        while name.casefold() in map(str.casefold, names.values()):
            name = f"{role}-{name}"
        names[role] = name
    return replace(recipe, **names)


def _tables(recipe: Recipe) -> Mapping[str, Path]:
    return {role: Path(path) for role in TABLES if (path := getattr(recipe, role)) is not None}


def _lay_out(folder: Path, recipe: Recipe) -> None:
    local = replace(portable(recipe), jobs=recipe.jobs and min(recipe.jobs, joblib.cpu_count()))
    (folder / job_process.TABLES).mkdir()
    for role, path in _tables(recipe).items():
        shutil.copyfile(path, folder / job_process.TABLES / getattr(local, role))
    (folder / job_process.RECIPE).write_text(json.dumps(plain_data(local)), "utf-8")
