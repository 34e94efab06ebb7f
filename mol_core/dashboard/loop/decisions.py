"""Kept decisions: the study's, and where that cannot be written, this browser tab's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from mol_core import Study
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.memo import memoized
from mol_core.dashboard.shell.memory import held
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.spellings import as_keywords, from_query
from mol_core.errors import InputError
from mol_core.page.view import DRAWN, View
from mol_core.record.ledger import DECISIONS, VIEWS, Ledger
from mol_core.study.choice import Choice, assessment_of, entry_of
from mol_core.study.loop.keeping import model_of
from mol_core.study.study import decision_name, evaluator_of, record_of


@dataclass(frozen=True)
class Kept:
    """`view` is the decision and how Explore drew it. An `earlier` model has no rows."""

    view: View
    earlier: bool
    in_tab: bool


class Taken(InputError):
    """The name is that of the decision with this `view`."""

    view = View()


def is_drawn(study: Study, id: str) -> bool:
    return model_of(id) in record_of(study).models.index


def is_earlier(study: Study, id: str | None) -> bool:
    """Whether it was shipped before an update or a refit, and so has no rows to be drawn from."""
    with suppress(InputError):
        return id is not None and not is_drawn(study, id) and bool(study.choice(id))
    return False


def chosen_in(study: Study, view: View) -> Assessment:
    """Like `View.chosen`, but of an earlier model too."""
    if view.model is None or is_drawn(study, view.model):
        return view.chosen(evaluator_of(study))
    record = assessment_of(study.choice(view.model)).record
    return assessment_of(study.choice(**as_keywords(record, from_query(record, view.fields))))


def tabs_own(page: Frame) -> Ledger:
    return held(page.entry.key, "decisions", Ledger)


def kept(page: Frame) -> dict[str, Kept]:
    """By name, in the order of keeping."""
    stored, own = record_of(page.study).archive.ledger, tabs_own(page)
    return {
        name: Kept(view, is_earlier(page.study, view.model), ledger is own)
        for ledger in (stored, own)
        for name, view in _views(page.study, json.dumps([ledger[DECISIONS], ledger[VIEWS]])).items()
    }


@memoized
def _views(study: Study, sections: str) -> dict[str, View]:
    entries, drawn = json.loads(sections)
    views = {}
    for name, entry in entries.items():
        # A tab's model may be gone with an update. Opening it then says so.
        views[name] = View().but(model=[entry["id"]])
        with suppress(InputError):
            views[name] = View.of(assessment_of(study.choice(**entry)))
            # So may a column that it was drawn by.
            (whole := views[name].but(**drawn.get(name, {}))).axes(record_of(study))
            views[name] = whole
    return views


def keep(page: Frame, name: str, view: View, replacing: str | None = None) -> None:
    """A name in use is given up only for `replacing`, the view that the user knows it by."""
    name = decision_name(name.strip() or f"Model {view.model}")
    with _changing(page, name) as (study, ledger):
        choice, known = Choice(chosen_in(study, view)), kept(page.refreshed()).get(name)
        same = ledger[DECISIONS].get(name) == entry_of(choice)
        if known and not same and str(known.view) != replacing:
            error = Taken(f"Another decision is named {name!r}; replace it, or change the name.")
            error.view = known.view
            raise error
        if ledger is tabs_own(page):
            ledger[DECISIONS][name] = entry_of(choice)
        else:
            study.keep(name, choice)
        ledger[VIEWS][name] = dict(view.only(*DRAWN).fields)


def drop(page: Frame, name: str) -> None:
    """Its model keeps its id."""
    with _changing(page, name) as (_, ledger):
        for section in (DECISIONS, VIEWS):
            ledger[section].pop(name, None)


@contextmanager
def _changing(page: Frame, name: str) -> Iterator[tuple[Study, Ledger]]:
    """The ledger that has this name, or would get it."""
    library, own = page.library, tabs_own(page)
    if name not in own[DECISIONS] and library.can_change(page.entry):
        with library.changing(page.entry) as study:
            yield study, record_of(study).archive.ledger
        return
    study = library.open(page.entry)
    if name not in own[DECISIONS] and name in record_of(study).archive.ledger[DECISIONS]:
        raise InputError(
            f"The decision {name!r} is stored with the study, which cannot be changed from here; "
            "use another name."
        )
    yield study, own
