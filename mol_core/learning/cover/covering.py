"""Choose the weights to solve, so that the cache covers the Pareto set."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from mol_core.front.bound import Bound
from mol_core.front.presets import POOLED, presets
from mol_core.front.scalarizers import Scale, Scales, corners, trim, undominated
from mol_core.learning.cover.sandwich import Edge, Vertices, on_range_scale, on_raw_scale, split
from mol_core.learning.labeling import Labeling
from mol_core.learning.solvers.search import search
from mol_core.learning.solvers.solver import Solutions, Solver, spread
from mol_core.problem.objectives import Value
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.service import ServiceLevels, service_levels

MAX_MODELS = 2000
# Shares of the range, for two objectives and for more.
TOLERANCE = (0.001, 0.01)
# Enough for a slider to feel continuous, for two objectives and for more.
MIN_MODELS = (101, 200)
# Beyond this, the cells of a proof multiply faster than models can be afforded.
MAX_PROVEN_OBJECTIVES = 4
SAMPLED_WEIGHTS = 200
# Solves that sketch a curve before it is divided evenly.
SKETCH = 17
# Factors on one objective's share of the rows, for the models around Pooled.
LEANS = (0.4, 0.6, 0.8, 0.9, 1.15, 1.35, 1.7, 2.2)
# The same where the objective's class keeps its share, so that the other groups give way.
TRANSFERS = np.exp(np.linspace(0.08, 1.6, 20))
# Every whole percent, and toward both ends every half.
SERVICE_LEVELS = np.r_[2:20, 20:180:2, 180:199] / 200
# From this service level on, each group also gets odds that are higher by this logarithm.
FAVORED_FROM = 0.8
FAVOR = 0.35
# One solve's slack, as a share of the tolerance. Service levels lie so close together that they
# leave most of the tolerance to the solves.
SLACK = 0.05
LEVELS_SLACK = 0.6
# Each model of a user's estimator is a whole fit in each fold.
ESTIMATOR_MODELS = 25
# Weights this close are the same trade-off.
SAME = 1e-12


@dataclass(frozen=True, eq=False)
class CoverSettings:
    """`shares` (K,) of the rows give the Pooled preset; `order` (K,) sorts objectives by name.

    `classes` has each objective's class, or None. `levels` is there if they are pairs of sides.
    """

    shares: np.ndarray
    order: np.ndarray
    classes: tuple[Value | None, ...]
    recipe: Recipe
    levels: ServiceLevels | None = None

    @classmethod
    def of(cls, problem: Problem, recipe: Recipe, labeling: Labeling) -> "CoverSettings":
        """From the full fit's labeling. An objective of one class has that class's share."""
        training, counts = problem.full.training, []
        for k, objective in enumerate(problem.objectives):
            rows = problem.rows.sample_weight
            if recipe.method == "supervised":
                rows = 1.0 * (training & problem.labeled(objective.target))
            weights = rows * problem.task_weights[:, problem.task_of[k]]
            total = weights @ problem.balance(problem.task_of[k], training)
            share = 1.0 if objective.of_class is None else labeling.size[k] / total
            counts.append(share * rows[weights > 0].sum())
        classes = tuple(objective.of_class for objective in problem.objectives)
        shares = np.array(counts) / np.sum(counts)
        return cls(shares, problem.order, classes, recipe, service_levels(problem, shares))

    @property
    def by_class(self) -> bool:
        return any(own is not None for own in self.classes)

    @property
    def all_sides(self) -> bool:
        return self.recipe.per_side or {bool(it.side) for it in self.recipe.objectives} == {True}

    @property
    def scale(self) -> Scale:
        return "raw" if self.by_class or self.all_sides else "range"


@dataclass(frozen=True, eq=False)
class Cover:
    """The first K solutions are the corners. `presets` has each preset's index."""

    solutions: Solutions
    scales: Scales
    presets: dict[str, int]
    bound: Bound | None


def cover(solver: Solver, settings: CoverSettings) -> Cover:
    count = len(settings.shares)
    cache = _Cache(solver, settings)
    if not solver.convex:
        cache.scatter()
        return cache.finish(None)
    if count > 2 and settings.by_class:
        cache.surround_pooled()
    line = cache.climb_levels(settings.levels) if settings.levels else None
    if count == 2:
        bound = cache.refine(cache.divide_curve() if line is None else line)
    elif count <= MAX_PROVEN_OBJECTIVES:
        bound = cache.refine(settings.order[None])
    else:
        bound = cache.sample()
    return cache.finish(bound)


class _Cache:
    def __init__(self, solver: Solver, settings: CoverSettings) -> None:
        self.solver, self.settings, self.count = solver, settings, len(settings.shares)
        many, self.min_weight = self.count > 2, settings.recipe.min_weight
        self.tolerance = settings.recipe.tolerance or TOLERANCE[many]
        budget = settings.recipe.max_models or (MAX_MODELS if solver.convex else ESTIMATOR_MODELS)
        # The presets come last, and always.
        self.budget = max(budget - 5, self.count)
        self.least = min(MIN_MODELS[many], self.budget)
        self.rng = np.random.default_rng(settings.recipe.seed)
        ends = corners(self.count, self.min_weight)
        self.solutions = solver.solve(ends, 0.0 if solver.cheap else np.inf)
        self.scales = Scales.of_corners(self.solutions.risks)
        if solver.convex and not solver.cheap:
            # The corners set the scales, so they are solved again once the range is known.
            self.solutions = solver.solve(ends, self._slack(ends) / 10)
            self.scales = Scales.of_corners(self.solutions.risks)

    def _slack(self, weights: np.ndarray) -> np.ndarray:
        share = LEVELS_SLACK if self.settings.levels and self.count == 2 else SLACK
        return np.asarray(share * self.tolerance * weights @ self.scales.span)

    def _add(self, weights: np.ndarray) -> np.ndarray:
        self.solutions += self.solver.solve(weights, self._slack(weights))
        return np.arange(len(self.solutions) - len(weights), len(self.solutions))

    def surround_pooled(self) -> None:
        """Classes: accuracy is highest near Pooled, and changes by less than the bound notices.

        Leaning on one objective moves a threshold. Moving a class's weight from some groups to
        another closes the gap between their error rates, at the least cost in accuracy.
        """
        settings, leans, transfers = self.settings, [], []
        for k in settings.order:
            own = np.arange(self.count) == k
            leans += [settings.shares * factor**own for factor in LEANS]
            alike = np.array([each == settings.classes[k] for each in settings.classes])
            for factor in TRANSFERS if settings.classes[k] is not None and alike.sum() > 1 else ():
                weights = settings.shares * factor**own
                weights[alike] *= settings.shares[alike].sum() / weights[alike].sum()
                transfers.append(weights)
        for family in (leans, transfers):
            if 0 < len(family) <= self.budget // 4:
                self._add(np.array([trim(weights, self.min_weight) for weights in family]))

    def climb_levels(self, levels: ServiceLevels) -> np.ndarray | None:
        """Sides: the service levels that people ask for, if there is room. Returns their cells.

        Of several groups, each is also served a little better than the others.
        """
        wanted = SERVICE_LEVELS[np.abs(SERVICE_LEVELS - 0.5) < 0.5 - self.min_weight - SAME]
        if self.count > 2:
            wanted = wanted[:: -(-3 * len(wanted) // self.budget)]
        if len(wanted) + self.count > self.budget:
            return None
        added = self._add(levels.weights(wanted[:, None]))
        groups, high = np.unique(levels.group), wanted[wanted >= FAVORED_FROM][::2, None]
        if len(groups) > 1 and 0 < len(groups) * len(high) <= self.budget // 4:
            odds = [special.logit(high) + FAVOR * (levels.group == it) for it in groups]
            self._add(levels.weights(special.expit(np.vstack(odds))))
        return np.array(list(pairwise([levels.low.argmin(), *added, levels.low.argmax()])))

    def divide_curve(self) -> np.ndarray:
        """Two objectives: models at equal distances along the front. Returns the cells."""
        edge = np.log(1 / self.min_weight - 1)
        odds = np.linspace(-edge, edge, SKETCH)
        risks = self.scales.apply(self.solver.solve(_from_odds(odds), np.inf).risks, "range")
        steps = np.linalg.norm(np.diff(risks, axis=0), axis=1) + 1e-6
        length = np.concatenate([[0], np.cumsum(steps)])
        even = np.interp(np.linspace(0, length[-1], self.least), length, odds)[1:-1]
        line = np.array([1, *(self._add(_from_odds(even)) if len(even) else ()), 0])
        # A coarse sketch leaves some stretches too long, and rounding may dominate a model.
        for _ in range(8):
            risks = self.scales.apply(self.solutions.risks[line], "range")
            steps = np.linalg.norm(np.diff(risks, axis=0), axis=1)
            lacking = self.least - undominated(self.solutions.risks).sum()
            count = max(int((steps > 1.5 * steps.mean() + 1e-6).sum()), lacking)
            long = np.sort(np.argsort(-steps)[: min(count, self.budget - len(line))])
            if not len(long):
                break
            ends = np.log(self.solutions.weights[line]) @ [1, -1]
            line = np.insert(
                line, long + 1, self._add(_from_odds((ends[long] + ends[long + 1]) / 2))
            )
        return np.array(list(pairwise(line)))

    def refine(self, cells: np.ndarray) -> Bound:
        """Halve the cells with the worst gaps, until the tolerance or the budget is met."""
        middles: dict[Edge, int] = {}
        vertices = Vertices.of(self.solutions, self.scales)
        gaps = vertices.gaps(cells)
        while (room := self.budget - len(self.solutions)) > 0:
            met = gaps.max() <= self.tolerance
            if met:
                room = self.least - len(self.solutions)
            elif len(cells) > 50 * self.budget:
                break
            if room <= 0:
                break
            worst = np.argsort(-gaps, kind="stable")
            worst = worst[gaps[worst] >= (0 if met else max(self.tolerance, gaps.max() / 4))]
            worst = worst[: max(1, len(worst) // 2) if met else None]
            edges = vertices.worst_edges(cells[worst])
            if new := [edge for edge in dict.fromkeys(edges) if edge not in middles][:room]:
                weights = on_raw_scale(vertices.weights[np.array(new)].mean(axis=1), self.scales)
                middles |= zip(new, self._add(weights).tolist(), strict=True)
                vertices = Vertices.of(self.solutions, self.scales)
            worst = worst[[edge in middles for edge in edges]]
            halves = split(cells[worst], [edge for edge in edges if edge in middles], middles)
            cells = np.vstack([np.delete(cells, worst, axis=0), halves])
            gaps = np.concatenate([np.delete(gaps, worst), vertices.gaps(halves)])
        return Bound(float(gaps.max()), proven=True)

    def sample(self) -> Bound:
        """Many objectives: keep the random weights that the cache serves worst."""
        while (room := self.budget - len(self.solutions)) > 0:
            size = max(SAMPLED_WEIGHTS, min(room, len(self.solutions)))
            drawn = self.solver.solve(self._draw(size), np.inf)
            gaps = self._gaps(drawn)
            lacking = self.least - len(self.solutions)
            if gaps.max() <= self.tolerance and lacking <= 0:
                break
            wanted = min(room, max(lacking, int((gaps > self.tolerance / 2).sum())))
            self.solutions += drawn.take(np.argsort(-gaps)[:wanted])
        weights = self._draw(SAMPLED_WEIGHTS)
        gaps = self._gaps(self.solver.solve(weights, self._slack(weights)))
        return Bound(max(float(gaps.max()), 0.0), proven=False, samples=SAMPLED_WEIGHTS)

    def _gaps(self, solved: Solutions) -> np.ndarray:
        weights = on_range_scale(solved.weights, self.scales)
        cached = (weights @ self.scales.apply(self.solutions.risks, "range").T).min(axis=1)
        return np.asarray(cached - (weights * self.scales.apply(solved.risks, "range")).sum(axis=1))

    def _draw(self, size: int) -> np.ndarray:
        """Half are uniform on the range scale, and half lie near its faces, as sliders do."""
        concentration = np.resize([1.0, 0.3], size)[:, None]
        mix = self.rng.gamma(concentration, size=(size, self.count)) + 1e-12
        ends = on_range_scale(self.solutions.weights[self.settings.order], self.scales)
        return on_raw_scale(mix @ ends, self.scales)

    def scatter(self) -> None:
        """Without convexity: spread the weights themselves evenly."""
        candidates = np.vstack([self.solutions.weights, self._draw(20 * self.budget)])
        chosen = spread(on_range_scale(candidates, self.scales), self.budget)
        if len(chosen := chosen[chosen >= self.count]):
            self._add(candidates[chosen])

    def finish(self, bound: Bound | None) -> Cover:
        solver, settings, index = self.solver, self.settings, {}
        for name, scalarizer in presets(self.scales, settings.scale, settings.shares).items():
            best = scalarizer.best(self.solutions.risks) or 0
            if not solver.convex and scalarizer.rule == "max":
                index[name] = best
                continue
            least = (
                min(self.min_weight, settings.shares.min() / 2)
                if name == POOLED
                else self.min_weight
            )
            start = self.solutions.weights[best]
            solved = search(solver, scalarizer, start, least, exact=solver.cheap)
            same = np.flatnonzero(
                np.abs(self.solutions.weights - solved.weights).max(axis=1) < SAME
            )
            index[name] = int(same[0]) if len(same) else len(self.solutions)
            if not len(same):
                self.solutions += solved
            elif same[0] >= self.count:
                self.solutions.risks[same[0]] = solved.risks[0]
                self.solutions.models[same[0]] = solved.models[0]
        keep = undominated(self.solutions.risks)
        keep[[*range(self.count), *index.values()]] = True
        position = np.cumsum(keep) - 1
        kept = {name: int(position[at]) for name, at in index.items()}
        return Cover(self.solutions.take(keep), self.scales, kept, bound)


def _from_odds(log_odds: np.ndarray) -> np.ndarray:
    first = 1 / (1 + np.exp(-log_odds))
    return np.column_stack([first, 1 - first])
