"""What the form's parts share, and the two slow questions that they ask, cached."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from mol_core.analysis.preview import Plan, Preview, column_names, open_preview, plan
from mol_core.dashboard.new_study.drafts import Draft, DraftStore
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.reading import read_options
from mol_core.errors import InputError
from mol_core.problem.recipe_file import plain_data, recipe_from

CACHED = 32
# These change how a study is learned, but not its objectives, rows or features.
NO_BEARING_ON_PLAN = ("teacher", "sentence_model", "method", "jobs", "max_models", "tolerance")


@dataclass(frozen=True)
class Form:
    """A draft during one run of the page."""

    drafts: DraftStore
    draft: Draft

    @property
    def fields(self) -> Fields:
        return Fields(self.draft.answers, self.draft.edition)

    @cached_property
    def preview(self) -> Preview | InputError:
        path, answers = self.draft.tables["table"].path, self.draft.answers
        ignored, free_text = (tuple(answers.get(key, ())) for key in ("ignore", "free_text"))
        return _preview(path, read_options(answers), self.draft.expected, ignored, free_text)

    @property
    def columns(self) -> tuple[str, ...]:
        """Known even when the gate refuses a cell, so that its column can be named."""
        if isinstance(self.preview, Preview):
            return tuple(self.preview.profiles)
        return _columns(self.draft.tables["table"].path, read_options(self.draft.answers))

    @cached_property
    def plan(self) -> Plan | InputError:
        if isinstance(self.preview, InputError):
            return self.preview
        try:
            data = plain_data(self.draft.recipe())
        except InputError as error:
            return error
        return _plan({key: value for key, value in data.items() if key not in NO_BEARING_ON_PLAN})


@st.cache_resource(max_entries=CACHED, show_spinner="Reading the table")
def _preview(*arguments: Any) -> Preview | InputError:
    try:
        return open_preview(*arguments)
    except InputError as error:
        # A new error, because the traceback would keep the table in memory.
        return InputError(error)


_columns = st.cache_resource(max_entries=CACHED, show_spinner=False)(column_names)


@st.cache_resource(max_entries=CACHED, show_spinner="Counting the rows")
def _plan(data: dict[str, object]) -> Plan | InputError:
    try:
        return plan(recipe_from(data))
    except InputError as error:
        return InputError(error)
