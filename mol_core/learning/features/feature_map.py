"""A feature map: the encoded columns, and the blocks that a joint class adds to them.

Blocks hold arrays only, so that a saved study depends on no library's objects.
"""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from mol_core.learning.features.design import Design, row_slices, stack
from mol_core.learning.features.history import History
from mol_core.learning.features.monotone import Monotone
from mol_core.learning.features.trees import Trees
from mol_core.learning.solvers.cone import Cone

SPLINE_DEGREE = 3
# The square of anything larger overflows in float32.
LARGEST_SQUARED = 1e19
# Up to here, float32 moves a kernel's prediction by under 1e-4 of the labels' spread.
TAME_WHITENING = 50


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Products of 2 to `degree` of the `columns`, in scikit-learn's order, times `scale`."""

    columns: np.ndarray
    degree: np.ndarray
    scale: np.ndarray

    @property
    def width(self) -> int:
        return len(self.scale)

    @property
    def factors(self) -> list[np.ndarray]:
        """For each degree d from 2, (terms, d) the encoded columns that each term multiplies."""
        return [
            np.array(list(combinations_with_replacement(self.columns, degree)))
            for degree in range(2, int(self.degree) + 1)
        ]

    def transform(self, encoded: np.ndarray) -> np.ndarray:
        terms = []
        for factors in self.factors:
            term = encoded[:, factors[:, 0]]
            for factor in factors.T[1:]:
                term *= encoded[:, factor]
            terms.append(term)
        return np.asarray(np.hstack(terms) * self.scale)


@dataclass(frozen=True, eq=False)
class Ramps:
    """Each goes from -`sizes` to `sizes` while one of the `columns` goes from `lows` to `highs`.

    Those of one column follow each other, so their sum is a line from knot to knot.
    """

    columns: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    sizes: np.ndarray

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def line(self) -> tuple[np.ndarray, np.ndarray]:
        """The factors and shifts that take each one's span to -1 and 1."""
        spans = self.highs - self.lows
        return 2 / spans, -(self.highs + self.lows) / spans

    def transform(self, encoded: np.ndarray) -> np.ndarray:
        (factors, shifts), ramps = self.line, encoded.take(self.columns, axis=1)
        ramps *= factors
        ramps += shifts
        return np.asarray(np.multiply(np.clip(ramps, -1, 1, out=ramps), self.sizes, out=ramps))


@dataclass(frozen=True, eq=False)
class Splines:
    """Cubic B-splines of each of the `columns`, constant beyond its `knots` (knots, columns).

    Smooth models of formats 1 and 2 have them in place of ramps.
    """

    columns: np.ndarray
    knots: np.ndarray

    @property
    def width(self) -> int:
        return len(self.columns) * (len(self.knots) + SPLINE_DEGREE - 1)

    def transform(self, encoded: np.ndarray) -> np.ndarray:
        from scipy.interpolate import BSpline

        steps, bases = np.arange(1, SPLINE_DEGREE + 1), []
        for column, knots in zip(self.columns, self.knots.T, strict=True):
            # The end intervals repeat outward, as in scikit-learn's SplineTransformer.
            before = knots[0] - steps[::-1] * (knots[1] - knots[0])
            after = knots[-1] + steps * (knots[-1] - knots[-2])
            padded = np.concatenate([before, knots, after])
            inside = np.clip(encoded[:, column], knots[0], knots[-1])
            # Nothing is extrapolated; allowing it skips a slow check.
            basis = BSpline.design_matrix(inside, padded, SPLINE_DEGREE, extrapolate=True)
            bases.append(basis.toarray())
        return np.hstack(bases)

    def pieces(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their sum is a (C,) first value plus, per interval, a cubic in the share that is passed.

        Those are (3, intervals * columns, C), for the powers 1 to 3.
        """
        starts, widths = self.knots[:-1], np.diff(self.knots, axis=0)
        shares = np.linspace(0, 1, SPLINE_DEGREE + 1)
        points = np.zeros((len(shares) * len(starts), self.columns.max() + 1))
        points[:, self.columns] = np.vstack([starts + share * widths for share in shares])
        bases = self.transform(points).reshape(len(shares), *starts.shape, -1)
        values = np.einsum("sijb,jbc->sijc", bases, slopes.reshape(*bases.shape[2:], -1))
        cubics = np.tensordot(np.linalg.inv(np.vander(shares, increasing=True)), values, 1)
        return values[0, 0].sum(axis=0), cubics[1:].reshape(SPLINE_DEGREE, starts.size, -1)


def arcsinh(values: np.ndarray) -> np.ndarray:
    """By its formula. On most processors NumPy's own is not vectorized, and far slower."""
    size = np.minimum(np.abs(values), LARGEST_SQUARED)
    size += np.sqrt(size * size + 1)
    return np.asarray(np.copysign(np.log(size, out=size), values, out=size))


def similarities(exponent: np.ndarray) -> np.ndarray:
    """In place. Smaller values would be denormal in float32, which slows every later product."""
    return np.asarray(np.exp(np.clip(exponent, -50, 0, out=exponent), out=exponent))


@dataclass(frozen=True, eq=False)
class Kernel:
    """exp(-|arcsinh(x) * stretch - landmark|^2) for each landmark, times `whitening`."""

    stretch: np.ndarray
    landmarks: np.ndarray
    whitening: np.ndarray

    @property
    def width(self) -> int:
        return int(self.whitening.shape[1])

    @property
    def precision(self) -> type:
        """What a similarity needs. Its rounding grows with the whitening of near landmarks."""
        return np.float32 if np.abs(self.whitening).max() < TAME_WHITENING else np.float64

    def transform(self, encoded: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        # With a squared length and a 1 beside each point, one product gives the whole exponent.
        points = np.ones((len(encoded), encoded.shape[1] + 2))
        own = np.multiply(arcsinh(encoded), self.stretch, out=points[:, 2:])
        points[:, 0] = np.einsum("ij,ij->i", own, own)
        lengths = (self.landmarks**2).sum(axis=1)
        exponent = points @ np.vstack([-np.ones(len(lengths)), -lengths, 2 * self.landmarks.T])
        enough = np.promote_types(dtype, self.precision)
        near = similarities(exponent.astype(enough, copy=False))
        return np.asarray(near @ self.whitening.astype(enough, copy=False))


@dataclass(frozen=True, eq=False)
class GivenSlopes:
    """(inputs, C) by which every model follows the column that it builds on."""

    slopes: np.ndarray


BLOCKS = {
    "polynomial": Polynomial,
    "splines": Splines,
    "ramps": Ramps,
    "kernel": Kernel,
    "trees": Trees,
}


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Its columns: 1, the `inputs` encoded columns, each block in turn, then the free leaves.

    A model's coefficients of the encoded columns add to `start` (inputs, C), if there is one.
    If that is `settled`, a column with a start gets no coefficient, and is no column of this map.
    Every model adds the `history` and the `given` slopes, and is `monotone`.
    """

    inputs: int
    polynomial: Polynomial | None = None
    splines: Splines | None = None
    kernel: Kernel | None = None
    trees: Trees | None = None
    start: np.ndarray | None = None
    history: History | None = None
    settled: bool = False
    ramps: Ramps | None = None
    monotone: Monotone | None = None
    given: GivenSlopes | None = None

    @property
    def free(self) -> np.ndarray:
        """The encoded columns that have coefficients."""
        if self.start is None or not self.settled:
            return np.arange(self.inputs)
        return np.flatnonzero(~self.start.any(axis=1))

    @property
    def spans(self) -> dict[str, np.ndarray]:
        """The columns of "intercept", "linear", each block that is present, and "leaves"."""
        widths = {"intercept": 1, "linear": len(self.free)}
        widths |= {name: block.width for name in BLOCKS if (block := getattr(self, name))}
        if self.trees:
            widths["leaves"] = len(self.trees.free_leaves)
        ends = np.cumsum(list(widths.values()))
        return {
            name: np.arange(end - width, end)
            for (name, width), end in zip(widths.items(), ends, strict=True)
        }

    @property
    def width(self) -> int:
        return sum(map(len, self.spans.values()))

    @property
    def cone(self) -> Cone | None:
        """The coefficients that keep its directions."""
        if not (held := self.monotone):
            return None
        signs, spans = np.zeros(self.width), self.spans
        signs[spans["linear"]] = held.signs[self.free]
        if self.ramps:
            signs[spans["ramps"]] = held.signs[self.ramps.columns]
        return Cone(signs, spans["linear"][np.searchsorted(self.free, held.pairs)], held.contrasts)

    @property
    def additive(self) -> bool:
        """Whether each model is a sum of one curve per column."""
        tables = self.history and self.history.tables
        return not (self.polynomial or self.kernel or self.trees or tables)

    def linear_slopes(self, coefficients: np.ndarray) -> np.ndarray:
        """(inputs, C) from one model's (P, C) coefficients."""
        own = np.zeros((self.inputs, coefficients.shape[1]), dtype=coefficients.dtype)
        own[self.free] = coefficients[self.spans["linear"]]
        slopes = np.array(own if self.start is None else own + self.start, dtype=float)
        if self.history:
            slopes[: len(self.history.slopes), 0] += self.history.slopes
        return slopes + self.given.slopes if self.given else slopes

    def offset(self, encoded: np.ndarray) -> np.ndarray | None:
        """(n, C) what every model adds, if anything."""
        parts = [] if self.start is None else [encoded @ self.start]
        parts += [encoded @ self.given.slopes] if self.given else []
        parts += [self.history(encoded)] if self.history else []
        return np.asarray(sum(parts)) if parts else None

    def only(self, names: tuple[str, ...]) -> tuple["FeatureMap", np.ndarray]:
        """The map with only these blocks, and where its columns are in this one."""
        dropped: dict[str, Any] = {name: None for name in BLOCKS if name not in names}
        smaller = replace(self, **dropped)
        return smaller, np.concatenate([self.spans[name] for name in smaller.spans])

    def transform(self, encoded: np.ndarray, dtype: type = np.float64) -> Design:
        """Blocks start from float64, whatever `dtype` holds them."""
        linear = encoded[:, self.free] if self.settled else encoded
        parts, leaves = [np.ones((len(encoded), 1)), linear], None
        curves = [b for b in (self.polynomial, self.splines, self.ramps) if b]
        double = encoded.astype(np.float64, copy=False) if curves or self.kernel else encoded
        parts += [block.transform(double) for block in curves]
        if self.kernel:
            parts.append(self.kernel.transform(double, dtype))
        if self.trees:
            sums, leaves = self.trees.transform(encoded)
            parts.append(sums)
        offset = self.offset(encoded)
        offset = None if offset is None else offset.astype(dtype)
        return Design(np.hstack(parts, dtype=dtype), leaves, offset)

    def predict(self, coefficients: np.ndarray, encoded: np.ndarray) -> np.ndarray:
        """(M, P, C) coefficients to (n, C, M) raw predictions."""
        stacked = stack(coefficients)
        raw = np.empty((len(encoded), *stacked.shape[1:]))
        for rows in row_slices(len(encoded)):
            raw[rows] = self.transform(encoded[rows]).raw(stacked)
        return raw
