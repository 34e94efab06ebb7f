"""The true shares of the classes, where labels were sampled by class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from mol_core.errors import InputError, Option, grave, listed
from mol_core.problem.links import per_class
from mol_core.problem.objectives import flat_shares
from mol_core.problem.problem import Problem
from mol_core.problem.values import one_or_many

# Labels look sampled within groups if chance would make their mixes less alike this often,
TOO_ALIKE = 0.9
# or if no class's share differs by this much.
SAME_SHARE = 0.02


def group_names(problem: Problem) -> list[str]:
    """Per task: its objective's name, or the values that select the rows of several."""
    names = []
    for t, task in enumerate(problem.tasks):
        own = [problem.objectives[k] for k in np.flatnonzero(problem.task_of == t)]
        values = [str(value) for each in (task.rows or {}).values() for value in one_or_many(each)]
        plain = len(own) == 1 and len(problem.targets) == 1 and own[0].of_class is None
        names.append(own[0].name if plain or not values else "/".join(values))
    return names


def with_class_shares(problem: Problem, shares: Mapping[Any, Any]) -> Problem:
    """(classes,) or by group (tasks, classes). One class may be left out, and gets the rest."""
    try:
        return replace(problem, class_shares=_by_task(shares, problem))
    except InputError as error:
        raise InputError(f"In {Option('class_shares')}: ", error) from None


def _by_task(shares: Mapping[Any, Any], problem: Problem) -> np.ndarray:
    if not problem.classes:
        raise InputError(
            f"Class shares need a target with classes; drop them, or use {Option('loss', 'log')}."
        )
    given, groups = flat_shares(shares), group_names(problem)
    if all("/" not in str(key) or key in problem.classes for key in given):
        return _completed(given, problem, "")
    by_group: dict[str, dict[str, float]] = {group: {} for group in groups}
    for key, share in given.items():
        owners = [group for group in groups if str(key).startswith(f"{group}/")]
        if not owners:
            raise InputError(
                f"The class share {key!r} names no group; write GROUP/CLASS for each of "
                f"{listed(by_group)}, or only classes."
            )
        owner = max(owners, key=len)
        by_group[owner][key[len(owner) + 1 :]] = share
    return np.array([_completed(by_group[group], problem, f" in {group!r}") for group in groups])


def _completed(shares: Mapping[Any, float], problem: Problem, where: str) -> np.ndarray:
    full = np.full(len(problem.classes), np.nan)
    for value, share in shares.items():
        full[problem.class_index(value)] = share
    if np.isnan(full).sum() == 1:
        full[np.isnan(full)] = 1 - np.nansum(full)
    if not (full > 0).all() or not np.isclose(full.sum(), 1, atol=0.011):
        raise InputError(
            f"Class shares{where} must be above 0 and sum to 1; give one for each of "
            f"{listed(problem.classes)}."
        )
    return np.asarray(full / full.sum())


def sampled_within_groups(problem: Problem) -> Iterator[str]:
    """One set of shares is right only if the groups' labels keep their own mixes of classes."""
    if problem.class_shares is None or problem.class_shares.ndim > 1:
        return
    target, groups = problem.targets[0], group_names(problem)
    tasks = [t for t, task in enumerate(problem.tasks) if task.target == target and task.rows]
    if len(tasks) < 2:
        return
    indicators = np.nan_to_num(per_class(problem.labels[target])) * problem.full.training[:, None]
    counts = (problem.task_weights[:, tasks] > 0).T @ indicators
    counts = counts[:, counts.any(axis=0)]
    mixes = counts / counts.sum(axis=1, keepdims=True)
    chance = stats.chi2_contingency(counts, correction=False).pvalue
    if chance > TOO_ALIKE or np.ptp(mixes, axis=0).max() < SAME_SHARE:
        yield grave(
            "Every group has the same mix of classes among its labels, as if each had sampled its "
            "own. If their true shares differ, every risk here is wrong: give "
            f"{Option('class_shares')} for each of {listed(groups[t] for t in tasks)}."
        )
