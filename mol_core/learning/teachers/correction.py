"""The teacher of a study that builds on a given model: that model, corrected as far as is sure.

Corrections compete with none: of its level and scale, by a line in every column, by the usual
blend, and by the part of that blend in which the groups differ. Each counts by its held-out
likelihood. A model in use is likelier to be right than wrong, so few labels leave it as it is.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from mol_core.learning.features.design import Design
from mol_core.learning.features.word_scores import beside_words
from mol_core.learning.models.given import Given
from mol_core.learning.solvers.wide import cross_predict
from mol_core.learning.teachers.blend import SMALL_SHARE, Blend, FittedBlend, fit_blend
from mol_core.learning.teachers.data import BaseLearner, Predict, TeacherData, with_tasks
from mol_core.learning.teachers.trees import INNER_FOLDS, ROWS_FOR_ALL_FOLDS
from mol_core.problem.holding_out.splits import split_units

# The log odds against each correction, before any label is seen.
DOUBT = 3.0
FOLDS = 10

Features = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_correction(
    data: TeacherData, teacher: str, rng: np.random.Generator, given: Given, mix: np.ndarray
) -> FittedBlend:
    """`mix` (tasks,) has each task's share of the pool."""
    own, link = np.flatnonzero(given.slopes.any(axis=1)), data.loss.link
    fold = split_units(data.unit, data.task, FOLDS, rng)
    plain = BaseLearner("given", partial(_as_given, given), given(data.encoded))
    level = partial(_linear, partial(_features, data.tasks, own), data, fold)
    line = partial(_linear, partial(_features, data.tasks, slice(None)), data, fold)
    candidates = [plain, level("level", plain), line("linear", plain)]
    references, unseen = [each.held_out for each in candidates], np.ones(len(data), dtype=bool)
    # A class leaves no residual to learn from, so there the given model is one more column.
    fit = partial(fit_blend, teacher=teacher, rng=rng, history=None if link.classifies else given)
    if teacher != "linear":
        fitted = fit(data)
        candidates.append(BaseLearner("blend", fitted.blend, fitted.held_out))
        references, unseen = [*references, fitted.reference], fitted.unseen
    shares = _shares(data.take(unseen), [each.held_out[unseen] for each in candidates])
    few = len(data) <= ROWS_FOR_ALL_FOLDS and data.latest is None
    if teacher != "linear" and few and shares[-1]:
        candidates[-1:] = _cross_fitted(data, fit, fitted.blend, given, mix, rng)
        if data.tasks > 1:
            candidates.append(level("contrast and level", candidates[-1]))
        references = [each.held_out for each in candidates]
        shares = _shares(data, references)
    used = [(each, share) for each, share in zip(candidates, shares.tolist(), strict=True) if share]
    named, predicts = {c.name: share for c, share in used}, tuple(c.predict for c, _ in used)
    blend = Blend(named, predicts, np.zeros(1), link, (-np.inf, np.inf))
    held_out = np.tensordot(shares, [each.held_out for each in candidates], 1)
    return FittedBlend(blend, held_out, unseen, np.tensordot(shares, references, 1))


def _cross_fitted(
    data: TeacherData,
    fit: Callable[[TeacherData], FittedBlend],
    blend: Blend,
    given: Given,
    mix: np.ndarray,
    rng: np.random.Generator,
) -> list[BaseLearner]:
    """A blend is tuned and stacked on its held-out rows, and on few that passes for a gain."""

    def kinds(blend: Blend) -> dict[str, Predict]:
        contrast = partial(_contrast, given, blend, mix)
        return {"blend": blend, "contrast": contrast} if data.tasks > 1 else {"blend": blend}

    found = [BaseLearner(*each, given(data.encoded)) for each in kinds(blend).items()]
    fold = split_units(data.unit, data.task, INNER_FOLDS, rng)
    for held in (fold == number for number in np.unique(fold)):
        if len(np.unique(data.task[~held])) == data.tasks:
            without = kinds(fit(data.take(~held)).blend)
            for name, _, held_out in found:
                held_out[held] = without[name](data.encoded[held], data.task[held])
    return found


def _contrast(
    given: Given, blend: Blend, mix: np.ndarray, encoded: np.ndarray, task: np.ndarray
) -> np.ndarray:
    """A model that is right for the pool is off for its groups in ways that cancel."""
    each = np.array([blend(encoded, np.full(len(task), other)) for other in range(len(mix))])
    apart = each[task, np.arange(len(task))] - np.tensordot(mix, each, 1)
    return np.asarray(given(encoded) + apart)


def _shares(data: TeacherData, raws: list[np.ndarray]) -> np.ndarray:
    """The first is the given model's."""
    if data.latest is not None and data.latest.any():
        raws, data = [raw[data.latest] for raw in raws], data.take(data.latest)
        data = replace(data, unit=np.arange(len(data)))
    losses = np.array([data.weight * data.loss.value(data.label, raw) for raw in raws])
    gains, unit = losses[0] - losses, np.unique(data.unit, return_inverse=True)[1]
    best = gains.sum(axis=1).argmax()
    nominal = data.loss.dispersion or max(losses[best].mean(), np.finfo(np.float32).tiny)
    # A log likelihood ratio has twice the divergence for its variance. Long tails, and rows of one
    # unit that gain alike, give it more, and then it says less.
    divergence = data.weight @ data.loss.value(data.loss.link.mean(raws[best]), raws[0])
    variance = np.square(np.bincount(unit, gains[best] - gains[best].mean())).sum()
    dispersion = max(nominal, variance / (4 * divergence) if divergence > 0 else 0)
    evidence = gains.sum(axis=1) / (2 * dispersion)
    shares = special.softmax(evidence - DOUBT * (np.arange(len(raws)) > 0))
    shares *= shares >= SMALL_SHARE
    return np.asarray(shares / shares.sum())


def _features(
    tasks: int, columns: np.ndarray | slice, encoded: np.ndarray, task: np.ndarray
) -> np.ndarray:
    """A task's own level counts as much as all columns do."""
    return with_tasks(beside_words(encoded[:, columns]), task, tasks)


def _linear(
    features: Features, data: TeacherData, fold: np.ndarray, name: str, start: BaseLearner
) -> BaseLearner:
    design = Design(features(data.encoded, data.task), None, start.held_out)
    mass = data.weight / data.weight.sum()
    coefficients, added = cross_predict(design, mass, data.label, data.loss, fold)
    predict = partial(_corrected, start.predict, features, coefficients)
    return BaseLearner(name, predict, start.held_out + added)


def _as_given(given: Given, encoded: np.ndarray, task: np.ndarray) -> np.ndarray:
    return given(encoded)


def _corrected(
    start: Predict,
    features: Features,
    coefficients: np.ndarray,
    encoded: np.ndarray,
    task: np.ndarray,
) -> np.ndarray:
    return np.asarray(start(encoded, task) + features(encoded, task) @ coefficients)
