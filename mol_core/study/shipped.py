"""The models that a study shipped, kept without its rows for the study that replaces it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from mol_core.analysis.card.bundle import paperwork_of
from mol_core.analysis.shipping.findings import Findings
from mol_core.analysis.shipping.package import Package, package
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.checking.profile import Profiler
from mol_core.deciding.checking.promises import promises_of
from mol_core.deciding.decision import Decision
from mol_core.deciding.disclosure import ForSharing
from mol_core.errors import InputError
from mol_core.front.presets import BALANCED
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.record.row_free import without_rows
from mol_core.study.choice import Choice

Result = TypeVar("Result")


def pack(evaluator: Evaluator, decisions: Sequence[Decision], models: Sequence[str] = ()) -> bytes:
    """Of answered `decisions`, all that was found. Further `models` keep only their risks."""
    record, profiler = evaluator.record, Profiler(evaluator)
    ids = [*(str(decision.model) for decision in decisions), *models]
    kept = [Candidate.named(record, id).model for id in ids]
    for model in {record.models.batch[model]: model for model in kept}.values():
        _attempt(partial(evaluator.solver.measure, [model]))
    chosen, entries = [Assessment(evaluator, decision) for decision in decisions], []
    for own in chosen:
        plain = replace(own.decision, scalarizer="sum")
        findings = _attempt(partial(Findings.of, own, profiler)) or Findings(plain, [], [])
        entries.append((findings, _attempt(partial(paperwork_of, own, profiler))))
    written = {findings.decision.model for findings, _ in entries if findings.promises}
    stand_in = None if written >= set(ids) else _attempt(partial(_stand_in, evaluator, profiler))
    # A rule's groups keep their spelling, however rare they are.
    groups = {name for own, _ in entries if own.promises for g in own.promises.groups for name in g}
    shared = ForSharing(record, [quantity for own in chosen for quantity in own.named])
    outline = record.outline.naming(lambda column: shared.texts(column) | groups)
    archive = without_rows(
        evaluator.store, kept, evaluator.solver.calibrations, outline, record.summary.recipe
    )
    return package(archive, _attempt(lambda: profiler.profile), entries, stand_in)


def _attempt(work: Callable[[], Result]) -> Result | None:
    """Whatever keeps a decision from being written up must not cost its model."""
    try:
        return work()
    except InputError:
        return None
    except Exception as error:
        warnings.warn(f"A model was kept without its numbers: {error!r}", stacklevel=2)
        return None


def _stand_in(evaluator: Evaluator, profiler: Profiler) -> Findings:
    balanced = Assessment(evaluator, Decision(model=evaluator.record.presets[BALANCED]))
    promises, response = promises_of(balanced), profiler.response(balanced.candidate)
    return Findings(balanced.decision, [], [], promises=promises, response=response)


class Shipment(Package):
    """What `pack` wrote. Its `ids` are cheap, and its `record` has no rows."""

    def __init__(self, data: bytes, *, trust: bool = False) -> None:
        super().__init__(data, "The store of an earlier study's models", trust=trust)

    def choice(self, id: str, **asked: Any) -> Choice:
        """As it was shipped. With the keywords of `Study.choice`, a decision that has those."""
        return Choice(self.shipped(str(id), **asked))
