"""The `auto` teacher: candidates stacked, and so calibrated, on held-out raw predictions."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from mol_core.learning.features.blocks import relevance_from
from mol_core.learning.teachers import smooth, trees
from mol_core.learning.teachers.data import Lesson, Member, Predict

# With fewer units than this, held-out losses cannot tell candidates apart.
UNITS_TO_BLEND = 12
# Labels per encoded column before trees' gains say more about relevance than about noise.
ROWS_PER_GAIN = 10
# Labels per encoded column from which a task's own slopes gain nothing from the others'.
ROWS_TO_STAND_ALONE = 50
# Prior spreads: of each share around an even split, and of their sum around 1.
SHARE_SPREAD = 0.25
SUM_SPREAD = 0.15
# A candidate with a smaller share is not worth the time of its predictions.
SMALL_SHARE = 0.03
# The blend has been fitted to the held-out rows, and must beat a linear candidate by this many
# units of deviance to count as better.
OPTIMISM = 2.0


@dataclass(frozen=True, eq=False)
class Blend:
    """intercept + sum of share * candidate, on the raw scale and clipped to `reach`."""

    shares: dict[str, float]
    candidates: tuple[Predict, ...]
    intercept: np.ndarray
    reach: tuple[float, float]

    def __call__(self, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
        return self.combine([predict(encoded, task) for predict in self.candidates])

    def combine(self, raws: list[np.ndarray]) -> np.ndarray:
        mixed = np.tensordot(list(self.shares.values()), raws, 1)
        return np.asarray(np.clip(self.intercept + mixed, *self.reach))


@dataclass(frozen=True, eq=False)
class Taught:
    """A blend, as a member, and the best candidate that is honest on every row."""

    blend: Blend
    held_out: np.ndarray
    honest: np.ndarray
    reference: np.ndarray


def teach(lesson: Lesson, teacher: str, rng: np.random.Generator) -> Taught:
    if teacher == "linear":
        return _alone(smooth.own_linear(lesson), lesson)
    simple = [smooth.own_linear(lesson, rng)]
    scarce = np.bincount(lesson.task).min() < ROWS_TO_STAND_ALONE * lesson.encoded.shape[1]
    if lesson.tasks > 1 and scarce:
        simple.append(smooth.shared_linear(lesson, rng))
    best_simple = min(simple, key=lambda member: lesson.risk(member.held_out))
    if len(np.unique(lesson.unit)) < UNITS_TO_BLEND or not lesson.risk(best_simple.held_out):
        return _alone(best_simple, lesson)

    boosted, gains = trees.boosted(lesson, rng)
    trust = min(1.0, len(lesson) / (ROWS_PER_GAIN * len(gains)))
    relevance = trust * relevance_from(gains) + 1 - trust
    complete = [*simple, smooth.kernel(lesson, relevance, rng), trees.forest(lesson, rng)]
    honest, members = boosted.honest, [*complete, boosted]
    judge = lesson.take(honest)
    shares = _stack(judge, members, honest)[0]
    members = [m for m, share in zip(members, shares, strict=True) if share >= SMALL_SHARE]
    if not members:
        return _alone(best_simple, lesson)
    shares, intercept = _stack(judge, members, honest)
    blend = Blend(
        {member.name: float(share) for member, share in zip(members, shares, strict=True)},
        tuple(member.predict for member in members),
        intercept,
        _reach(lesson),
    )
    held_out = blend.combine([member.held_out for member in members])
    gain = judge.risk(best_simple.held_out[honest]) - judge.risk(held_out[honest])
    if gain * len(judge) <= OPTIMISM * _dispersion(judge, held_out[honest]):
        return _alone(best_simple, lesson)
    reference = min((member.held_out for member in complete), key=lesson.risk)
    return Taught(blend, held_out, honest, reference)


def _alone(member: Member, lesson: Lesson) -> Taught:
    # A linear model may extrapolate, but not through an exponential.
    reach = (-np.inf, np.inf) if lesson.loss.link.name == "identity" else _reach(lesson)
    blend = Blend({member.name: 1.0}, (member.predict,), np.zeros(1), reach)
    held_out = blend.combine([member.held_out])
    return Taught(blend, held_out, member.honest, held_out)


def _reach(lesson: Lesson) -> tuple[float, float]:
    """Raw predictions well beyond anything that the labels support."""
    low, high, link = lesson.label.min(), lesson.label.max(), lesson.loss.link
    if link.name == "identity":
        return low - (high - low) / 2, high + (high - low) / 2
    if link.name == "log":
        return float(link.raw(max(low, lesson.mean.item() / 1e3)) - 2), float(link.raw(high) + 1)
    return -12.0, 12.0


def _dispersion(lesson: Lesson, raw: np.ndarray) -> float:
    """The loss that counts as one unit of deviance."""
    return 0.5 if lesson.loss.name == "log" else max(lesson.risk(raw), np.finfo(float).tiny)


def _stack(judge: Lesson, members: list[Member], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative shares and an intercept per output: the posterior mode under the priors."""
    raws = np.array([member.held_out[rows] for member in members])
    count, outputs, loss = len(members), raws.shape[2], judge.loss
    center, weight = raws.mean(axis=(0, 1)), judge.weight
    unit = float(raws.std(axis=1).mean()) or 1.0
    raws = raws - center
    dispersion = _dispersion(judge, center + raws.mean(axis=0))

    def deviance(point: np.ndarray) -> tuple[float, np.ndarray]:
        shares = point[:count]
        raw = center + unit * point[count:] + np.tensordot(shares, raws, 1)
        residual = weight[:, None] * loss.gradient(judge.label, raw) / dispersion
        uneven, excess = (shares - 1 / count) / SHARE_SPREAD, (shares.sum() - 1) / SUM_SPREAD
        value = weight @ loss.value(judge.label, raw) / dispersion + uneven @ uneven + excess**2
        slopes = np.tensordot(raws, residual) + 2 * (uneven / SHARE_SPREAD + excess / SUM_SPREAD)
        # The intercept's prior only matters where a class has no label at all.
        gradient = np.concatenate([slopes, unit * residual.sum(axis=0) + 2 * point[count:]])
        return (value + point[count:] @ point[count:]) / len(judge), gradient / len(judge)

    start = np.concatenate([np.full(count, 1 / count), np.zeros(outputs)])
    bounds = [(0, None)] * count + [(None, None)] * outputs
    options = {"ftol": 1e-13, "gtol": 1e-8}
    point = optimize.minimize(deviance, start, jac=True, bounds=bounds, options=options).x
    return point[:count], center * (1 - point[:count].sum()) + unit * point[count:]
