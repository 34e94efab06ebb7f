"""A text's share of a score, split among its words."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from mol_core.learning.features.words import COMPOSED, Words, token_pattern


def word_shares(
    part: Words, cells: pd.Series, slopes: np.ndarray, totals: np.ndarray
) -> list[dict[str, float]]:
    """For each text, words whose shares sum to its entry of the (n,) `totals`.

    `slopes` (n, scores) are the model's. A pair of words or a piece of one counts evenly for the
    words that have it. What the slopes do not explain goes to the words by their size.
    """
    vocabulary, token = part.vocabulary, re.compile(token_pattern(part.vocabulary.further))
    texts = [list(dict.fromkeys(token.findall(COMPOSED(t).lower()))) for t in cells.fillna("")]
    place = {word: at for at, word in enumerate(dict.fromkeys(w for own in texts for w in own))}
    holds = (vocabulary.transform(pd.Series(list(place), dtype="str")) > 0) + _pairs(part, place)
    terms, found = vocabulary.transform(cells), []
    for row, words in enumerate(texts):
        own = slice(*terms.indptr[row : row + 2])
        used = terms.indices[own]
        amounts = terms.data[own] * (part.projection[used] @ slopes[row])
        owners = holds[[place[word] for word in words]][:, used].toarray() > 0
        shares = owners @ (amounts / np.maximum(owners.sum(axis=0), 1))
        sizes = np.abs(shares) if shares.any() else np.ones(len(words))
        shares = shares + (totals[row] - shares.sum()) * sizes / (sizes.sum() or 1)
        found.append({w: s for w, s in zip(words, shares.tolist(), strict=True) if s})
    return found


def _pairs(part: Words, place: dict[str, int]) -> sparse.csr_array:
    """(words, terms) 1 where a word is one of a pair."""
    rows, columns, first = [], [], 0
    for analyzer, terms in part.vocabulary.terms.items():
        for at, term in enumerate(terms.tolist() if analyzer == "words" else (), first):
            own = [place[word] for word in term.split(" ") if word in place]
            rows += own
            columns += [at] * len(own)
        first += len(terms)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(place), first))
