"""The built-in joint classes: fit a feature map and a penalty to one labeling of the pool."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from mol_core.learning.features import blocks
from mol_core.learning.features.encoding import Encoder
from mol_core.learning.features.feature_map import FeatureMap, GivenSlopes
from mol_core.learning.features.history import History
from mol_core.learning.features.landmarks import centers
from mol_core.learning.features.monotone import Monotone
from mol_core.learning.features.tree_features import grow_trees
from mol_core.learning.labeling import Labeling
from mol_core.learning.models import tuning
from mol_core.learning.models.builtin import BuiltIn, chunks_of, moments_of
from mol_core.learning.models.given import Given
from mol_core.learning.models.iterative_tuning import IterativeTuner
from mol_core.learning.models.joint import Leader, Solve
from mol_core.learning.models.tuning import INNER_FOLDS, Trial, Tuner
from mol_core.learning.solvers.solver import Solver
from mol_core.problem.holding_out.splits import (
    LATEST,
    ROWS_TO_TUNE_FORWARD,
    latest_units,
    split_units,
)
from mol_core.problem.limits import MANY_CLASSES
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.problem.support import UNBOUNDED, Support

# The blocks that each class adds to the encoded columns, from the simplest class on. Bare trees
# are for rivals: on true labels, a kernel seldom adds to the trees, and costs more than they do.
BARE_TREES = "bare trees"
CLASSES = {
    "linear": (),
    "additive": ("ramps",),
    "polynomial": ("polynomial",),
    "smooth": ("ramps", "kernel"),
    BARE_TREES: ("trees",),
    "trees": ("kernel", "trees"),
}
# All columns' ramps together: beside other blocks, and where they are all that a model has.
RAMPS, RAMPS_ALONE = 160, 400
# Below this many rows one fold is too few to tune on, so each is held out in turn.
SMALL_POOL = 1000
# The same for true labels, which hold the noise.
SMALL_NOISY_POOL = 4000
# Where the search for a penalty starts on true labels, in rows. Trees have fitted the noise
# already, so theirs is a multiple of all rows.
NOISY_PENALTY_ROWS = 48.0
NOISY_TREE_PENALTY = 8.0
# Trees train on four inner folds and stop early on the fifth, which takes this many rows.
ROWS_FOR_TREES = 300
LANDMARKS = 192
KERNEL_SHARPNESS = 0.4
KERNEL_SIZE = 3.0
# A richer class must lower the held-out risk by this share.
WORTH_IT = 0.002
# Trees are judged on the one fold that they stopped on. On true labels they must also win by this
# over the root of its rows, which is about a standard error.
TREES_LUCK = 0.7


def _blocks(name: str, monotone: Monotone | None) -> tuple[str, ...]:
    """A column with a direction bends by its ramps alone."""
    return (*CLASSES[name], "ramps") if monotone and CLASSES[name] else CLASSES[name]


@dataclass(frozen=True, eq=False)
class _Search:
    """Trials on `folds` inner folds. `noise` is the part of a fold's risk that no model changes."""

    features: FeatureMap
    tuner: Tuner
    rows: int
    folds: int
    noise: float
    noisy: bool
    forward: bool
    support: Support

    def of_class(self, name: str) -> tuple[FeatureMap, np.ndarray]:
        """Its feature map, and where its columns are."""
        return self.features.only(_blocks(name, self.features.monotone))

    def best(self, names: list[str]) -> tuple[str, Trial]:
        best: tuple[str, Trial] | None = None
        for name in reversed(names):
            # The trees have seen every fold but the first.
            trees = "trees" in CLASSES[name]
            folds = 1 if trees else self.folds
            shared = folds if best is None else len(best[1].losses)
            rival = np.inf if best is None else self._to_beat(*best, trees)
            start = tuning.WEAK_PENALTY_ROWS
            if self.noisy or self.forward:
                start = NOISY_TREE_PENALTY * self.rows if trees else NOISY_PENALTY_ROWS
            attempt = self.tuner.trials(self.of_class(name)[1], folds)
            to_beat = rival if shared == folds else np.inf
            trial = tuning.tune(
                attempt, self.tuner.curvature, start, self.rows, self.noise, to_beat
            )
            if best is None or trial.losses[:shared].mean() + self.noise <= rival:
                best = name, trial
        assert best is not None
        return best

    def _to_beat(self, name: str, trial: Trial, trees: bool) -> float:
        """The held-out risk at which a simpler class, with or without `trees`, takes its place."""
        margin = WORTH_IT
        if self.noisy and "trees" in CLASSES[name] and not trees:
            margin += TREES_LUCK / np.sqrt(self.rows / INNER_FOLDS)
        return float(trial.losses.mean() + self.noise) * (1 + margin)


@dataclass(frozen=True, eq=False)
class BuiltInClass:
    """The class that the recipe names, or under `auto` the best of them.

    finished: the encoded columns are fitted already, so that `auto` has nothing to add to them.
    """

    problem: Problem
    recipe: Recipe
    encoder: Encoder
    encoded: np.ndarray
    finished: bool
    history: History | None
    monotone: Monotone | None = None
    given: Given | None = None
    parallel: ClassVar[bool] = False
    models_are_arrays: ClassVar[bool] = True

    def check(self) -> None:
        if self.recipe.model == "polynomial":
            blocks.polynomial_shape(self.encoded, self.recipe.degree)

    def fit(self, labeling: Labeling, *, noisy: bool) -> tuple[BuiltIn, Solver]:
        names = [self.recipe.model] if self.recipe.model != "auto" else self._within(len(labeling))
        return self._best(names, self._search(names, labeling, noisy=noisy))

    def rivals(self, labeling: Labeling, leader: Leader) -> tuple[BuiltIn, Solve]:
        """Few labels cannot tell which class is best, so each is solved, in one feature map.

        Many labels tell it once for all splits.
        """
        labels = int((self.problem.any_label & self.problem.full.training).sum())
        # Smooth models hold the additive ones, and are rivals enough.
        names = [n for n in self._within(labels) if n != "additive" or n == self.recipe.model]
        if labels >= SMALL_NOISY_POOL:
            if "trees" in names:
                names.insert(-1, BARE_TREES)
            names = [leader().name] if leader else names
            joint, solver = self._best(names, self._search(names, labeling, noisy=True))
            return joint, solver.fit
        search = self._search(names, labeling, noisy=True)
        solvers = [self._best([name], search)[1] for name in names]

        def solve(weights: np.ndarray) -> np.ndarray:
            shape = len(names), len(weights), search.features.width, self.problem.outputs
            models = np.zeros(shape)
            for own, name, solver in zip(models, names, solvers, strict=True):
                own[:, search.of_class(name)[1]] = solver.fit(weights)
            return models.reshape(-1, *shape[2:])

        return BuiltIn(names[-1], self.encoder, search.features, np.nan, search.support), solve

    def _within(self, rows: int) -> list[str]:
        """The class that was asked for, and the simpler ones."""
        model, names = self.recipe.model, ["linear", "additive", "smooth", "trees"]
        if model == "polynomial":
            return ["linear", model]
        if model != "auto":
            return names[: names.index(model) + 1]
        return names[: 1 if self.finished else 3 + (rows >= ROWS_FOR_TREES)]

    def _best(self, names: list[str], search: _Search) -> tuple[BuiltIn, Solver]:
        name, trial = search.best(names)
        chosen, columns = search.of_class(name)
        joint = BuiltIn(name, self.encoder, chosen, trial.penalty, search.support)
        return joint, search.tuner.solver(columns, trial, chosen.cone)

    def _search(self, names: list[str], labeling: Labeling, *, noisy: bool) -> _Search:
        problem, rows = self.problem, len(labeling)
        rng = np.random.default_rng(self.recipe.seed)
        tasks, unit = problem.task_shares, problem.rows.unit[labeling.rows]
        # Halfway to each task's corner: a class must serve the whole front, not only its middle.
        halfway, kind = (tasks + 1 / tasks.shape[1]) / 2, labeling.kind
        probes = np.vstack([halfway, kind.probes(labeling.losses)])
        support = kind.support(label[labeling.rows] for label in problem.labels.values())
        # A clip would touch the given model too.
        support = UNBOUNDED if self.given else support
        stratum = (labeling.mass @ tasks.T > 0) @ 2 ** np.arange(len(tasks))
        fold = split_units(unit, stratum, INNER_FOLDS, rng)
        forward = problem.time is not None and rows >= ROWS_TO_TUNE_FORWARD
        # A label among many classes tells more than one among few, and each fold costs more.
        coarse = noisy and problem.outputs <= MANY_CLASSES
        small = rows < (SMALL_NOISY_POOL if coarse else SMALL_POOL) and not forward
        if not small:
            fold = 1 - latest_units(unit, stratum, LATEST) if forward else np.minimum(fold, 1)

        features = self._features(names, labeling, fold == 0, rng)
        labelings = [labeling.take(fold == number) for number in range(fold.max() + 1)]
        parts = ((self.encoded[each.rows], each) for each in labelings)
        tuner: Tuner
        if labeling.quadratic:
            center = float(labeling.mean_label(probes.mean(axis=0))[0, 0])
            moments = [moments_of(features, *part, center) for part in parts]
            tuner = tuning.QuadraticTuner(moments, labeling.floor, probes)
        else:
            tuner = IterativeTuner([chunks_of(features, *part) for part in parts], labeling, probes)
        noise = float(probes.mean(axis=0) @ labeling.floor) / INNER_FOLDS
        folds = len(labelings) if small else 1
        return _Search(features, tuner, rows, folds, noise, noisy, forward, support)

    def _cases(self) -> np.ndarray:
        """(n,) whom each row is about. In time a unit is a whole stretch, too wide to average."""
        problem, key = self.problem, self.problem.keep_together
        if problem.time is None:
            return problem.rows.unit
        rows = np.arange(len(problem.table))
        named = problem.table[key].factorize()[0] if key else rows
        return np.where(named < 0, -1 - rows, named)

    def _features(
        self, names: list[str], labeling: Labeling, held: np.ndarray, rng: np.random.Generator
    ) -> FeatureMap:
        """With the blocks of all these classes. Trees stop early on the `held` rows."""
        wanted = {block for name in names for block in _blocks(name, self.monotone)}
        start = self.encoder.start
        # Mixing the scores of many classes would take the square of them, and gains nothing.
        # The untouched model has to take those scores off again.
        settled = start is not None and self.problem.outputs > MANY_CLASSES and not self.given
        width = self.encoded.shape[1]
        directed = self.monotone.columns if self.monotone else np.empty(0, dtype=int)
        plain = FeatureMap(
            width, start=start, history=self.history, settled=settled, monotone=self.monotone
        )
        # A direction bounds a column's whole slope, so there it starts from 0.
        if self.given and not self.given.slopes[directed].any():
            slopes = np.pad(self.given.slopes, ((0, width - len(self.given.slopes)), (0, 0)))
            plain = replace(plain, given=GivenSlopes(slopes))
        if not wanted:
            return plain
        whole = encoded = self.encoded[labeling.rows]
        if self.monotone:
            encoded = np.where(np.isin(np.arange(width), directed), 0, whole)
        trees, kernel, polynomial, ramps, gains = None, None, None, None, np.zeros(width)
        if "trees" in wanted:
            seed = int(rng.integers(2**31))
            tasks = self.problem.task_shares
            trees, gains = grow_trees(encoded, labeling, tasks, held, seed, plain.offset(whole))
        relevance = blocks.relevance_from(gains)
        relevance[directed] = 0
        if "kernel" in wanted:
            unit = self._cases()[labeling.rows]
            points = centers(encoded, unit, relevance, min(LANDMARKS, len(encoded)), rng)
            kernel = blocks.fit_kernel(points, relevance, KERNEL_SHARPNESS, KERNEL_SIZE)
        if "polynomial" in wanted:
            polynomial = blocks.fit_polynomial(encoded, self.recipe.degree, rng, directed)
        if "ramps" in wanted:
            # A column that the trees had no use for may still bend. Scores of text are fitted.
            curved = (1 + relevance) * any("ramps" in CLASSES[name] for name in names)
            curved[sum(part.width for part in self.encoder.plain) :], curved[directed] = 0, np.inf
            terms = RAMPS_ALONE if wanted == {"ramps"} else RAMPS
            ramps = blocks.fit_ramps(whole, curved, terms, rng)
        return replace(plain, polynomial=polynomial, ramps=ramps, kernel=kernel, trees=trees)
