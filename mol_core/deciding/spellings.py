"""A decision as keywords, as flags, and as the query of an address. Each reads back whole.

Only keywords can hold a scalarizer that is a function.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mol_core.deciding.decision import CONFIDENCE, Decision
from mol_core.errors import InputError
from mol_core.measures.policies import REVIEW_LABEL
from mol_core.measures.quantity import exactly
from mol_core.record.record import Record

Query = dict[str, list[str]]

# The flags and the keys of a query that are a keyword's very name, and hold its text.
PLAIN_KEYS = ("best", "scalarizer", "scale", "costs", "confidence", "positive", "review_label")
QUERY_KEYS = ("model", "weights", "rule", "lock", *PLAIN_KEYS)


def as_keywords(record: Record, decision: Decision) -> dict[str, Any]:
    """Those of `Study.choice` that differ from their defaults."""
    names, weights = record.names, decision.weights
    keywords = {
        "id": decision.id,
        "weights": weights and dict(zip(names, weights, strict=True)),
        "best": decision.best and str(decision.best),
        "scalarizer": decision.scalarizer != "sum" and decision.scalarizer,
        "scale": decision.scale,
        "limits": {names[k]: cap for k, cap in sorted(decision.limits.items())},
        "locks": [str(lock) for lock in sorted(decision.locks) if not lock.is_limit],
        "costs": decision.costs,
        "rules": list(map(str, decision.rules)),
        "confidence": decision.confidence != CONFIDENCE and (decision.confidence or "none"),
        "positive": decision.positive,
        "review_label": decision.review_label != REVIEW_LABEL and decision.review_label,
    }
    return {key: value for key, value in keywords.items() if value}


def as_query(record: Record, decision: Decision) -> Query:
    """Weights are in the objectives' order, and limits are locks."""
    keywords = as_keywords(record, decision)
    single = {key: keywords.get(key) for key in PLAIN_KEYS}
    single |= {"model": decision.id, "weights": decision.weights}
    query = {key: [_text(value)] for key, value in single.items() if value and not callable(value)}
    query |= {"lock": list(map(str, sorted(decision.locks))), "rule": keywords.get("rules", [])}
    return {key: query[key] for key in QUERY_KEYS if query.get(key)}


def _text(value: object) -> str:
    return ",".join(map(exactly, value)) if isinstance(value, tuple) else str(value)


def from_query(record: Record, query: Query) -> Decision:
    last = {key: values[-1] for key, values in query.items() if values}
    keywords: dict[str, Any] = {key: last[key] for key in PLAIN_KEYS if key in last}
    if text := last.get("weights"):
        try:
            keywords["weights"] = dict(zip(record.names, map(float, text.split(",")), strict=True))
        except ValueError:
            raise InputError(f"The weights are {text!r}; give a number per objective.") from None
    locks, rules = query.get("lock", ()), query.get("rule", ())
    return Decision.of(record, last.get("model"), locks=locks, rules=rules, **keywords)


def as_flags(record: Record, decision: Decision) -> list[str]:
    """Each is joined to its value by "=", because a name may start with a hyphen."""
    keywords, query = as_keywords(record, decision), as_query(record, decision)
    steered = keywords.keys() & {"weights", "best", "scalarizer", "scale", "limits"}
    flags = {"answer" if steered else "id": query.get("model", [])}
    for flag, key in {"weights": "weights", "limit": "limits"}.items():
        amounts = [f"{name}={exactly(amount)}" for name, amount in keywords.get(key, {}).items()]
        flags[flag] = [",".join(amounts)] if amounts else []
    flags |= {key: query.get(key, []) for key in ("rule", *PLAIN_KEYS)}
    flags["lock"] = keywords.get("locks", [])
    return [
        f"--{flag.replace('_', '-')}={value}" for flag, values in flags.items() for value in values
    ]


def from_flags(record: Record, flags: Mapping[str, Any]) -> Decision:
    """From the parsed arguments of a command."""
    keywords = {key: flags[key] for key in PLAIN_KEYS if flags[key] is not None}
    if flags["weights"] is not None:
        keywords["weights"] = parse_amounts(flags["weights"], "--weights", record.names)
    if flags["limit"]:
        keywords["limits"] = parse_amounts(",".join(flags["limit"]), "--limit", record.names)
    id = flags["answer"] if flags["id"] is None else flags["id"]
    return Decision.of(record, id, locks=flags["lock"] or (), rules=flags["rule"], **keywords)


def parse_amounts(text: str, flag: str, names: Sequence[str] = ()) -> dict[str, float]:
    """NAME=NUMBER,... where a name may itself hold commas and equals signs."""
    number = r"\s*=\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*(?:,|$)"
    known = [re.escape(name) for name in sorted(names, key=len, reverse=True)]
    entry = re.compile(rf"\s*({'|'.join([*known, '.+?'])}){number}", re.DOTALL)
    amounts: dict[str, float] = {}
    at = 0
    while at < len(text) or not amounts:
        found = entry.match(text, at)
        if found is None or found[2].count(".") > 1 or found[2].strip("+-") == ".":
            raise InputError(
                f"Cannot read {flag} {text!r}; write NAME=NUMBER, with commas between."
            )
        if found[1] in amounts:
            raise InputError(f"{flag} names {found[1]!r} twice; give it once.")
        amounts[found[1]], at = float(found[2]), found.end()
    return amounts
