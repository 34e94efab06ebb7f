"""The button that saves the form's answers as a recipe.

Leaving a field for the button redraws the page. `st.download_button` would then give the answers
from before, or, with a function as its data, fail. So the click goes to the server behind the last
answer, and the file comes back through a component.
"""

from dataclasses import replace
from uuid import uuid4

import streamlit as st

from mol_core.dashboard.new_study.drafts import Draft
from mol_core.dashboard.new_study.jobs import portable
from mol_core.problem.recipe_file import recipe_toml
from mol_core.problem.sentence_names import public

# The last file is sent with every redraw, since the browser may skip one.
SAVE_ONCE = """
export default function ({ data: { click, name, text } }) {
  if (!click || window.paretoscopeSaved === click) return;
  window.paretoscopeSaved = click;
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
"""


def recipe_download(draft: Draft, stem: str, ready: bool) -> None:
    with st.container(gap=None):
        st.button(
            "Download the recipe",
            on_click=lambda: st.session_state.update(recipe_click=uuid4().hex),
            disabled=not ready,
            width="stretch",
        )
        if (click := st.session_state.pop("recipe_click", None)) and ready:
            recipe = portable(draft.recipe())
            model = recipe.sentence_model and public(recipe.sentence_model)
            text = recipe_toml(replace(recipe, sentence_model=model))
            st.session_state["recipe_file"] = {"click": click, "name": f"{stem}.toml", "text": text}
        data = st.session_state.get("recipe_file", {})
        st.components.v2.component("recipe", js=SAVE_ONCE)(key="recipe-file", data=data)
