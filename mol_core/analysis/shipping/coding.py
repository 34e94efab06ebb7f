"""Findings as JSON. Reading builds only the types that are listed here, so it runs no code."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from mol_core.analysis.shipping.findings import Findings, Paperwork
from mol_core.deciding.assessment import RuleState
from mol_core.deciding.checking.histograms import Histogram
from mol_core.deciding.checking.profile import Profile, Relations, Response
from mol_core.deciding.checking.promises import Promises, Risk
from mol_core.deciding.decision import Decision, Lock
from mol_core.deciding.rules import OneSided
from mol_core.errors import Message, from_json
from mol_core.measures.bins import Ranges
from mol_core.measures.groups import Plan
from mol_core.measures.intervals import Interval, Moments
from mol_core.measures.policies import Cutoff, Policy, Review
from mol_core.measures.quantity import Quantity
from mol_core.record.outline import Extent, Outline
from mol_core.tables.columns import Column

# These names and their fields' are the stored keys. A new field needs a default.
RECORDS = {
    kind.__name__: kind
    for kind in (
        *(Findings, Paperwork, Outline, Extent, Column),
        *(Decision, Lock, OneSided, Quantity, Policy, Cutoff, Review, RuleState),
        *(Promises, Risk, Moments, Interval, Plan, Ranges),
        *(Profile, Relations, Response, Histogram),
    )
}
CONTAINERS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "dict": dict}


def encoded(value: object) -> bytes:
    return json.dumps(_plain(value), separators=(",", ":")).encode()


def _plain(value: Any) -> Any:
    """What JSON has no form for becomes {its type: its content}."""
    kind = type(value).__name__
    if kind in RECORDS:
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {kind: [[name, _plain(getattr(value, name))] for name in names]}
    if isinstance(value, Message):
        return {kind: [value.parts, value.severity]}
    if isinstance(value, np.ndarray) and value.ndim:
        cells = value.astype(str) if value.dtype.kind == "M" else value
        return {"array": [cells.tolist(), value.dtype.name]}
    if kind in CONTAINERS:
        return {kind: _plain(list(map(list, value.items()) if kind == "dict" else value))}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def decoded(data: bytes) -> Any:
    return json.loads(data, object_hook=_built)


def _built(tagged: dict[str, Any]) -> Any:
    ((kind, content),) = tagged.items()
    if kind in RECORDS:
        return RECORDS[kind](**dict(content))
    if kind in CONTAINERS:
        return CONTAINERS[kind](content)
    builders: dict[str, Any] = {"Message": from_json, "array": np.array}
    return builders[kind](*content)
