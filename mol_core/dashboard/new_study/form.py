"""What the form's parts share, and the two slow questions that they ask, cached."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from mol_core.analysis.preview import Plan, Preview, column_names, open_preview, plan
from mol_core.dashboard.new_study.drafts import Draft, DraftStore
from mol_core.dashboard.shell.fields import Fields
from mol_core.dashboard.shell.reading import read_options
from mol_core.errors import InputError
from mol_core.problem.recipe_file import plain_data, recipe_from
from mol_core.tables.columns import ReadOptions

CACHED = 32
# These change how a study is learned, but not its objectives, rows or features.
NO_BEARING_ON_PLAN = ("teacher", "sentence_model", "method", "jobs", "max_models", "tolerance")


@dataclass(frozen=True)
class Form:
    drafts: DraftStore
    draft: Draft

    @property
    def fields(self) -> Fields:
        return Fields(self.draft.answers, self.draft.edition)

    def preview(self) -> Preview | InputError:
        path, answers = self.draft.tables["table"].path, self.draft.answers
        ignored, free_text = (tuple(answers.get(key, ())) for key in ("ignore", "free_text"))
        return _preview(path, read_options(answers), self.draft.expected, ignored, free_text)

    def columns(self) -> tuple[str, ...]:
        """Known even when the gate refuses a cell, so that its column can be named."""
        found = self.preview()
        if isinstance(found, Preview):
            return tuple(found.profiles)
        return _columns(self.draft.tables["table"].path, read_options(self.draft.answers))

    def plan(self) -> Plan | InputError:
        try:
            data = plain_data(self.draft.recipe())
        except InputError as error:
            return error
        return _plan({key: value for key, value in data.items() if key not in NO_BEARING_ON_PLAN})


@st.cache_resource(max_entries=CACHED, show_spinner="Reading the table")
def _preview(
    path: Path,
    options: ReadOptions,
    expected: tuple[str, ...],
    ignored: tuple[str, ...],
    free_text: tuple[str, ...],
) -> Preview | InputError:
    try:
        return open_preview(path, options, expected, ignored, free_text)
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
