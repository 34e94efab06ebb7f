"""Signs in the table itself that a study may mislead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mol_core.errors import Message, Option, grave, listed
from mol_core.learning.features.boosting import Growth, binned, boost
from mol_core.learning.features.part import Part
from mol_core.learning.labeling import Labeling
from mol_core.learning.setup import Setup
from mol_core.problem.divergences import divergence
from mol_core.problem.holding_out.cases import FEWEST_CASES
from mol_core.problem.holding_out.series_keys import series_numbers
from mol_core.problem.holding_out.splits import split_units
from mol_core.problem.holding_out.unit_columns import unit_columns
from mol_core.problem.limits import MAX_CATEGORIES
from mol_core.problem.links import per_class, per_output
from mol_core.problem.losses import Log
from mol_core.problem.problem import Problem
from mol_core.problem.series import SEASONS

# Screens look at no more rows than this, and say nothing about fewer than that.
MOST_ROWS = 3000
FEWEST_ROWS = 20
# The share of the target's variance that one feature must explain to be suspect.
GIVEAWAY = 0.9
BINS = 40
# The search for such a feature sees this many of the rarest class, and a cut leaves this many.
CASES = 30
CUT_ROWS = 3
# The mean recall at which the groups count as known.
KNOWN_GROUPS = 0.9
# Rare categories in less than this share of the rows are not worth a word.
FEW_LOST = 0.01


def screen(setup: Setup) -> Iterator[str]:
    rng = np.random.default_rng(setup.recipe.seed)
    yield from _target_giveaways(setup, rng)
    yield from _group_giveaway(setup, rng)
    yield from _lost_in_encoding(setup)


def _lost_in_encoding(setup: Setup) -> Iterator[str]:
    table = setup.problem.table[setup.problem.full.training]
    clipped = {}
    for part in setup.encoder.plain:
        cells = table[part.column.name]
        if count := part.clipped(cells):
            clipped[part.column.name] = count
        if count := len(part.unknown(cells.dropna())):
            yield from _lost_categories(part, cells, count)
    if clipped:
        yield (
            f"Cells of {listed(clipped)} lie so far out that the model sees them clipped "
            f"({sum(clipped.values()):,} in all). Correct them if they are mistakes, or else take "
            "the logarithm."
        )


def _lost_categories(part: Part, cells: pd.Series, count: int) -> Iterator[str]:
    """`count` of the cells are in no category of the model."""
    share, known = count / len(cells), f"{part.width} most frequent"
    if part.shared is not None and len(part.shared) <= MAX_CATEGORIES:
        if share < FEW_LOST:
            return
        known = f"{len(part.shared)} that at least {FEWEST_CASES} cases share, so as to name nobody"
    yield Message(
        f"The column {part.column.name!r} has {cells.nunique():,} categories, and the model knows "
        f"only the {known}: {count:,} of {len(cells):,} rows ({share:.0%}) count as none of them. "
        "Merge the rare ones, or add columns that describe them."
    )


def _some(mask: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(np.flatnonzero(mask))[:count])


def _target_giveaways(setup: Setup, rng: np.random.Generator) -> Iterator[str]:
    problem, named = setup.problem, set[str]()
    for target, labels in problem.labels.items():
        rarest = np.nanmean(per_class(labels), axis=0).min() if problem.classes else 1.0
        count = max(MOST_ROWS, int(CASES / max(rarest, CASES / len(labels))))
        rows = _some(problem.labeled(target), count, rng)
        if problem.keep_together is None and problem.time is None:
            rows = rows[np.unique(problem.rows.unit[rows], return_index=True)[1]]
        label = labels[rows] - labels[rows].mean(axis=0)
        if len(rows) < FEWEST_ROWS or not label.any():
            continue
        # A model that is built on is meant to tell the target.
        spared = {*named, setup.recipe.build_on}
        for column in (p.column for p in setup.encoder.plain if p.column.name not in spared):
            share = _explained(problem.table[column.name].iloc[rows], label, column.kind)
            if share >= GIVEAWAY and 1 - share <= (1 - GIVEAWAY) * _novelty(problem, column.name):
                named.add(column.name)
                # Hiding a unit's column is no cure, since other features tell its rows apart.
                units = unit_columns(problem, np.arange(len(problem.table)))
                key = "keep_together" if column.name in (each.name for each in units) else "ignore"
                yield grave(
                    f"The feature {column.name!r} gives away the target {target!r}: alone it "
                    f"explains {share:.0%} of its variance. If it is not known when predicting, "
                    f"leave it out with {Option(key, column.name)}."
                )


def _explained(cells: pd.Series, label: np.ndarray, kind: str) -> float:
    """The best R squared of a line, of one cut, and of each row's bin's mean without that row."""
    (codes, values), best = pd.factorize(cells, sort=True), 0.0
    bins, total = min(BINS, len(cells) // 4), (label**2).sum()
    if kind != "text" and len(values) > 2:
        below = np.cumsum(np.bincount(codes + 1))
        # The labels are centered, so the sum below a cut tells the means of both sides.
        sums = np.cumsum([np.bincount(codes + 1, column) for column in label.T], axis=1)
        above = len(codes) - below
        cuts = (sums**2).sum(axis=0) * len(codes) / np.maximum(below * above, 1)
        best = cuts[np.minimum(below, above) >= CUT_ROWS].max(initial=0) / total
        if kind == "number" and label.shape[1] == 1:
            numbers = cells.to_numpy()
            numbers = np.nan_to_num(numbers - np.nanmean(numbers))
            numbers /= np.abs(numbers).max()
            best = max(best, (numbers @ label[:, 0]) ** 2 / (numbers @ numbers) / total)
        if len(values) > bins:
            codes = np.where(codes < 0, -1, (below[codes] + 1) * bins // (len(codes) + 1))
    others = np.bincount(codes + 1)[codes + 1, None] - 1
    sums = np.column_stack([np.bincount(codes + 1, column) for column in label.T])[codes + 1]
    residual = label - (sums - label) / np.maximum(others, 1)
    return float(max(best, 1 - (residual**2).sum() / total))


def _novelty(problem: Problem, name: str) -> float:
    """The share of a column's variance that its own earlier cells leave open, at the best lag.

    A lag of the target explains about the rest, so only a column that does far better is a leak.
    """
    if problem.time is None:
        return 1.0
    key = list(problem.series or ())
    if name in (problem.time, *key):
        return -np.inf
    frame = problem.table[list({name, problem.time, *key})].sort_values(problem.time, kind="stable")
    cells, shares = frame[name], [1.0]
    if problem.columns[name].kind != "number":
        cells = pd.Series(cells.factorize(sort=True)[0], cells.index)
    series = cells.groupby(series_numbers(frame, key))
    for steps in (series.diff(lag).dropna() for lag in (1, *SEASONS)):
        if len(steps) >= FEWEST_ROWS:
            shares.append((steps**2).mean() / cells.var())
    return float(min(shares))


def _pattern(setup: Setup) -> np.ndarray:
    """(n,) a number for each combination of tasks that a row belongs to."""
    member = setup.problem.task_weights > 0
    return np.asarray(member @ 2 ** np.arange(member.shape[1]))


def _group_giveaway(setup: Setup, rng: np.random.Generator) -> Iterator[str]:
    pattern = np.where(setup.problem.rows.test, 0, _pattern(setup))
    groups = [g for g, n in enumerate(np.bincount(pattern)) if g and n >= FEWEST_ROWS]
    if len(groups) < 2 or setup.recipe.use_group:
        return
    members = [_some(pattern == group, MOST_ROWS // len(groups), rng) for group in groups]
    truth, scores = _told_apart(setup, members, rng)
    recalls = [(scores[truth == g].argmax(axis=1) == g).mean() for g in np.unique(truth)]
    if np.mean(recalls) >= KNOWN_GROUPS:
        yield (
            f"The features together give away the group, right {np.mean(recalls):.0%} of the time. "
            "A rich model can treat the groups differently without seeing the group's column."
        )


def _told_apart(
    setup: Setup, members: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Which set each held-out row is from, and boosted trees' probabilities of each set."""
    rows, sizes = np.concatenate(members), [len(each) for each in members]
    truth = np.repeat(np.arange(len(members)), sizes)
    label, loss = per_output(np.eye(len(members))[truth]), divergence(Log(), len(members))
    labeling = Labeling.single(1 / (len(members) * np.repeat(sizes, sizes)), label, loss)
    held = split_units(setup.problem.rows.unit[rows], truth, 2, rng) == 0
    growth = Growth(rounds=max(10, 40 // label.shape[1]), rate=0.3, leaves=12, leaf_rows=4)
    start = np.zeros(label.shape)
    data = binned(setup.encoded[rows], BINS)
    fitted = boost(data, labeling, np.ones(1), start, [held], growth, 0)
    return truth[held], loss.link.scores(fitted.raw[held])
