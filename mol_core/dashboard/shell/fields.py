"""Widgets that keep their values in a plain mapping, which outlives the page and the session."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from mol_core.page.labels import LABELS


@dataclass(frozen=True)
class Fields:
    """A field's key in `values` is a recipe's key, and its label that key's entry in `LABELS`.

    A value that is not among a field's options is offered too, and never silently dropped. To show
    values that were changed from outside, use a new `prefix`. `place` is where the widgets go.
    """

    values: dict[str, Any]
    prefix: str
    place: Any = st

    def _show(
        self, widget: Callable[..., Any], key: str, default: Any, *args: Any, **options: Any
    ) -> Any:
        name = f"{self.prefix}-{key}"
        if name not in st.session_state:
            st.session_state[name] = self.values.get(key, default)

        words = options.pop("words", {})

        def changed() -> None:
            typed = st.session_state[name]
            # Where new options are taken, the start of a known one's wording means that one.
            begun = (own for own, text in words.items() if text.lower().startswith(typed.lower()))
            if isinstance(typed, str) and typed not in words and options.get("accept_new_options"):
                st.session_state[name] = next(begun, typed)
            self.values[key] = st.session_state[name]

        label = options.pop("label", None) or LABELS[key]
        return widget(label, *args, key=name, on_change=changed, **options)

    def one(self, key: str, among: Iterable[Any], **options: Any) -> Any:
        """One option or none. A mapping gives each option's wording."""
        offered = _offered(among, [self.values.get(key)])
        words = among if isinstance(among, Mapping) else {}
        options["format_func"] = lambda option: words.get(str(option), str(option))
        return self._show(
            self.place.selectbox, key, None, offered, index=None, words=words, **options
        )

    def many(self, key: str, among: Iterable[Any], **options: Any) -> list[Any]:
        offered = _offered(among, self.values.get(key, []))
        options |= {"select_all": False, "wrap": True}
        return self._show(self.place.multiselect, key, [], offered, **options)

    def kind(self, key: str, among: Mapping[str, tuple[str, str]], **options: Any) -> str:
        """Radio buttons, each with a title and a caption."""
        options["captions"] = [caption for _, caption in among.values()]
        options["format_func"] = lambda option: among[option][0]
        return self._show(self.place.radio, key, next(iter(among)), list(among), **options)

    def flag(self, key: str, **options: Any) -> bool:
        return self._show(self.place.checkbox, key, False, **options)

    def text(self, key: str, **options: Any) -> str:
        return self._show(self.place.text_input, key, "", **options)

    def number(self, key: str, **options: Any) -> float | None:
        return self._show(self.place.number_input, key, None, value=None, **options)

    def within(self, key: str) -> "Fields":
        """The fields of a value that is a mapping itself."""
        return Fields(self.values.setdefault(key, {}), f"{self.prefix}-{key}", self.place)

    def side_by_side(self) -> list["Fields"]:
        """The same fields, for a left and a right column."""
        return [replace(self, place=column) for column in self.place.columns(2)]


def _offered(among: Iterable[Any], held: Iterable[Any]) -> list[Any]:
    """Streamlit tells options apart by their text, so 1 and "1" are one option."""
    return list({str(value): value for value in (*among, *held) if value is not None}.values())
