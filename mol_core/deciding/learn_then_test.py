"""Which candidates keep some rules on new rows, allowing for the search among them.

Testing hypotheses in an order that was fixed beforehand, and stopping at the first that stands,
needs no correction for their number (Learn then Test, Angelopoulos et al. 2021). Here the order
is by the teachers' estimates, from safe to bold:

1. A candidate's margin is the number of standard errors by which it is expected to pass the
   hardest of its tests: one per rule and group, or per pair of groups.
2. Candidates of nearly equal margin form a step. A step passes if most of its leaders, the most
   accurate by estimate, pass all their tests on the held-out labels.
3. A candidate is vouched for if it passes its own tests, and is in a step before the first that
   failed.

A gap closes both when nearly all cases are found and when nearly none are, and the teachers may be
right about one end only. So under a gap or a ratio, each of these two branches has an order of its
own, and half of the chance of a false pass.

Estimates have seen the labels, and folds are not independent, so the confidence is approximate.
"""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache, partial

import numpy as np

from mol_core.deciding.constants import beats_constants
from mol_core.deciding.decision import Decision
from mol_core.deciding.powered import powered
from mol_core.deciding.rules import OneSided
from mol_core.deciding.slack import ROUNDING, Ends, ends_of, slack
from mol_core.errors import InputError
from mol_core.measures.definitions import REVIEW_RATE
from mol_core.measures.evaluator import KEPT_TABLES, Evaluator
from mol_core.measures.groups import MOST_GROUPS
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity

CONFIDENT, AS_MEASURED = "holds with confidence", "holds as measured"
BROKEN, UNMEASURED = "broken", "cannot be measured"
# A step's width in standard errors. Beyond a few of them, steps widen in proportion.
STEP = 0.25
FARTHEST = 1000.0
LEADERS = 15
# Alpha is the chance of a false pass. This share of it is spent on testing all candidates at once.
# With many labels, that vouches where poor estimates would stop the order too early.
UNORDERED = 0.01
# The pool also fitted the models and picks among them, so its tests get this share of alpha.
POOL_SHARE = 0.5
# A sample that lacks the rare large errors understates both their mean and their spread. So a test
# of a mean loss gets this share of alpha, and less if the errors are squared.
SKEWED_SHARE, SQUARED_SHARE = 0.25, 0.1
# The exact test is exact for given, independent rows of equal weight. Others get this share.
UNEVEN_SHARE = 0.5
# Periods get more, since Student's bound on so few is cautious already.
PERIODS_SHARE = 0.6


class LearnThenTest:
    """Some rules, put to `everything` that a search tries. Arrays are (rules, candidates).

    `best` is what a pick goes by, if it does not go by weights.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        rules: Sequence[OneSided],
        confidence: float | None,
        everything: Candidates | None = None,
        best: Quantity | None = None,
    ) -> None:
        self.evaluator, self.rules, self.confidence = evaluator, rules, confidence
        self.everything = everything or evaluator.everything()
        self._powered = lru_cache(KEPT_TABLES)(partial(powered, evaluator))
        self.best, self._ends = best, dict[tuple[Quantity, float | None, bool], Ends]()

    @classmethod
    def of(
        cls, evaluator: Evaluator, decision: Decision, watched: Sequence[Quantity] = ()
    ) -> "LearnThenTest":
        """Of its rules. Quantities that are only `watched` can allow review too."""
        reviews = decision.reviews or any(quantity.reviews for quantity in watched)
        everything = evaluator.everything(reviews)
        return cls(evaluator, decision.rules, decision.confidence, everything, decision.best)

    def but(self, rules: Sequence[OneSided]) -> "LearnThenTest":
        other = LearnThenTest(self.evaluator, rules, self.confidence, self.everything, self.best)
        other._ends, other._powered = self._ends, self._powered
        return other

    def toward(self, best: Quantity) -> "LearnThenTest":
        other = copy(self)
        other.best = best
        vars(other).pop("kept", None)
        return other

    def as_measured(self) -> "LearnThenTest":
        return LearnThenTest(self.evaluator, self.rules, None, self.everything, self.best)

    def table(self, rule: OneSided, candidates: Candidates | None = None) -> MeasureTable:
        table = self.evaluator.table(rule.quantity, candidates or self.everything)
        if table.lumped:
            raise InputError(
                f"{rule.quantity.by!r} has over {MOST_GROUPS} groups, too many for a rule to hold "
                f"in each; select some with 'where {rule.quantity.by}=VALUE'."
            )
        return table

    @cached_property
    def _label_free(self) -> np.ndarray:
        return np.array([self.table(rule).measure.label_free for rule in self.rules], dtype=bool)

    @cached_property
    def _cached(self) -> np.ndarray:
        """(N,) those of the models that the study was learned with."""
        return np.asarray(self.evaluator.record.models.cached[self.everything.models])

    @cached_property
    def _branches(self) -> int:
        compared = np.array([bool(rule.quantity.between) for rule in self.rules], dtype=bool)
        return 1 + int(
            len(self.evaluator.problem.classes) == 2 and any(compared & ~self._label_free)
        )

    def level(self, rule: OneSided) -> float | None:
        """The chance with which each of this rule's tests has to hold."""
        if self.confidence is None:
            return None
        alpha, measure = 1 - self.confidence, self.table(rule).measure
        if measure.skewed:
            return 1 - alpha * (SQUARED_SHARE if measure.root else SKEWED_SHARE) / self._branches
        if not measure.label_free:
            exact = self.table(rule).plain and not measure.picks_its_cases
            share = 1 - UNORDERED if exact else UNEVEN_SHARE
            share = PERIODS_SHARE if self.evaluator.record.time else share
            return 1 - alpha * share / self._branches
        tests = np.dot([len(self.table(each).groups) for each in self.rules], self._label_free)
        return 1 - alpha * POOL_SHARE / max(tests, 2)

    def _slack_of(
        self,
        rule: OneSided,
        candidates: Candidates,
        level: float | None,
        *,
        estimated: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        kept = self._ends if candidates is self.everything else {}
        key = rule.quantity, level, estimated
        if key not in kept:
            table, between = self.table(rule, candidates), bool(rule.quantity.between)
            moments = table.estimate(self.everything.reviews) if estimated else table.measured
            if level and not estimated:
                moments = self._powered(table)
            kept[key] = ends_of(table.measure, moments, level, between=between)
        return slack(rule, kept[key])

    def _slack(self, candidates: Candidates, levels: Sequence[float | None]) -> np.ndarray:
        """The least of any group; NaN where one cannot be measured."""
        found = np.empty((len(self.rules), len(candidates)))
        for at, (rule, level) in enumerate(zip(self.rules, levels, strict=True)):
            found[at] = self._slack_of(rule, candidates, level)[0]
        return found

    def measured(self, candidates: Candidates) -> np.ndarray:
        return self._slack(candidates, [None] * len(self.rules))

    def _test(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Whether each passes its own tests, and its margins on the scale of steps."""
        levels = list(map(self.level, self.rules))
        margins = np.full((len(self.rules), len(candidates)), FARTHEST)
        # A rule that needs no labels has no place in the order.
        for at in np.flatnonzero(~self._label_free).tolist():
            margins[at] = self._slack_of(self.rules[at], candidates, levels[at], estimated=True)[1]
        margins = np.clip(np.nan_to_num(margins, nan=-FARTHEST), -FARTHEST, FARTHEST)
        return self._slack(candidates, levels) >= 0, 2 * np.arcsinh(margins / 2) / STEP

    @cached_property
    def _tested(self) -> tuple[np.ndarray, np.ndarray]:
        return self._test(self.everything)

    def _branch(self, candidates: Candidates) -> np.ndarray:
        """(N,) of two branches, 1 for candidates that are expected to find most cases."""
        if self._branches == 1:
            return np.zeros(len(candidates), dtype=int)
        second = Quantity("recall", of_class=self.evaluator.problem.classes[1])
        recall = self.evaluator.table(second, candidates).values(estimated=True)
        return np.asarray(recall > 0.5, dtype=int)

    @cached_property
    def last_passing_step(self) -> np.ndarray:
        """Per branch, the least margin that is vouched for. Later solves do not move it."""
        if self._label_free.all():
            return np.full(self._branches, np.inf)
        among = self._cached & self._tested[0][self._label_free].all(axis=0)
        branch = self._branch(self.everything)
        return np.array([self._walk(among & (branch == each)) for each in range(self._branches)])

    def _walk(self, among: np.ndarray) -> float:
        if not among.any():
            return np.inf
        passes, margins = self._tested
        margin, passed = margins[:, among].min(axis=0), passes[:, among].all(axis=0)
        # The safest candidates are a step of their own.
        step = np.ceil(margin.max() - margin)
        order, last = np.lexsort((self.merit[among], step)), np.inf
        for members in np.split(order, np.flatnonzero(np.diff(step[order])) + 1):
            if np.take(passed, members[:LEADERS]).mean() < 0.5:
                break
            last = margin.max() - step[members[0]]
        return float(last)

    @cached_property
    def merit(self) -> np.ndarray:
        """(N,) lower for the candidates that are likelier to be picked."""
        record = self.evaluator.record
        if record.summary.classes:
            table = partial(self.evaluator.table, candidates=self.everything)
            badness = table(Quantity("accuracy")).badness(estimated=True)
            if not self.everything.reviews:
                return badness
            # The share of all cases that it decides rightly.
            decided = 1 - table(Quantity(REVIEW_RATE.key)).values()
            return np.where(np.isfinite(badness), badness, 0) * decided
        risks = record.scales.apply(record.models.estimated, "range")
        return np.asarray(risks.sum(axis=1)[self.everything.models])

    def confident(self, candidates: Candidates) -> np.ndarray:
        if self.confidence is None or not self.rules or self.evaluator.record.doubts:
            return np.zeros((len(self.rules), len(candidates)), dtype=bool)
        passes, margins = self._tested if candidates is self.everything else self._test(candidates)
        in_order = margins >= self.last_passing_step[self._branch(candidates)] - ROUNDING
        strictest = 1 - (1 - self.confidence) * UNORDERED / self._cached.sum()
        at_once = self._slack(candidates, [strictest] * len(self.rules)) >= 0
        # The pool can move a value, but nothing that is shown as broken is vouched for.
        passes = passes & (self.measured(candidates) >= 0)
        return np.asarray(passes & (in_order | at_once | self._label_free[:, None]))

    def keeps(self, candidates: Candidates) -> np.ndarray:
        """(N,) those that keep all rules in the way that was asked for."""
        kept = self.confident(candidates) if self.confidence else self.measured(candidates) >= 0
        return np.asarray(kept.all(axis=0))

    @cached_property
    def keeping(self) -> np.ndarray:
        return self.keeps(self.everything)

    @cached_property
    def kept(self) -> np.ndarray:
        """(N,) what may be picked: it keeps the rules, and beats the constants that keep them."""
        if not (self.rules and self.keeping.any()):
            return self.keeping
        tests = [(self.table(rule), rule, self.level(rule)) for rule in self.rules]
        return self.keeping & beats_constants(self.evaluator, self.everything, tests, self.best)

    def states(self, candidates: Candidates) -> np.ndarray:
        measured = self.measured(candidates)
        cases = [self.confident(candidates), measured >= 0, measured < 0]
        return np.select(cases, [CONFIDENT, AS_MEASURED, BROKEN], UNMEASURED)
