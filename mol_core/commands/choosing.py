"""From a command's flags to a choice."""

import shlex
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mol_core.commands.terminal import say
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.calibration import with_cutoff
from mol_core.deciding.refusal import Refused
from mol_core.deciding.search import decide
from mol_core.deciding.spellings import PLAIN_KEYS, as_flags, as_keywords, from_flags
from mol_core.errors import InputError
from mol_core.record.ledger import DECISIONS, SHIPPED
from mol_core.record.noting import add_to
from mol_core.study.choice import Choice, assessment_of, labeled, require_rules
from mol_core.study.loop.keeping import model_of
from mol_core.study.study import Study, evaluator_of, named, record_of
from mol_core.tables.columns import ReadOptions

STEERING = ("weights", "scalarizer", "scale", "limit", "best", "exact")
ASKING = (
    *STEERING,
    *(key for key in PLAIN_KEYS if key != "review_label"),
    "rule",
    "lock",
    "cutoff",
    "answer",
)
CHECK = "check.check"
ONE_WAY = "Choose one way: by --id, by --best, or by --weights and its options."


def read_options(arguments: Namespace) -> ReadOptions:
    given = {key.name: getattr(arguments, key.name) for key in fields(ReadOptions)}
    options = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
    return ReadOptions(**options)  # type: ignore[arg-type]


def _given(arguments: Namespace, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if getattr(arguments, name) not in (None, False)]


def _recalled(arguments: Namespace, study: Study) -> dict[str, Any] | None:
    """A kept decision; or for a check, the last one that was kept or exported under this id."""
    if arguments.decision is not None:
        if others := _given(arguments, ("id", *ASKING)):
            raise InputError(
                f"--decision names a whole choice; drop --{others[0]}, or keep another."
            )
        return named(study, arguments.decision)
    if arguments.run != CHECK or _given(arguments, ASKING):
        return None
    ledger = record_of(study).archive.ledger
    known = [own for name in (SHIPPED, DECISIONS) for own in ledger[name].values()]
    return next(
        (own for own in reversed(known) if own["id"] == arguments.id and "rules" in own), None
    )


def asked_of(arguments: Namespace, study: Study) -> dict[str, Any]:
    """The keywords of `Study.to_label`."""
    if _recalled(arguments, study):
        return {"choice": arguments.decision}
    record = record_of(study)
    return as_keywords(record, from_flags(record, vars(arguments) | {"id": None, "answer": None}))


def choose(arguments: Namespace, study: Study | None = None, *, ships: bool = False) -> Choice:
    """Rules steer a pick. What is named outright is held against them, and `ships` if it passes."""
    study = study or Study.load(arguments.study, trust=arguments.trust)
    record, id = record_of(study), arguments.id or arguments.answer
    known = record.models
    if kept := _recalled(arguments, study):
        choice = study.choice(**kept)
    elif id is not None and model_of(id) not in known.index:
        choice = _earlier(arguments, study, id)
    else:
        choice = _picked(arguments, study)
    choice = labeled(choice, arguments.review_label)
    chosen = assessment_of(choice)
    if kept and arguments.decision is None:
        say(f"Note: Model {choice.id} was shipped with rules, so those are checked too.")
    if chosen.record is not record:
        say(f"Note: Model {choice.id} is from before this study was learned, as are its numbers.")
    for own in study.last_update.outcomes if study.last_update else ():
        if choice.id == own.old != own.new or (choice.id == own.new and own.verdict == "stay"):
            say(f"Note: The last update said of {own.decision!r}: {own.advice} ", own.reason)
    if ships:
        require_rules(chosen)
    if arguments.exact or record.models is not known:
        try:
            add_to(evaluator_of(study).solver, Path(arguments.study))
        except InputError as error:
            say("Note: The solved model is not added to the study, so --id cannot name it. ", error)
    if arguments.run != CHECK:
        for line in chosen.standing():
            say(line)
        if choice.note:
            say("Note: ", choice.note)
    for warning in choice.warnings:
        say("Note: ", warning)
    return choice


def _earlier(arguments: Namespace, study: Study, id: str) -> Choice:
    """One that was shipped before an update, or before a new fit into the folder."""
    shipped = study.choice(id)
    if arguments.exact or (arguments.id and _given(arguments, STEERING)):
        raise InputError(ONE_WAY)
    if not _given(arguments, ASKING):
        return shipped
    record = assessment_of(shipped).record
    decision = from_flags(record, vars(arguments))
    if arguments.cutoff is not None:
        decision = with_cutoff(assessment_of(shipped).evaluator, decision, arguments.cutoff)
    return study.choice(**as_keywords(record, decision))


def _picked(arguments: Namespace, study: Study) -> Choice:
    evaluator, cutoff = evaluator_of(study), arguments.cutoff
    decision, steered = from_flags(evaluator.record, vars(arguments)), _given(arguments, STEERING)
    by_id = arguments.id is not None and (steered or arguments.answer)
    if by_id or (arguments.answer and arguments.exact) or (decision.best and cutoff is not None):
        raise InputError(ONE_WAY)
    if decision.model is None and cutoff is not None and not steered:
        decision = replace(decision, model=assessment_of(study.at_cutoff(cutoff)).decision.model)
    elif decision.model is None:
        asked = decision if cutoff is None else replace(decision, rules=())
        try:
            answer = decide(evaluator, asked, exact=arguments.exact)
        except Refused as error:
            flags = [arguments.study, *as_flags(evaluator.record, asked), f"--rows={error.labels}"]
            raise error.saying(f"For the rows: paretoscope to-label {shlex.join(flags)}") from None
        decision = replace(answer, rules=decision.rules)
    if cutoff is not None:
        decision = with_cutoff(evaluator, decision, cutoff)
    return Choice(Assessment(evaluator, decision))
