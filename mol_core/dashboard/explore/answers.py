"""What the server does for each request of the Explore page."""

import logging
from base64 import b64encode
from collections.abc import Callable

import numpy as np

from mol_core.analysis.explore.scorecard import Costs
from mol_core.dashboard.explore import downloads
from mol_core.dashboard.explore.payload import Json, payload_of
from mol_core.dashboard.shell import pins
from mol_core.dashboard.shell.frame import Frame
from mol_core.errors import InputError
from mol_core.study.picking import scalarizer_from
from mol_core.study.study import record_of


def _download(page: Frame, request: Json) -> Json:
    choice = page.study.choice(request["model"])
    name, content = downloads.file(request["format"], page.study, choice, page.entry)
    return {"name": name, "content": b64encode(content).decode()}


def _solve(page: Frame, request: Json) -> Json:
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


def _measure(page: Frame, request: Json) -> Json:
    payload = payload_of(page.study)
    sheet = payload.sheet(request["measure"], Costs(**request["costs"]))
    return {"version": payload.version, "sheet": sheet}


def _curves(page: Frame, request: Json) -> Json:
    return {"curves": payload_of(page.study).curves(request["feature"])}


def _pin(page: Frame, request: Json) -> Json:
    pins.pin(page.entry.key, request["name"], page.study.choice(request["model"]).id)
    return {}


def _unpin(page: Frame, request: Json) -> Json:
    pins.unpin(page.entry.key, request["name"])
    return {}


ANSWERS: dict[str, Callable[[Frame, Json], Json]] = {
    "download": _download,
    "solve": _solve,
    "measure": _measure,
    "curves": _curves,
    "pin": _pin,
    "unpin": _unpin,
}


def answer(page: Frame, request: Json) -> Json:
    """Always a reply, or the button that asked would stay busy for good."""
    try:
        return ANSWERS[request["kind"]](page, request)
    except InputError as error:
        return {"error": str(error)}
    except Exception as error:
        logging.getLogger(__name__).exception("A request of the Explore page failed.")
        return {"error": f"That failed with a {type(error).__name__}; the server's log has more."}
