"""The models under comparison: the kept decisions at first, and then as this tab likes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mol_core.analysis.compare.comparison import Comparison, baseline_ids, landmarks
from mol_core.dashboard.compare import address
from mol_core.dashboard.loop.decisions import is_earlier, kept
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memo import memoized
from mol_core.errors import InputError
from mol_core.measures.definitions import Measure
from mol_core.page import wording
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
        """Names to ids. A model that has two names is there under the first.

        Baselines come last, so that the others keep their colors in a tab without them.
        """
        drawn = ((k, str(own.model)) for k, own in self.views.items() if k not in self.earlier)
        return _once(dict(sorted(drawn, key=lambda pair: pair[0] in self.baselines)))

    @cached_property
    def baselines(self) -> list[str]:
        """Columns of predictions, which are known on the labeled rows alone."""
        ids = baseline_ids(self.page.evaluator.record).values()
        return [name for name, view in self.views.items() if view.model in ids]

    @cached_property
    def predicting(self) -> "Compared":
        return Compared(self.page, {k: v for k, v in self.views.items() if k not in self.baselines})

    def set(self, views: Mapping[str, View]) -> None:
        address.lineup(self.page.entry.key).views = dict(views)

    @property
    def names(self) -> list[str]:
        return list(self.models)[:MOST_MODELS]

    @property
    def comparison(self) -> Comparison:
        return comparison_of(self.page.evaluator, tuple(self.models[name] for name in self.names))

    def measurement(self, measure: Measure) -> str:
        """Beside a baseline, even a measure that needs no labels is of the labeled rows."""
        of_pool = (self.comparison.models >= 0).all()
        return wording.measurement(self.comparison.record, measure=measure if of_pool else None)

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
    chosen, baselines = _known(page, page.view.model or ""), baseline_ids(page.evaluator.record)
    if chosen and chosen not in (named | baselines).values() and not is_earlier(page.study, chosen):
        named = {CHOSEN: chosen, **named}
    return _once({address.free_name(name, named): id for name, id in baselines.items()} | named)


def _once(named: Mapping[str, str]) -> dict[str, str]:
    first = {model: name for name, model in reversed(list(named.items()))}
    return {name: model for name, model in named.items() if first[model] == name}


def _known(page: Frame, model: str) -> str | None:
    if model in baseline_ids(page.evaluator.record).values():
        return model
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
        few = len(compared.predicting.models) < FEWEST_MODELS
        if few and model not in compared.models.values():
            filler = {address.free_name(name, compared.views): view_of(page, model)}
            compared = Compared(page, {**compared.views, **filler})
    address.write(page.entry.key, compared.views)
    return compared, [name for name, model in found.items() if not model]
