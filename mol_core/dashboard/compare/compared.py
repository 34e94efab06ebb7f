"""The models under comparison: the kept decisions at first, and then as this tab likes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mol_core.analysis.compare.comparison import Comparison, landmarks
from mol_core.dashboard.compare import address
from mol_core.dashboard.loop.decisions import is_earlier, kept
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memo import memoized
from mol_core.errors import InputError
from mol_core.page.view import View
from mol_core.plots.comparison import SYMBOLS
from mol_core.problem.sought import sought_class

# Each model has a color and a shape of its own.
MOST_MODELS = len(SYMBOLS)
FEWEST_MODELS = 2
CHOSEN = "Chosen in Explore"

comparison_of = memoized(Comparison)


@dataclass(frozen=True)
class Compared:
    """`views` are by name, with suggestions if there are too few. Some cannot be drawn."""

    page: Frame
    views: Mapping[str, View]

    @cached_property
    def earlier(self) -> list[str]:
        return [k for k, view in self.views.items() if is_earlier(self.page.study, view.model)]

    @cached_property
    def models(self) -> dict[str, str]:
        """Names to ids. A model that has two names is there under the first."""
        return _once({k: str(own.model) for k, own in self.views.items() if k not in self.earlier})

    def set(self, views: Mapping[str, View]) -> None:
        address.lineup(self.page.entry.key).views = dict(views)

    @property
    def names(self) -> list[str]:
        return list(self.models)[:MOST_MODELS]

    @property
    def comparison(self) -> Comparison:
        return comparison_of(self.page.evaluator, tuple(self.models[name] for name in self.names))

    @property
    def sought(self) -> int | None:
        """The class that the decisions seek, if they agree, and else the study's."""
        record, named = self.comparison.record, set()
        for view in map(self.views.__getitem__, self.names):
            with suppress(InputError):
                named.add(view.only("positive").asked(record).positive)
        named.discard(None)
        return sought_class(record.problem, named.pop() if len(named) == 1 else None)


def view_of(page: Frame, model: str) -> View:
    """The model that was chosen in Explore comes with its rules, under whatever name."""
    return page.view if page.view.model == model else View().but(model=[model])


def suggestions(page: Frame) -> dict[str, str]:
    """Name to id. A model that has two names is listed under the first."""
    named = landmarks(page.evaluator.record)
    chosen = _known(page, page.view.model or "")
    if chosen and chosen not in named.values() and not is_earlier(page.study, chosen):
        named = {CHOSEN: chosen, **named}
    return _once(named)


def _once(named: Mapping[str, str]) -> dict[str, str]:
    first = {model: name for name, model in reversed(list(named.items()))}
    return {name: model for name, model in named.items() if first[model] == name}


def _known(page: Frame, model: str) -> str | None:
    try:
        return page.study.choice(model).id
    except InputError:
        return None


def open_compared(page: Frame) -> tuple[Compared, list[str]]:
    """Also the names that this study has no model for."""
    held = address.lineup(page.entry.key)
    held.follow({name: own.view for name, own in kept(page).items()})
    if CHOSEN in held.views and page.view.model:
        held.views[CHOSEN] = page.view
    address.read(page.entry.key)
    found = {name: _known(page, str(view.model)) for name, view in held.views.items()}
    held.views = {name: held.views[name].but(model=[id]) for name, id in found.items() if id}
    compared = Compared(page, held.views)
    for name, model in suggestions(page).items():
        if len(compared.models) < FEWEST_MODELS and model not in compared.models.values():
            filler = {address.free_name(name, compared.views): view_of(page, model)}
            compared = Compared(page, {**compared.views, **filler})
    address.write(page.entry.key, compared.views)
    return compared, [name for name, model in found.items() if not model]
