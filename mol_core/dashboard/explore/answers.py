"""What the server does for each request of the Explore page."""

import logging
from base64 import b64encode

import numpy as np

from mol_core.dashboard.explore import downloads
from mol_core.dashboard.loop import decisions, labeling
from mol_core.dashboard.shell.frame import Frame
from mol_core.deciding.search import solve_toward
from mol_core.errors import InputError
from mol_core.measures.policies import Candidate
from mol_core.page.labels import with_directions
from mol_core.page.payload import as_json, payload_of
from mol_core.page.view import View
from mol_core.page.vocabulary import Json
from mol_core.study.study import evaluator_of


def front_json(page: Frame, view: View) -> str:
    front = payload_of(page.evaluator).front(page.about, view)
    labeled = labeling.can_label(page) and labeling.pointer(page)
    return as_json(front | {"formats": downloads.menu(page.evaluator.store), "labeling": labeled})


def download(page: Frame, request: Json) -> Json:
    view = View(request["view"])
    chosen = decisions.chosen_in(page.study, view)
    name, content = downloads.file(request["format"], page, view, chosen)
    return {"name": name, "content": b64encode(content).decode(), "warnings": [*chosen.warnings()]}


def decide(page: Frame, request: Json) -> Json:
    return {"front": front_json(page, View(request["view"]))}


def solve(page: Frame, request: Json) -> Json:
    """Add the optimum of some weights. The browser moves to it only if it is allowed."""
    names, rule, scale = page.study.names, request["rule"], request["scale"]
    weights = dict(zip(names, request["weights"], strict=True))
    limits = {k: v for k, v in zip(names, request["limits"], strict=True) if v is not None} or None
    with page.library.adding_to(page.entry) as study:
        solved = study.pick(weights, scalarizer=rule, scale=scale, limits=limits, exact=True)
    return {"model": solved.id, "saved": page.library.is_saved(page.entry)} | decide(page, request)


def refine(page: Frame, request: Json) -> Json:
    """Add models between the chosen one and the nearest that are better."""
    with page.library.adding_to(page.entry) as study:
        evaluator, ids = evaluator_of(study), [View(request["view"]).model, *request["better"]]
        start, *better = (Candidate.named(evaluator.record, str(id)).model for id in ids)
        solve_toward(evaluator.solver, start, np.array(better, dtype=int))
    return {"saved": page.library.is_saved(page.entry)} | decide(page, request)


def measure(page: Frame, request: Json) -> Json:
    return payload_of(page.evaluator).sheet(View(request["view"]), request["measure"])


def curves(page: Frame, request: Json) -> Json:
    return {"curves": payload_of(page.evaluator).curves(request["feature"])}


def keep(page: Frame, request: Json) -> Json:
    try:
        decisions.keep(page, request["name"], View(request["view"]), request.get("replacing"))
    except decisions.Taken as error:
        return {"taken": str(error.view), "text": str(error)}
    return {}


def drop(page: Frame, request: Json) -> Json:
    decisions.drop(page, request["name"])
    return {}


def label(page: Frame, request: Json) -> Json:
    """The rows that a refusal asks for."""
    record, view = page.evaluator.record, View(request["view"])
    asked = labeling.question_of(record, view.asked(record))
    name, content = labeling.sheet(page, request["rows"], asked)
    return {"name": name, "content": b64encode(content).decode()}


# A request's kind is the name of its function.
ANSWERS = {
    function.__name__: function
    for function in (download, decide, solve, refine, measure, curves, keep, drop, label)
}


def answer(page: Frame, request: Json) -> Json:
    """Always a reply, or the button that asked would stay busy for good."""
    try:
        return ANSWERS[request["kind"]](page, request)
    except InputError as error:
        return {"error": with_directions(error)}
    except Exception as error:
        logging.getLogger(__name__).exception("A request of the Explore page failed.")
        return {"error": f"That failed with a {type(error).__name__}; the server's log has more."}
