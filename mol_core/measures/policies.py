"""How scores become actions, and the pairs of a model and a policy that are measured."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mol_core.errors import InputError, Option
from mol_core.problem.links import Link
from mol_core.problem.objectives import Value
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.record import Record
from mol_core.tables.cells.spellings import key_of

# Joins a model's id and a cutoff into a choice's id.
AT, TO = "-at-", "-to-"
#: The action of handing a case to a person, and the usual word for it.
REVIEW, REVIEW_LABEL = -1, "review"


@dataclass(frozen=True)
class Policy:
    """The predicted number as it is, or the likeliest class. The interface of every policy."""

    @property
    def suffix(self) -> str:
        """What it adds to a model's id."""
        return ""

    @property
    def shift(self) -> float:
        """How far it moves the line between two classes, in raw predictions."""
        return 0.0

    @property
    def departure(self) -> float:
        """How far it is from the plain one. Of equally good policies, the nearest is taken."""
        return abs(self.shift)

    def outcomes(self, classes: Sequence[Value]) -> np.ndarray:
        """What each action is called."""
        return np.array(classes, dtype=object if isinstance(classes[0], str) else None)

    def actions(self, link: Link, raw: np.ndarray) -> np.ndarray:
        """(n, C, M) raw predictions to (n, M) numbers or class indices, as an export gives them."""
        if not link.classifies:
            return link.mean(raw)[:, 0]
        return np.asarray(raw[:, 0] > 0 if raw.shape[1] == 1 else raw.argmax(axis=1), np.int16)

    def around(self, fitted: Any) -> Any:
        """A scikit-learn estimator that acts so on the scores of a fitted one."""
        return fitted

    def after(self, calibration: Calibration) -> "Policy":
        """Of two classes, the one that acts alike on the calibrated scores."""
        return Cutoff(calibration.probability(float(special.expit(self.shift))))


@dataclass(frozen=True)
class Cutoff(Policy):
    """The second of two classes, from this score of it on, whichever class is sought."""

    threshold: float

    @property
    def suffix(self) -> str:
        return f"{AT}{self.threshold!r}"

    @property
    def shift(self) -> float:
        return float(special.logit(self.threshold))

    def actions(self, link: Link, raw: np.ndarray) -> np.ndarray:
        return np.asarray(link.mean(raw)[:, 0] >= self.threshold, np.int16)

    def around(self, fitted: Any) -> Any:
        from sklearn.model_selection import FixedThresholdClassifier

        head = FixedThresholdClassifier(fitted, threshold=self.threshold)
        head.set_params(response_method="predict_proba").estimator_ = fitted
        return head


@dataclass(frozen=True)
class Review(Policy):
    """A person takes the cases whose score is from `low` to under `high`.

    Of two classes it is the second's score, so these are two cutoffs. Of more it is the likeliest
    class's, and `low` is 0.
    """

    low: float
    high: float
    label: str = field(default=REVIEW_LABEL, compare=False)

    @property
    def suffix(self) -> str:
        return f"{AT}{self.low or 0!r}{TO}{self.high!r}"

    @cached_property
    def shift(self) -> float:
        return float(special.logit([self.low, self.high]).mean()) if self.low else 0.0

    @cached_property
    def departure(self) -> float:
        return float(np.abs(special.logit([self.low, self.high])).sum()) if self.low else self.high

    def outcomes(self, classes: Sequence[Value]) -> np.ndarray:
        if key_of(self.label) in (key_of(str(each)) for each in classes):
            raise InputError(
                f"{self.label!r} is a class, so it cannot also mark the cases that a person takes; "
                f"give another word with {Option('review_label')}."
            )
        return np.array([*classes, self.label], dtype=object)

    def after(self, calibration: Calibration) -> "Review":
        return Review(
            calibration.probability(self.low), calibration.probability(self.high), self.label
        )

    def actions(self, link: Link, raw: np.ndarray) -> np.ndarray:
        score = link.mean(raw).max(axis=1)
        decided = score >= self.high if raw.shape[1] == 1 else raw.argmax(axis=1)
        return np.where((self.low <= score) & (score < self.high), REVIEW, decided).astype(np.int16)

    def around(self, fitted: Any) -> Any:
        """Review is one more class of a linear head on the scores, which stay the classes' own."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import FunctionTransformer

        count, head = len(fitted.classes_), LogisticRegression()
        head.classes_, head.n_features_in_ = self.outcomes(fitted.classes_.tolist()), count
        head.coef_, head.intercept_ = np.eye(count + 1, count), np.r_[np.zeros(count), self.high]
        if count == 2:
            # A tie goes to the earlier one.
            head.classes_ = head.classes_[[1, REVIEW, 0]]
            head.coef_, head.intercept_ = (
                np.outer([1, 0, -1], [0, 1.0]),
                np.array([-self.high, 0, self.low]),
            )
        scores = FunctionTransformer(fitted.predict_proba).set_output(transform="default")
        outer = Pipeline([("scores", fitted)])
        outer.predict = Pipeline([("scores", scores), ("review", head)]).predict
        return outer


PLAIN = Policy()


def threshold_of(policy: Policy) -> float | None:
    return policy.threshold if isinstance(policy, Cutoff) else None


def band_of(policy: Policy) -> tuple[float, float] | None:
    return (policy.low, policy.high) if isinstance(policy, Review) else None


def checked_cutoff(record: Record, cutoff: object) -> float:
    if not isinstance(cutoff, Real) or not 0 < float(cutoff) < 1:
        raise InputError(f"The cutoff is {cutoff}; give a probability between 0 and 1.")
    if len(record.summary.classes) != 2:
        raise InputError("A cutoff needs a study of two classes; pick by weights instead.")
    return float(cutoff)


def _policy(record: Record, text: str) -> Policy:
    first, reviews, second = text.partition(TO)
    low, high = (float(pd.to_numeric(each, "coerce")) for each in (first, second))
    if not reviews:
        return Cutoff(checked_cutoff(record, low))
    count = len(record.summary.classes)
    if not (count and (low > 0 if count == 2 else low == 0) and low < high < 1):
        raise InputError(
            f"No policy of this study reviews scores from {first} to {second}; copy the id whole."
        )
    return Review(low, high)


class Candidate(NamedTuple):
    """`model` is an index in `Record.models`, or -1 - b for baseline b."""

    model: int
    policy: Policy = PLAIN

    @classmethod
    def named(cls, record: Record, id: str) -> "Candidate":
        model, cut, thresholds = str(id).partition(AT)
        if model not in record.models.index:
            raise InputError(f"This study has no model {id!r}; take an id from its front.")
        return cls(record.models.index[model], _policy(record, thresholds) if cut else PLAIN)

    def id(self, record: Record) -> str:
        if self.model < 0:
            return f"baseline{self.model}"
        return record.models.ids[self.model] + self.policy.suffix


@dataclass(frozen=True, eq=False)
class Candidates:
    """(N,) `models`, and each one's index in `policies`."""

    models: np.ndarray
    policy_of: np.ndarray
    policies: tuple[Policy, ...]

    @classmethod
    def of(cls, candidates: Iterable[Candidate]) -> "Candidates":
        models, policies = zip(*candidates, strict=True)
        index = {policy: at for at, policy in enumerate(dict.fromkeys(policies))}
        return cls(np.array(models), np.array([index[each] for each in policies]), tuple(index))

    @classmethod
    def product(cls, models: np.ndarray, policies: tuple[Policy, ...] = (PLAIN,)) -> "Candidates":
        count = len(policies)
        return cls(np.repeat(models, count), np.tile(np.arange(count), len(models)), policies)

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, at: int) -> Candidate:
        return Candidate(int(self.models[at]), self.policies[self.policy_of[at]])

    def __iter__(self) -> Iterator[Candidate]:
        return (self[at] for at in range(len(self)))

    def take(self, which: np.ndarray | slice) -> "Candidates":
        return Candidates(self.models[which], self.policy_of[which], self.policies)

    @property
    def shifts(self) -> np.ndarray:
        return np.array([policy.shift for policy in self.policies])[self.policy_of]

    @property
    def departures(self) -> np.ndarray:
        return np.array([policy.departure for policy in self.policies])[self.policy_of]

    @cached_property
    def reviews(self) -> bool:
        """Whether any of them hands cases over."""
        return any(isinstance(self.policies[at], Review) for at in np.unique(self.policy_of))

    def actions(self, link: Link, raw: np.ndarray) -> np.ndarray:
        """(n, N) from each candidate's own (n, C, N) raw predictions."""
        actions = np.empty((len(raw), len(self)), np.int16 if link.classifies else float)
        for at in np.unique(self.policy_of):
            own = self.policy_of == at
            actions[:, own] = self.policies[at].actions(link, raw[..., own])
        return actions
