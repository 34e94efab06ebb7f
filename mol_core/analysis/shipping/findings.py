"""What was measured and said of a decision, and an assessment that goes by that alone."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from mol_core.analysis.scores import Row, score_rows
from mol_core.deciding.assessment import Assessment, RuleState
from mol_core.deciding.checking.profile import Profile, Profiler, Response
from mol_core.deciding.checking.promises import Promises, Risk, promises_of
from mol_core.deciding.decision import Decision
from mol_core.deciding.learn_then_test import UNMEASURED
from mol_core.errors import Message
from mol_core.measures.definitions import RISK
from mol_core.measures.groups import ALL, objective_column
from mol_core.measures.intervals import Interval
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.quantity import Quantity
from mol_core.record.outline import Outline
from mol_core.record.record import Record
from mol_core.record.row_free import needs_rows

STOOD_IN = (
    "Only its risks were kept with this model. Drift is sized by the errors of its study's "
    "Balanced model."
)


@dataclass(frozen=True, eq=False)
class Findings:
    """Each field is that of an `Assessment`, or of a check's `Terms`. None if it is not known."""

    decision: Decision
    rules: list[RuleState]
    standing: list[str]
    warnings: list[str] | None = None
    notices: list[Message] | None = None
    doubts: tuple[Message, ...] = ()
    scores: list[Row] | None = None
    promises: Promises | None = None
    response: Response | None = None

    @classmethod
    def of(cls, chosen: Assessment, profiler: Profiler) -> "Findings":
        """Under the names of its disclosure."""
        decision = chosen.disclosure.decision(chosen.decision)
        return cls(
            replace(decision, scalarizer="sum") if callable(decision.scalarizer) else decision,
            chosen.rules,
            list(chosen.standing()),
            list(chosen.warnings()),
            chosen.notices(),
            tuple(chosen.doubts if decision.rules else ()),
            score_rows(chosen, chosen.columns),
            promises_of(chosen),
            profiler.response(chosen.candidate),
        )

    @classmethod
    def unmeasured(cls, record: Record, decision: Decision, like: "Findings | None") -> "Findings":
        """No rule is vouched for. A check goes by the risks, and by findings that are `like` it."""
        rules = [
            RuleState(r, UNMEASURED, ALL, np.nan, np.nan, np.nan, 0, 0) for r in decision.rules
        ]
        why = "This model is kept without its study's rows; only a check on new labels can tell."
        found = cls(decision, rules, [f"{rule}: {UNMEASURED}. {why}" for rule in decision.rules])
        if not (like and like.promises and like.response):
            return found
        promises = replace(
            like.promises,
            listed=[],
            groups=[[] for _ in rules],
            kept=[False] * len(rules),
            left_out=[0.0] * len(rules),
        )
        if like.decision.model == decision.model:
            return replace(found, promises=promises, response=like.response)
        promises = _with_risks_of(record, record.models.index[str(decision.model)], promises)
        return replace(
            found, promises=promises, response=Response(like.response.error, like.response.pull)
        )


def _with_risks_of(record: Record, model: int, promises: Promises) -> Promises:
    """The stored risks. Another model's promises tell how many cases they rest on."""
    quantity = Quantity(RISK.key, by=objective_column(record.blank))
    band, risks = np.array(record.measured([model]))[:, 0].T, dict[str, Risk | None]()
    errors = record.by_model("measured", "errors", [model])[0]
    for name, (value, _, high), error in zip(record.names, band, errors, strict=True):
        other, risks[name] = promises.risks.get(quantity, {}).get(name), None
        if other and value and np.isfinite(error):
            own = other.moments._replace(value=value, variance=(error * value) ** 2)
            # In time the stored band is the next period's, and the worst period is not known.
            risks[name] = Risk(own, utmost=high / value if record.time else 1.0)
    measured = {name: Interval(*ends) for name, ends in zip(record.names, band, strict=True)}
    return replace(
        promises, risks={quantity: risks}, measured={quantity: measured}, notes=(STOOD_IN,)
    )


@dataclass(frozen=True, eq=False)
class Paperwork:
    """All of a bundle but its model, under names that may be shared. `texts` are by file."""

    findings: Findings
    outline: Outline
    texts: dict[str, str]


@dataclass(frozen=True, eq=False)
class Shipped(Assessment):
    """Of a record without rows. It tells what was found then, and measures nothing."""

    _: KW_ONLY
    findings: Findings
    profile: Profile | None
    paperwork: Paperwork | None = None

    def for_sharing(self) -> "Shipped":
        bare = Findings(replace(self.decision, rules=()), [], [])
        findings = self.paperwork.findings if self.paperwork else bare
        return replace(self, decision=findings.decision, findings=findings)

    def table(self, quantity: Quantity) -> MeasureTable:
        raise needs_rows("Measuring")

    @cached_property
    def rules(self) -> list[RuleState]:
        return self.findings.rules

    @property
    def doubts(self) -> list[Message]:
        return list(self.findings.doubts)

    def standing(self) -> Iterator[str]:
        return iter(self.findings.standing)

    def warnings(self) -> Iterator[str]:
        return self.unkept() if self.findings.warnings is None else iter(self.findings.warnings)

    def notices(self) -> list[Message]:
        return self.findings.notices or super().notices()
