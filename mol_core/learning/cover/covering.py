"""Choose the weights to solve, so that the cache covers the Pareto set."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mol_core.front.bound import Bound
from mol_core.front.presets import POOLED, presets
from mol_core.front.scalarizers import Scales, corners, undominated
from mol_core.learning.cover.sandwich import Edge, Vertices, on_range_scale, on_raw_scale, split
from mol_core.learning.cover.settings import SAME, CoverSettings
from mol_core.learning.solvers.search import search
from mol_core.learning.solvers.solver import Solutions, Solver, spread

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
# Each model of a user's estimator is a whole fit in each fold.
ESTIMATOR_MODELS = 25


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
    if count == 1:
        return cache.alone()
    if not solver.convex:
        cache.scatter()
        return cache.finish(None)
    wanted = [cache.add(weights) for weights in settings.wanted(cache.budget)]
    if count == 2:
        line = cache.between_corners(*wanted) if wanted else cache.divide_curve()
        bound = cache.refine(np.array(list(pairwise(line))))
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
            # The corners set the scales, so they are solved again once the range is known. A lone
            # model leaves no gap to others, and has the whole tolerance.
            whole = self.tolerance * self.scales.span
            self.solutions = solver.solve(ends, self._slack(ends) / 10 if self.count > 1 else whole)
            self.scales = Scales.of_corners(self.solutions.risks)

    def _slack(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(self.settings.slack * self.tolerance * weights @ self.scales.span)

    def add(self, weights: np.ndarray) -> np.ndarray:
        self.solutions += self.solver.solve(weights, self._slack(weights))
        return np.arange(len(self.solutions) - len(weights), len(self.solutions))

    def alone(self) -> Cover:
        """One objective: its corner is the whole front, and every preset."""
        gap = float(self.solutions.slack[0] / self.scales.span[0])
        names = presets(self.scales, self.settings.scale, self.settings.shares)
        bound = Bound(gap, proven=True) if self.solver.convex else None
        return Cover(self.solutions, self.scales, dict.fromkeys(names, 0), bound)

    def between_corners(self, inner: np.ndarray) -> np.ndarray:
        """Two objectives: these models, which are in order, from one corner to the other."""
        first = self.solutions.weights[inner[0]].argmax()
        return np.array([first, *inner, 1 - first])

    def divide_curve(self) -> np.ndarray:
        """Two objectives: models at equal distances along the front, in order."""
        edge = np.log(1 / self.min_weight - 1)
        odds = np.linspace(-edge, edge, SKETCH)
        risks = self.scales.apply(self.solver.solve(_from_odds(odds), np.inf).risks, "range")
        steps = np.linalg.norm(np.diff(risks, axis=0), axis=1) + 1e-6
        length = np.concatenate([[0], np.cumsum(steps)])
        even = np.interp(np.linspace(0, length[-1], self.least), length, odds)[1:-1]
        line = np.array([1, *(self.add(_from_odds(even)) if len(even) else ()), 0])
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
            middles = self.add(_from_odds((ends[long] + ends[long + 1]) / 2))
            line = np.insert(line, long + 1, middles)
        return line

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
                middles |= zip(new, self.add(weights).tolist(), strict=True)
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
            self.add(candidates[chosen])

    def finish(self, bound: Bound | None) -> Cover:
        solver, settings, index = self.solver, self.settings, {}
        for name, scalarizer in presets(self.scales, settings.scale, settings.shares).items():
            best = scalarizer.best(self.solutions.risks) or 0
            if not solver.convex and scalarizer.rule == "max":
                index[name] = best
                continue
            least = self.min_weight
            if name == POOLED:
                least = min(least, settings.shares.min() / 2)
            start = self.solutions.weights[best]
            solved = search(solver, scalarizer, start, least, exact=solver.cheap)
            distances = np.abs(self.solutions.weights - solved.weights).max(axis=1)
            same = np.flatnonzero(distances < SAME)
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
