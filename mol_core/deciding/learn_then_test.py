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
right about one end only. So each of these two branches has an order of its own.

Estimates have seen the labels, and folds are not independent, so the confidence is approximate.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mol_core.deciding.rules import Quantity, Rule, bound_of, quantity_of
from mol_core.measures.definitions import ACCURACY, RECALL
from mol_core.measures.intervals import Moments
from mol_core.measures.measure_table import Candidates, Reader, Reading
from mol_core.record.layout import FIRST_BATCH

CONFIDENT, AS_MEASURED = "holds with confidence", "holds as measured"
BROKEN, UNMEASURED = "broken", "cannot be measured"
# A step's width in standard errors. Beyond a few of them, steps widen in proportion.
STEP = 0.25
FARTHEST = 1000.0
LEADERS = 15
# The share of the risk of error that is spent on testing all candidates at once, in no order.
# With many labels, that vouches where poor estimates would stop the order too early.
UNORDERED = 0.1
# The pool also fitted the models and picks among them, so its tests get this share of the risk.
POOL_SHARE = 0.5
# A sample that lacks the rare large errors understates both their mean and their spread. So a test
# of a mean loss gets this share of the risk.
SKEWED_SHARE = 0.25
# A bound that was copied from a measured value is met by that value.
ROUNDING = 1e-9


def slack(reading: Reading, rule: Rule, moments: Moments, level: float | None) -> np.ndarray:
    """(G, N) how far within the rule each group is, at the cautious end or else as it stands."""
    return np.array([room for room, _ in _tests(reading, rule, moments, level)])


def _tests(
    reading: Reading, rule: Rule, moments: Moments, level: float | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Per group, the (N,) least slack of its tests, and the least in standard errors."""
    measure, (side, bound) = reading.measure, bound_of(rule)
    value = low = high = measure.value(moments.value)
    if level is not None:
        ends = measure.ends(moments, level)
        low, high = ends.low, ends.high
    error = np.maximum(measure.error(moments), 1e-300)
    with np.errstate(invalid="ignore", over="ignore"):
        if not reading.quantity.between:
            room = side * ((low if side > 0 else high) - bound) + ROUNDING * abs(bound)
            return list(zip(room, room / error, strict=True))
        # No group may fall below any other's value, times the ratio or less the gap.
        factor, offset = (bound, 0) if reading.quantity.between == "ratio" else (1, bound)
        tests = []
        for at in range(len(value)):
            others = np.arange(len(value)) != at
            reach = np.hypot(value[at] - low[at], factor * (high - value)[others])
            room = value[at] - factor * value[others] + offset - reach + ROUNDING * value[at]
            if reading.quantity.between == "ratio":
                room[:, ~value.any(axis=0)] = np.nan
            spread = np.hypot(error[at], factor * error[others])
            tests.append((room.min(axis=0), (room / spread).min(axis=0)))
    return tests


class Vouching:
    """One-sided rules, put to a study's first `count` models. Arrays are (rules, candidates)."""

    def __init__(
        self, reader: Reader, count: int, rules: Sequence[Rule], confidence: float | None
    ) -> None:
        self.reader, self.count, self.rules, self.confidence = reader, count, rules, confidence
        self.everything = reader.everything(count)

    def but(self, rules: Sequence[Rule]) -> "Vouching":
        return Vouching(self.reader, self.count, rules, self.confidence)

    def as_measured(self) -> "Vouching":
        return Vouching(self.reader, self.count, self.rules, None)

    def reading(self, rule: Rule, candidates: Candidates | None = None) -> Reading:
        return self.reader.read(quantity_of(rule), candidates or self.everything)

    def level(self, rule: Rule) -> float | None:
        """The chance with which each of this rule's tests has to hold."""
        if self.confidence is None:
            return None
        if not (reading := self.reading(rule)).label_free:
            skewed = reading.measure.most == np.inf and not reading.measure.signed
            return 1 - (1 - self.confidence) * (SKEWED_SHARE if skewed else 1)
        tests = sum(len(it.parts) for it in map(self.reading, self.rules) if it.label_free)
        return 1 - (1 - self.confidence) * POOL_SHARE / max(tests, 2)

    def _slack(self, rule: Rule, candidates: Candidates, level: float | None) -> np.ndarray:
        reading = self.reading(rule, candidates)
        return np.asarray(slack(reading, rule, reading.measured, level).min(axis=0))

    def measured(self, candidates: Candidates) -> np.ndarray:
        """The slack as measured; NaN where some group cannot be measured."""
        slacks = [self._slack(rule, candidates, None) for rule in self.rules]
        return np.reshape(slacks, (len(self.rules), len(candidates)))

    def _test(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Whether each passes its own tests, and its margins."""
        passes = [self._slack(rule, candidates, self.level(rule)) >= 0 for rule in self.rules]
        return np.array(passes), self.margins(candidates)

    def margins(self, candidates: Candidates) -> np.ndarray:
        """On the scale of steps. A rule that needs no labels has no place in the order."""
        margins = np.full((len(self.rules), len(candidates)), FARTHEST)
        for at, rule in enumerate(self.rules):
            if not (reading := self.reading(rule, candidates)).label_free:
                tests = _tests(reading, rule, reading.estimated, self.level(rule))
                margins[at] = np.min([margin for _, margin in tests], axis=0)
        margins = np.clip(np.nan_to_num(margins, nan=-FARTHEST), -FARTHEST, FARTHEST)
        return 2 * np.arcsinh(margins / 2) / STEP

    @cached_property
    def _tested(self) -> tuple[np.ndarray, np.ndarray]:
        return self._test(self.everything)

    def _branch(self, candidates: Candidates) -> np.ndarray:
        """(N,) 1 for two-class candidates that are expected to find most cases, and else 0."""
        if len(self.reader.problem.classes) != 2:
            return np.zeros(len(candidates), dtype=int)
        recall = self.reader.read(Quantity(RECALL.key), candidates).values(estimated=True)
        return np.asarray(recall > 0.5, dtype=int)

    @cached_property
    def boldest(self) -> np.ndarray:
        """Per branch, the least margin that is vouched for. Later solves do not move it."""
        free = [self.reading(rule).label_free for rule in self.rules]
        if all(free):
            return np.full(2, np.inf)
        cached = self.reader.record.models.batch[self.everything.models] == FIRST_BATCH
        among, branch = cached & self._tested[0][free].all(axis=0), self._branch(self.everything)
        return np.array([self._last_step(among & (branch == it)) for it in range(2)])

    def _last_step(self, among: np.ndarray) -> float:
        if not among.any():
            return np.inf
        passes, margins = (it[:, among] for it in self._tested)
        margin, passed = margins.min(axis=0), passes.all(axis=0)
        # The safest candidates are a step of their own.
        step = np.ceil(margin.max() - margin)
        order = np.lexsort((self._merit()[among], step))
        boldest = np.inf
        for members in np.split(order, np.flatnonzero(np.diff(step[order])) + 1):
            if np.take(passed, members[:LEADERS]).mean() < 0.5:
                break
            boldest = margin.max() - step[members[0]]
        return float(boldest)

    def _merit(self) -> np.ndarray:
        """(N,) lower for the candidates that are likelier to be picked."""
        record = self.reader.record
        if record.summary.classes:
            return self.reader.read(Quantity(ACCURACY.key), self.everything).badness(estimated=True)
        risks = record.scales.apply(record.models.estimated, "range")
        return np.asarray(risks.sum(axis=1)[self.everything.models])

    def confident(self, candidates: Candidates) -> np.ndarray:
        if self.confidence is None or not self.rules:
            return np.zeros((len(self.rules), len(candidates)), dtype=bool)
        known = candidates is self.everything
        passes, margins = self._tested if known else self._test(candidates)
        confident = margins >= self.boldest[self._branch(candidates)] - ROUNDING
        cached = (self.reader.record.models.batch[self.everything.models] == FIRST_BATCH).sum()
        strictest = 1 - (1 - self.confidence) * UNORDERED / cached
        for at, rule in enumerate(self.rules):
            free = self.reading(rule).label_free
            confident[at] |= free or self._slack(rule, candidates, strictest) >= 0
        return np.asarray(passes & confident)

    def keeps(self, candidates: Candidates) -> np.ndarray:
        """(N,) those that keep all rules in the way that was asked for."""
        kept = self.confident(candidates) if self.confidence else self.measured(candidates) >= 0
        return np.asarray(kept.all(axis=0))

    @cached_property
    def kept(self) -> np.ndarray:
        return self.keeps(self.everything)

    def states(self, candidates: Candidates) -> np.ndarray:
        measured = self.measured(candidates)
        cases = [self.confident(candidates), measured >= 0, measured < 0]
        return np.select(cases, [CONFIDENT, AS_MEASURED, BROKEN], UNMEASURED)
