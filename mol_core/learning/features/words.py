"""Free text as TF-IDF, and the part of an encoder that projects it to a few scores."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mol_core.learning.features.part import Part
from mol_core.tables.columns import Column
from mol_core.tables.usability import UNSPACED

# As `tables` does, an export takes an accent as one character or two for the same.
COMPOSED = partial(unicodedata.normalize, "NFC")
# Accents and vowel signs, which `\w` would take for the end of a word, and signs that are words.
MARKS = "\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
SIGNS = "!?%$€£\u2600-\u27bf\U0001f300-\U0001faff"
# The same signs in full width and in Arabic.
OTHER_SIGNS = "\uff01\uff1f\uff05\uff04\uffe1\u061f\u066a"


def further_characters(texts: Iterable[str]) -> str:
    """The marks and signs of these texts that `MARKS` and `SIGNS` lack, such as Tibetan's.

    A vocabulary keeps its own, so that a saved study splits words as it did when it learned.
    """
    seen = set().union(*(text for text in texts if not text.isascii()))
    # The selectors of an emoji's style count as marks too.
    marks = {char for char in seen if unicodedata.category(char)[0] == "M" and char < "\ufe00"}
    return re.sub(f"[{MARKS}{UNSPACED}]", "", "".join(sorted(marks | seen & set(OTHER_SIGNS))))


def token_pattern(further: str) -> str:
    """In a script without spaces each character is a word, so that pairs make up the real ones."""
    marks = MARKS + re.escape("".join(char for char in further if char not in OTHER_SIGNS))
    signs = SIGNS + "".join(char for char in further if char in OTHER_SIGNS)
    return rf"(?:[^\W{UNSPACED}]|[{marks}])+(?:['\u2019]\w+)?|[{UNSPACED}{signs}]"


def analyzer(name: str, further: str) -> dict[str, Any]:
    """Keywords of scikit-learn's vectorizers. Saved studies depend on them."""
    own: dict[str, dict[str, Any]] = {
        "words": {"token_pattern": token_pattern(further), "ngram_range": (1, 2)},
        "grams": {"analyzer": "char_wb", "ngram_range": (3, 4)},
    }
    return own[name] | {"strip_accents": COMPOSED}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """By analyzer, its terms and their inverse document frequencies. See `further_characters`."""

    terms: Mapping[str, np.ndarray]
    idf: Mapping[str, np.ndarray]
    further: str = ""

    def __len__(self) -> int:
        return sum(map(len, self.terms.values()))

    def vectorizers(self) -> dict[str, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer

        found = {}
        for name, terms in self.terms.items():
            places = {term: at for at, term in enumerate(terms.tolist())}
            keywords = analyzer(name, self.further)
            found[name] = TfidfVectorizer(vocabulary=places, sublinear_tf=True, **keywords)
            found[name].idf_ = self.idf[name]
        return found

    @cached_property
    def _vectorizers(self) -> list[Any]:
        return list(self.vectorizers().values())

    @cached_property
    def words(self) -> list[str]:
        """The terms that are single words, the most common first."""
        if "words" not in self.terms:
            return []
        terms = self.terms["words"][np.argsort(self.idf["words"], kind="stable")]
        return [term for term in terms.tolist() if " " not in term]

    def known_words(self, cells: pd.Series) -> np.ndarray:
        """(n,) the share of each text's words that are terms."""
        known, token = set(self.words), re.compile(token_pattern(self.further))
        found = (token.findall(text.lower()) for text in cells)
        return np.array([sum(word in known for word in own) / max(len(own), 1) for own in found])

    def transform(self, cells: pd.Series) -> sparse.csr_array:
        """(n, terms). Each analyzer's part of a row has length 1, unless it is empty."""
        if not (len(cells) and self.terms):
            return sparse.csr_array((len(cells), len(self)))
        codes, texts = cells.fillna("").factorize()
        parts = [vectorizer.transform(texts.tolist()) for vectorizer in self._vectorizers]
        return sparse.csr_array(sparse.hstack(parts, format="csr"))[codes]


@dataclass(frozen=True, eq=False)
class Words(Part):
    """Free text. Its columns are scores: tfidf @ `projection` + `shift`.

    The scores were fitted to the labels of the table's `rows`, so on those they are too good.
    `crossed` has what fits without each row gave, and that is what a model learns from.
    start: (width, C) the coefficients that a model's penalty pulls toward.
    """

    column: Column
    vocabulary: Vocabulary
    projection: np.ndarray
    shift: np.ndarray
    start: np.ndarray
    rows: np.ndarray
    crossed: np.ndarray

    ignorance = "knows no word of"
    onnx_obstacle = (
        "ONNX cannot split free text into words as this model does; use .joblib or .skops."
    )

    @property
    def width(self) -> int:
        return len(self.shift)

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column.name}: score {at + 1}" for at in range(self.width)]

    @property
    def described(self) -> tuple[str, str]:
        return "free text", "any text, of any length; or empty"

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        out[:] = self.vocabulary.transform(cells) @ self.projection + self.shift

    @property
    def on_pool(self) -> "PoolWords":
        return PoolWords(**vars(self))

    def unknown(self, cells: pd.Series) -> pd.Series:
        return cells[self.vocabulary.known_words(cells) == 0]


class PoolWords(Words):
    """For rows of the study's own table, which a frame's index names."""

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        at = pd.Index(self.rows).get_indexer(cells.index)
        fresh = np.empty(((at < 0).sum(), self.width))
        super().write(cells[at < 0], fresh)
        out[at < 0], out[at >= 0] = fresh, self.crossed[at[at >= 0]]
