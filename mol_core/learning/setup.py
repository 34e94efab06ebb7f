"""What the fits of one study share: the problem, its encoded rows and the joint class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mol_core.errors import InputError, Option
from mol_core.learning.features.encoding import Encoder, fit_encoder
from mol_core.learning.features.history import History
from mol_core.learning.features.history_fit import fit_history
from mol_core.learning.features.monotone import monotone_of
from mol_core.learning.features.terms import Counts, Text, count_terms
from mol_core.learning.features.word_scores import fit_words
from mol_core.learning.features.words import Vocabulary, Words
from mol_core.learning.labeling import TAILS, Labeling
from mol_core.learning.measuring.thinning import thinned
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.models.given import Given, given_of, with_given_part
from mol_core.learning.models.joint import JointClass
from mol_core.learning.models.selection import BuiltInClass
from mol_core.problem.directions import directions_in
from mol_core.problem.holding_out.cases import FEWEST_CASES, shared_cells
from mol_core.problem.holding_out.splits import FULL, Split
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.tables.columns import Column

# The memory that the fits of free text may take together, and what one takes for each count of a
# term and each cell of a sentence vector.
TEXT_BYTES = 1.5e9
BYTES_PER_CELL = 20


@dataclass(frozen=True, eq=False)
class Setup:
    """`encoded` (n, d) has every row of the problem's table, and no free text: that is `texts`.

    counts: of every column of free text, also of those that only teachers see.
    """

    problem: Problem
    recipe: Recipe
    encoder: Encoder
    encoded: np.ndarray
    counts: Mapping[str, Counts]
    texts: tuple[Text, ...]
    jobs: int
    backend: str | None
    history: History | None = None
    given: Given | None = None

    @property
    def joint_class(self) -> JointClass:
        problem, recipe = self.problem, self.recipe
        if isinstance(recipe.model, str):
            # One text's scores are fitted already, and have nothing to interact with.
            finished = len(self.encoder.parts) == len(self.encoder.words) == 1
            encoder, monotone = self.encoder, monotone_of(problem, self.encoder)
            return BuiltInClass(
                problem, recipe, encoder, self.encoded, finished, self.history, monotone, self.given
            )
        return OwnEstimator(
            recipe.model, problem, self.encoder, recipe.seed, self.jobs, self.backend
        )

    @property
    def fits_at_once(self) -> int:
        cells = sum(vectors.size for vectors in self.problem.vectors.values())
        cells += sum(counts.size for counts in self.counts.values())
        return max(2, int(TEXT_BYTES / (BYTES_PER_CELL * cells + 1)))

    def of(self, split: Split) -> "Setup":
        """Folds share the encoder, which uses no label. A period's must not see later rows.

        Each has its own vocabulary.
        """
        if split.name == FULL:
            return self
        if self.problem.time:
            return set_up(
                self.problem, self.recipe, self.jobs, self.backend, split, map, self.counts
            )
        given = given_of(self.problem, self.encoder, self.encoded, split.training)
        texts = self._texts(self.problem.features, split.training)
        problem = thinned(self.problem, self.recipe, self.encoder.width, split)
        return replace(self, problem=problem, texts=texts, given=given)

    def seeing(self, columns: tuple[Column, ...], training: np.ndarray) -> "Setup":
        """For teachers, with these columns too."""
        if not columns:
            return self
        given = [column for column in columns if column in self.problem.given_vectors]
        plain = [column for column in columns if column not in given]
        more = fit_encoder(self.problem.table[training], plain, shared={})
        encoded = np.hstack([self.encoded, more.transform(self.problem.table, np.float32)])
        texts = self.texts + self._texts(columns, training)
        # Given vectors are read like those of a text that has no terms.
        none = sparse.csr_array((len(training), 0), dtype=np.float32)
        texts += tuple(Text(column, Vocabulary({}, {}), none) for column in given)
        encoder = Encoder(self.encoder.parts + more.parts)
        return replace(self, encoder=encoder, encoded=encoded, texts=texts)

    def scored(self, labeling: Labeling) -> "Setup":
        """With free text encoded, as scores that are fitted to this labeling."""
        if not self.texts:
            return self
        seed = self.recipe.seed
        return self.with_words(fit_words(self.problem, self.texts, self.encoded, labeling, seed))

    def with_words(self, words: list[Words]) -> "Setup":
        """Rows that the scores were not fitted on are 0 in `encoded`."""
        scores = [np.zeros((len(self.encoded), part.width), dtype=np.float32) for part in words]
        for own, part in zip(scores, words, strict=True):
            own[part.rows] = part.crossed
        encoded = np.hstack([self.encoded, *scores]) if words else self.encoded
        encoder = Encoder((*self.encoder.parts, *words))
        return replace(self, encoder=encoder, encoded=encoded, texts=())

    def _texts(self, columns: tuple[Column, ...], training: np.ndarray) -> tuple[Text, ...]:
        problem, tasks = self.problem, len(self.problem.tasks)
        # As many as `fit_words` gives.
        scores = problem.outputs * (1 + tasks if tasks > 1 else 1)
        scores += len(TAILS) if problem.sided.any() else 0
        counts = [self.counts[column.name] for column in columns if column.free_text]
        # Without a key, different texts are different cases.
        cases = problem.cases if counts and problem.keep_together else None
        return tuple(own.text(training, scores, cases) for own in counts)


def term_counts(problem: Problem) -> dict[str, Counts]:
    table = problem.table
    return {column.name: count_terms(table[column.name], column) for column in problem.free_text}


def set_up(
    problem: Problem,
    recipe: Recipe,
    jobs: int = 1,
    backend: str | None = None,
    split: Split | None = None,
    mapper: Mapper = map,
    counts: Mapping[str, Counts] | None = None,
) -> Setup:
    """Refuses what cannot work. `jobs` and `backend` are joblib's, for a user's estimator."""
    training = (split or problem.full).training
    seen = training if problem.time else problem.full.training
    shared = {
        column.name: shared_cells(problem.table[column.name][seen], problem.cases[seen])
        for column in problem.features
        if column.categorical
    }
    directions = directions_in(problem.asked, problem.columns)
    encoder = fit_encoder(problem.table[seen], problem.features, shared, mapper, directions)
    encoder = with_given_part(problem, encoder, seen)
    encoded = encoder.transform(problem.table, np.float32, mapper)
    setup = Setup(
        problem, recipe, encoder, encoded, counts or term_counts(problem), (), jobs, backend
    )
    if not (encoder.width or any(column.free_text for column in problem.features)):
        raise InputError(
            "Every column to predict from is empty in the rows to learn from; fill one in."
        )
    setup.joint_class.check()
    setup = replace(setup, texts=setup._texts(problem.features, training))
    # A given model takes the place of a trend and of seasons.
    if given := given_of(problem, encoder, encoded, training):
        setup = replace(setup, given=given)
    elif isinstance(recipe.model, str):
        linear = recipe.model in ("linear", "additive", "polynomial")
        history = fit_history(problem, encoder, encoded, training, linear=linear)
        setup = replace(setup, history=history)
    wordless = [text.column.name for text in setup.texts if not text.vocabulary]
    if wordless and split is None:
        name = wordless[0]
        raise InputError(
            f"No word of {name!r} occurs in {FEWEST_CASES} different texts of different cases, so "
            f"a model could know none; add rows, with labels or without, or drop "
            f"{Option('free_text', name)}."
        )
    return setup
