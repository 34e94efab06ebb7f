"""The models under comparison: this tab's pins, which the address carries too."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from mol_core.analysis.compare.comparison import Comparison, landmarks
from mol_core.dashboard.compare import address
from mol_core.dashboard.shell import pins
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memo import memoized
from mol_core.errors import InputError
from mol_core.plots.comparison import SYMBOLS
from mol_core.plots.literal import shortened
from mol_core.problem.sought import sought_class

# Each model has a color and a shape of its own.
MOST_MODELS = len(SYMBOLS)
FEWEST_MODELS = 2
CHOSEN = "Chosen in Explore"

comparison_of = memoized(Comparison)


@dataclass(frozen=True)
class PinnedModels:
    """`models` maps names to ids: all pins, and suggestions if there are too few."""

    page: Frame
    models: Mapping[str, str]

    @property
    def names(self) -> list[str]:
        return list(self.models)[:MOST_MODELS]

    @property
    def comparison(self) -> Comparison:
        return comparison_of(self.page.evaluator, tuple(self.models[name] for name in self.names))

    @property
    def sought(self) -> int | None:
        """The class that the pins' decisions seek, if they agree, and else the study's."""
        record, named = self.comparison.record, set()
        for view in pins.pins(self.page.entry.key).values():
            with suppress(InputError):
                named.add(view.only("positive").asked(record).positive)
        named.discard(None)
        return sought_class(record.problem, named.pop() if len(named) == 1 else None)


def free_name(name: str, taken: Mapping[str, str]) -> str:
    # A number may follow.
    stem = shortened(name, pins.LONGEST_NAME - 4)
    names = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(each for each in names if each not in taken)


def suggestions(page: Frame) -> dict[str, str]:
    """Name to id. A model that has two names is listed under the first."""
    named = landmarks(page.evaluator.record)
    if (chosen := _known(page, page.view.model or "")) and chosen not in named.values():
        named = {CHOSEN: chosen, **named}
    first = {model: name for name, model in reversed(named.items())}
    return {name: model for name, model in named.items() if first[model] == name}


def _known(page: Frame, model: str) -> str | None:
    try:
        return page.study.choice(model).id
    except InputError:
        return None


def open_pinned(page: Frame) -> tuple[PinnedModels, list[str]]:
    """Also the names of pins that this study has no model for."""
    address.read(page.entry.key)
    found = {name: _known(page, str(pin.model)) for name, pin in pins.pins(page.entry.key).items()}
    models = {name: model for name, model in found.items() if model}
    pins.replace(page.entry.key, models)
    models = {name: str(pin.model) for name, pin in pins.pins(page.entry.key).items()}
    for name, model in suggestions(page).items():
        if len(models) < FEWEST_MODELS and model not in models.values():
            models[free_name(name, models)] = model
    address.write(page.entry.key, models)
    return PinnedModels(page, models), [name for name, model in found.items() if not model]
