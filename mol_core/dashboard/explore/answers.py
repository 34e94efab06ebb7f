"""What the server does for each request of the Explore page."""

import logging
from base64 import b64encode

import numpy as np

from mol_core.analysis.explore.scorecard import Costs
from mol_core.dashboard.explore import downloads
from mol_core.dashboard.explore.payload import Json, payload_of
from mol_core.dashboard.shell import pins
from mol_core.dashboard.shell.frame import Frame
from mol_core.dashboard.shell.labels import in_form_words
from mol_core.errors import InputError
from mol_core.study.picking import scalarizer_from
from mol_core.study.study import record_of


def download(page: Frame, request: Json) -> Json:
    choice = page.study.choice(request["model"])
    name, content = downloads.file(request["format"], page.study, choice, page.entry)
    return {"name": name, "content": b64encode(content).decode()}


def solve(page: Frame, request: Json) -> Json:
    names, rule, scale = page.study.names, request["rule"], request["scale"]
    weights = dict(zip(names, request["weights"], strict=True))
    limits = {k: v for k, v in zip(names, request["limits"], strict=True) if v is not None} or None
    with page.library.adding_to(page.entry) as study:
        before = study.choice(request["model"])
        after = study.pick(weights, scalarizer=rule, scale=scale, limits=limits, exact=True)
    scalarizer = scalarizer_from(record_of(study), weights, rule, scale, limits)
    scores = scalarizer.score(np.array([before.estimated, after.estimated]))
    gain = (scores[0] - scores[1]) / (scalarizer.slopes @ scalarizer.scales.span)
    return {"model": after.id, "gain": float(gain), "saved": not page.read_only}


def measure(page: Frame, request: Json) -> Json:
    payload = payload_of(page.study)
    sheet = payload.sheet(request["measure"], Costs(**request["costs"]))
    return {"version": payload.version, "sheet": sheet}


def curves(page: Frame, request: Json) -> Json:
    return {"curves": payload_of(page.study).curves(request["feature"])}


def pin(page: Frame, request: Json) -> Json:
    pins.pin(page.entry.key, request["name"], page.study.choice(request["model"]).id)
    return {}


def unpin(page: Frame, request: Json) -> Json:
    pins.unpin(page.entry.key, request["name"])
    return {}


# A request's kind is the name of its function.
ANSWERS = {it.__name__: it for it in (download, solve, measure, curves, pin, unpin)}


def answer(page: Frame, request: Json) -> Json:
    """Always a reply, or the button that asked would stay busy for good."""
    try:
        return ANSWERS[request["kind"]](page, request)
    except InputError as error:
        return {"error": in_form_words(error)}
    except Exception as error:
        logging.getLogger(__name__).exception("A request of the Explore page failed.")
        return {"error": f"That failed with a {type(error).__name__}; the server's log has more."}
