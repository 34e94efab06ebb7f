"""Forms in progress. They live on the server, so a reload finds its form and its job again."""

import secrets
import threading
from collections import OrderedDict
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath

from mol_core.dashboard.new_study.answers import Answers, answers_of, recipe_of
from mol_core.dashboard.new_study.jobs import Job, Jobs
from mol_core.dashboard.new_study.naming import LONGEST_NAME, free_name
from mol_core.dashboard.shell.memory import forget_until, memory
from mol_core.dashboard.shell.settings import Settings
from mol_core.dashboard.shell.uploads import Upload, file_name, shared_scratch
from mol_core.demos.catalog import DEMOS
from mol_core.errors import InputError
from mol_core.problem.recipe import TABLES, Recipe
from mol_core.problem.recipe_file import plain_data, recipe_data, recipe_from

# A reload finds its form as long as fewer than this many others were used since.
MAX_DRAFTS = 100


def _token() -> str:
    return secrets.token_hex(8)


@dataclass(eq=False)
class Draft:
    """One tab's form. `tables` and `wanted` are by a recipe's key, such as "unlabeled".

    wanted, expected: the files and the columns that an uploaded recipe names.
    refused_model: its sentence model, if that is not the one that the server offers.
    asked: the `question` that the job was given.
    suggested: the name that its table's file gave the study.
    edition: changes whenever the answers are replaced from outside the widgets.
    """

    answers: Answers = field(default_factory=dict)
    tables: dict[str, Upload] = field(default_factory=dict)
    wanted: dict[str, str] = field(default_factory=dict)
    expected: tuple[str, ...] = ()
    job: Job | None = None
    refused_model: str | None = None
    asked: object = None
    suggested: str = ""
    token: str = field(default_factory=_token)
    edition: str = field(default_factory=_token)

    def copy(self) -> "Draft":
        answers, tables, wanted = deepcopy(self.answers), dict(self.tables), dict(self.wanted)
        return replace(
            self, answers=answers, tables=tables, wanted=wanted, token=_token(), edition=_token()
        )

    @property
    def begun(self) -> bool:
        return bool(self.tables or self.expected)

    @property
    def question(self) -> object:
        """What would be learned now, to tell whether the answers have changed."""
        with suppress(InputError):
            return self.answers.get("name"), plain_data(self.recipe())
        return None

    def recipe(self) -> Recipe:
        return recipe_of(self.answers, {role: file.path for role, file in self.tables.items()})

    def fill(self, recipe: Recipe) -> None:
        self.answers = answers_of(recipe) | {"name": self.answers.get("name", "")}
        self.expected, self.edition = (*recipe.targets, *recipe.group_columns), _token()

    def add_free_text(self, name: str) -> None:
        self.answers["free_text"] = [*self.answers.get("free_text", []), name]
        self.edition = _token()

    def take_recipe(self, name: str, content: bytes) -> None:
        """The paths in a recipe are never opened. They only say which files to ask for."""
        recipe = recipe_from(recipe_data(content, name))
        self.fill(recipe)
        named = {role: getattr(recipe, role) for role in TABLES}
        self.wanted = {role: file_name(path) for role, path in named.items() if path}
        self.refused_model = None if self.answers["sentence_model"] else recipe.sentence_model


class DraftStore:
    """A server's drafts and jobs.

    unseen: the jobs that run, or whose end nobody has looked at, each with its form. Other tabs
    change it at any time, so loop over a copy.
    """

    def __init__(self, settings: Settings) -> None:
        self.served, self.scratch = settings.folder, shared_scratch(settings)
        self.jobs = Jobs(self.scratch)
        self.unseen: dict[Job, Draft] = {}
        self._drafts = OrderedDict[str, Draft]()
        self._lock = threading.Lock()

    def find(self, token: str) -> Draft | None:
        return self._drafts.get(token)

    def remember(self, draft: Draft) -> None:
        with self._lock:
            self._drafts[draft.token] = draft
            self._drafts.move_to_end(draft.token)
            if len(self._drafts) > MAX_DRAFTS:
                self._drafts.popitem(last=False)

    def attach(self, draft: Draft, role: str, name: str, content: bytes) -> None:
        if name.lower().endswith(".toml"):
            return draft.take_recipe(name, content)
        draft.tables[role] = self.keep(name, content)
        if role == "table" and draft.answers.get("name", "") in ("", draft.suggested):
            stem = PurePosixPath(file_name(name).removesuffix(".gz")).stem
            self.suggest_name(draft, stem)
            draft.suggested = draft.answers["name"]

    def keep(self, name: str, content: bytes) -> Upload:
        """Old forms make room for it."""
        with self._lock:
            while self._drafts and not self.scratch.has_room(len(content)):
                self._drafts.popitem(last=False)
        forget_until(lambda: self.scratch.has_room(len(content)))
        return self.scratch.keep(name, content)

    def suggest_name(self, draft: Draft, name: str) -> None:
        draft.answers["name"] = free_name(self.served, name[:LONGEST_NAME], self.jobs.claimed)
        draft.edition = _token()

    def take_sample(self, draft: Draft, name: str) -> None:
        demo = DEMOS[name]
        self.attach(draft, "table", f"{name}.csv", demo.table().to_csv(index=False).encode())
        draft.fill(Recipe(Path(f"{name}.csv"), **demo.keywords))
        draft.wanted, draft.refused_model = {}, None

    def start(self, draft: Draft) -> None:
        draft.job = self.jobs.start(
            draft.answers.get("name", "").strip(), draft.recipe(), memory().browser
        )
        draft.asked = draft.question
        self.unseen[draft.job] = draft.copy()


shared_drafts = cache(DraftStore)
