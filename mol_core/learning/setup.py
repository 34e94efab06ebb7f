"""What the fits of one study share: the problem, its encoded rows and the joint class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mol_core.errors import InputError, Option
from mol_core.learning.features.encoding import Encoder, fit_encoder
from mol_core.learning.features.terms import Counts, Text, count_terms
from mol_core.learning.features.word_scores import fit_words, score_count
from mol_core.learning.features.words import Vocabulary, Words
from mol_core.learning.labeling import Labeling
from mol_core.learning.models.estimator import OwnEstimator
from mol_core.learning.models.joint import JointClass
from mol_core.learning.models.selection import BuiltInClass
from mol_core.problem.holding_out.cases import FEWEST_CASES, shared_cells
from mol_core.problem.holding_out.splits import FULL, Split
from mol_core.problem.preparing.pool import Mapper
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe
from mol_core.tables.columns import Column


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

    @property
    def joint_class(self) -> JointClass:
        problem, recipe = self.problem, self.recipe
        if isinstance(recipe.model, str):
            return BuiltInClass(problem, recipe, self.encoder, self.encoded)
        return OwnEstimator(
            recipe.model, problem, self.encoder, recipe.seed, self.jobs, self.backend
        )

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
        return replace(self, texts=self._texts(self.problem.features, split.training))

    def seeing(self, columns: tuple[Column, ...], training: np.ndarray) -> "Setup":
        """For teachers, with these columns too."""
        if not columns:
            return self
        given = [it for it in columns if it in self.problem.given_vectors]
        plain = [it for it in columns if it not in given]
        more = fit_encoder(self.problem.table[training], plain, shared={})
        encoded = np.hstack([self.encoded, more.transform(self.problem.table, np.float32)])
        texts = self.texts + self._texts(columns, training)
        # Given vectors are read like those of a text that has no terms.
        none = sparse.csr_array((len(training), 0), dtype=np.float32)
        texts += tuple(Text(it, Vocabulary({}, {}), none) for it in given)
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
        scores = score_count(self.problem)
        counts = [self.counts[it.name] for it in columns if it.free_text]
        # Without a key, different texts are different cases.
        cases = self.problem.cases if counts and self.problem.keep_together else None
        return tuple(it.text(training, scores, cases) for it in counts)


def term_counts(problem: Problem) -> dict[str, Counts]:
    return {it.name: count_terms(problem.table[it.name], it) for it in problem.free_text}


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
    texts = (it.name for it in problem.features if it.kind == "text" and not it.free_text)
    shared = {name: shared_cells(problem.table[name][seen], problem.cases[seen]) for name in texts}
    encoder = fit_encoder(problem.table[seen], problem.features, shared, mapper)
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
    for name in (it.column.name for it in setup.texts if not (split or it.vocabulary)):
        raise InputError(
            f"No word of {name!r} occurs in {FEWEST_CASES} different texts of different cases, so "
            f"a model could know none; add rows, with labels or without, or drop "
            f"{Option('free_text', name)}."
        )
    return setup
