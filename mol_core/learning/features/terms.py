"""Count a column's terms once, and choose each fit's vocabulary from its own rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from mol_core.learning.features.words import Vocabulary, Words, analyzer, further_characters
from mol_core.problem.holding_out.cases import COPIES, FEWEST_CASES
from mol_core.tables.columns import Column

LONGEST_TERM = 60
# Pieces of words help where a text has few words, and would make longer ones slow.
GRAM_CHARACTERS = 300
# Terms times scores in a projection, within these counts of terms.
PROJECTION_CELLS = 3_000_000
TERMS = (5_000, 50_000)
# Topics are the main directions of the TF-IDF of this many rows.
TOPICS = 128
TOPIC_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Text:
    """One column as one fit reads it. `tfidf` (n, terms) has every row of the table."""

    column: Column
    vocabulary: Vocabulary
    tfidf: sparse.csr_array

    def topics(self, training: np.ndarray, count: int = TOPICS) -> Words:
        """Scores that no label has shaped: latent semantic analysis."""
        rows = np.flatnonzero(training)
        sample = self.tfidf[rows[:: -(-len(rows) // TOPIC_ROWS)]]
        projection = np.zeros((sample.shape[1], 1), dtype=np.float32)
        if sample.nnz:
            projection = randomized_svd(sample, count, n_iter=1, random_state=0)[2].T
        shift, rows = -(sample @ projection).mean(axis=0), np.arange(len(training))
        scores, start = self.tfidf @ projection + shift, np.zeros((len(shift), 1))
        return Words(self.column, self.vocabulary, projection, shift, start, rows, scores)


@dataclass(frozen=True, eq=False)
class Counts:
    """`codes` (n,) number the distinct texts. By analyzer: terms, and (texts, terms) counts."""

    column: Column
    codes: np.ndarray
    terms: dict[str, np.ndarray]
    counts: dict[str, sparse.csr_array]
    further: str

    @property
    def size(self) -> int:
        """The counts that are not 0, over all rows."""
        return int(sum(np.diff(own.indptr)[self.codes].sum() for own in self.counts.values()))

    def text(self, training: np.ndarray, scores: int, cases: np.ndarray | None = None) -> Text:
        """The vocabulary and its frequencies come from the `training` rows alone.

        A term needs enough different texts, and as many of the (n,) `cases` if those are given.
        """
        copies = np.bincount(self.codes[training], minlength=self.codes.max() + 1)
        most = int(np.clip(PROJECTION_CELLS // scores, *TERMS)) // max(len(self.terms), 1)
        terms, idf, parts = {}, {}, [sparse.csr_array((len(copies), 0), dtype=np.float32)]
        for name, counts in self.counts.items():
            found = _frequencies(counts, copies)
            if cases is not None:
                found[_cases_with(counts, self.codes[training], cases[training]) < FEWEST_CASES] = 0
            kept = np.sort(np.argsort(-found, kind="stable")[:most])
            if not len(kept := kept[found[kept] >= FEWEST_CASES]):
                continue
            terms[name] = self.terms[name][kept]
            idf[name] = 1 + np.log((1 + _votes(copies).sum()) / (1 + found[kept]))
            part = counts[:, kept]
            part.data = (1 + np.log(part.data)) * idf[name].astype(np.float32)[part.indices]
            parts.append(normalize(part, copy=False))
        tfidf = sparse.hstack(parts, format="csr")[self.codes]
        return Text(self.column, Vocabulary(terms, idf, self.further), tfidf)


def _votes(copies: np.ndarray) -> np.ndarray:
    return np.asarray(-(-copies // COPIES), dtype=np.float32)


def _frequencies(counts: sparse.csr_array, copies: np.ndarray) -> np.ndarray:
    """(terms,) in how many texts each occurs."""
    present = sparse.csr_array((np.sign(counts.data), counts.indices, counts.indptr), counts.shape)
    return np.asarray(_votes(copies) @ present, dtype=float)


def _cases_with(counts: sparse.csr_array, texts: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """(terms,) how many cases have each, from every row's text and case."""
    shape = cases.max() + 1, counts.shape[0]
    wrote = sparse.csr_array((np.ones(len(texts), dtype=np.float32), (cases, texts)), shape)
    return np.bincount((wrote @ counts).indices, minlength=counts.shape[1])


def count_terms(cells: pd.Series, column: Column) -> Counts:
    """A term that is rare in the whole table is rare in every fit, and is dropped at once."""
    codes, distinct = cells.fillna("").factorize()
    texts, terms, counts = distinct.tolist(), {}, {}
    further = further_characters(texts)
    found = {"words": _counted(texts, **analyzer("words", further))}
    if cells.str.len().mean() <= GRAM_CHARACTERS:
        # Grams lie within words, so each distinct word is taken apart only once.
        words, of_texts = _counted(texts, token_pattern=r"\S+")
        grams, of_words = _counted(words, **analyzer("grams", further))
        found["grams"] = grams, of_texts @ of_words
    for name, (own, matrix) in found.items():
        common = np.flatnonzero(_frequencies(matrix, np.bincount(codes)) >= FEWEST_CASES)
        # NumPy's strings would lose a null character at their end.
        kept = [at for at in common if len(own[at]) <= LONGEST_TERM and "\0" not in own[at]]
        if kept:
            terms[name], counts[name] = np.array([own[at] for at in kept]), matrix[:, kept]
    return Counts(column, codes, terms, counts, further)


def _counted(texts: list[str], **keywords: object) -> tuple[list[str], sparse.csr_array]:
    counter = CountVectorizer(dtype=np.float32, **keywords)
    # The last text keeps the vocabulary from being empty, which scikit-learn refuses.
    counts = sparse.csr_array(counter.fit_transform([*texts, "a"]))[:-1]
    return counter.get_feature_names_out().tolist(), counts
