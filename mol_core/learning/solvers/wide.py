"""Ridge regression under any loss on features too many for a Gram matrix, with cross-validation.

All inner folds are solved at once by conjugate gradients, while the penalty falls step by step.
A ridge shrinks the predictions' spread along with the noise, so each step is also tried stretched.

A teacher's chances of many classes are fitted by square loss on their logits. That takes far
fewer passes, since its curvature is the same everywhere. The true loss still judges each step.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy import sparse, special

from mol_core.learning.features.design import Design, row_slices
from mol_core.learning.labeling import Labeling
from mol_core.problem.divergences import Divergence
from mol_core.problem.limits import MANY_CLASSES

# Penalties, in rows: one row of length 1 adds this much curvature to the loss.
PENALTY_ROWS = 16 / 4.0 ** np.arange(9)
# A teacher's logits have little noise, so a short path spans their best penalty.
LOGIT_PENALTY_ROWS = np.array([2, 0.25])
LOGIT_PASSES = 7
STRETCHES = np.array([0, 0.5, 0.8, 1, 1.2, 1.5, 2, 3, 4.5])
# A step must lower the held-out risk by this share, and the path ends after so many that do not.
GAIN = 2e-3
PATIENCE = 2
# A step counts as two of those if its log-likelihood is this far behind.
CLEAR = 3.0
# A penalty is solved once the preconditioned gradient's square has fallen to this share.
SOLVED = 0.02
MOST_PASSES = 12
# The same for logits and within a span. Their first pass leaves little, but that little counts.
CLOSELY_SOLVED = 1e-3
# Under an exponential link, the most that a raw prediction moves in a trial step.
LONGEST_MOVE = 2.0
# So many raw predictions, at every stretch, stay near the processor's cache.
CACHED_CELLS = 20_000
# With many classes, up to so many rows are solved within their span, where a pass takes their
# square. A smaller share of the largest eigenvalue is rounding there.
SPANNED_ROWS = 1000
FLAT = 1e-6


def cross_fit(design: Design, labeling: Labeling, fold: np.ndarray) -> np.ndarray:
    """(P, C, folds) coefficients, each without the rows of one (n,) `fold`.

    They lower the sum of the labeling's objectives from the design's offset, which it must have.
    """
    assert design.offset is not None
    shape = design.width, labeling.label.shape[2], fold.max() + 1
    coefficients, own = np.zeros(shape, dtype=np.float32), np.flatnonzero(labeling.mass.any(axis=1))
    if len(np.unique(fold[own])) > 1:
        offset = design.offset[own]
        design = design if len(own) == len(design) else design.take(own)
        features, columns = _with_used_terms(design)
        best = partial(_best, offset, labeling.take(own), fold[own], shape[2])
        many = shape[1] > MANY_CLASSES and design.leaves is not None
        few = many and len(own) < min(features.width, SPANNED_ROWS)
        coefficients[columns] = _within_span(features, best) if few else best(features)
    return coefficients


def _with_used_terms(design: Design) -> tuple[Design, np.ndarray]:
    """Without its offset, and where its columns were."""
    words, dense = design.leaves, design.dense.shape[1]
    # Few rows have few of the terms. Many have most, and are not worth a copy.
    if words is None or 2 * len(used := np.flatnonzero(words.sum(axis=0))) > words.shape[1]:
        return Design(design.dense, words), np.arange(design.width)
    return Design(design.dense, words[:, used]), np.append(np.arange(dense), dense + used)


def _best(
    offset: np.ndarray, labeling: Labeling, fold: np.ndarray, folds: int, design: Design
) -> np.ndarray:
    taught = offset.shape[1] > MANY_CLASSES and labeling.soft(np.ones(len(labeling.losses)))
    return (_LogitPath if taught else _Path)(design, offset, labeling, fold, folds).best()


def _within_span(design: Design, solve: Callable[[Design], np.ndarray]) -> np.ndarray:
    """A ridge's solution lies in the span of the rows, whose principal axes need few passes."""
    rest = replace(design, dense=design.dense[:, 1:])
    words = cast(sparse.csr_array, rest.leaves)
    values, vectors = np.linalg.eigh(rest.dense @ rest.dense.T + (words @ words.T).toarray())
    kept = values > FLAT * values[-1]
    lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
    found = solve(Design(np.hstack([design.dense[:, :1], vectors * lengths])))
    of_rows = (vectors / lengths) @ found[1:].reshape(len(lengths), found[0].size)
    return np.concatenate([found[:1], rest.transposed_times(of_rows).reshape(-1, *found.shape[1:])])


def cross_predict(
    design: Design, mass: np.ndarray, label: np.ndarray, loss: Divergence, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (P, C) model for new rows, and what is added to each row's offset when it is held out."""
    coefficients = cross_fit(design, Labeling.single(mass, label, loss), fold)
    held_out = design.raw(coefficients)[np.arange(len(design)), :, fold]
    return coefficients.mean(axis=2), design.less_offset(held_out)


class _Path:
    """Arrays end in an axis of folds. `raw` is what the coefficients add to the offset."""

    penalties = PENALTY_ROWS

    def __init__(
        self, design: Design, offset: np.ndarray, labeling: Labeling, fold: np.ndarray, folds: int
    ) -> None:
        self.design, self.labeling, self.fold = design, labeling, fold
        everything, outputs = np.ones(len(labeling.losses)), offset.shape[1]
        self.solved = CLOSELY_SOLVED if design.leaves is None else SOLVED
        # Logits are small, but a number's offset may need every digit.
        dtype = np.float32 if outputs > 1 else np.float64
        self.link, self.offset = labeling.losses[0].link, offset[..., None].astype(dtype)
        curvature = (labeling.information(self.link.mean(offset)) @ everything).mean(axis=1)
        self.curvature = float(curvature.sum()) or 1.0
        # In these units the curvature is 1, whatever the loss and the size of the labels.
        curvature = (curvature / self.curvature).astype(np.float32)
        mass = labeling.mass[..., None] * (fold[:, None] != np.arange(folds))[:, None]
        self.mass, self.label = (mass / self.curvature).astype(dtype), labeling.label.astype(dtype)
        squares = (_squares(design.take(at), curvature[at]) for at in row_slices(len(design)))
        self.diagonal = np.sum(list(squares), axis=0)[:, None, None]
        self.rows = curvature.sum() ** 2 / (curvature @ curvature or 1)
        self.length = float(self.diagonal[1:].sum()) or 1.0
        self.raw = np.zeros((*offset.shape, folds), dtype)
        self.coefficients = np.zeros((design.width, *self.raw.shape[1:]), dtype=np.float32)

    def best(self) -> np.ndarray:
        """Few rows cannot tell the best step, so each counts by its held-out likelihood."""
        mean, evidence, misses = np.zeros_like(self.coefficients), -np.inf, 0
        lowest = plain = np.inf
        for penalty_rows in self.penalties:
            self._solve(penalty_rows * self.length / self.rows)
            risks = self._held_out_risks()
            if lowest == np.inf:
                # The risk that counts as one unit of deviance, unless the loss has its own.
                dispersion = self.labeling.losses[0].dispersion or risks[0] or 1.0
            logs = -self.rows / 2 * risks / dispersion
            total = np.logaddexp(evidence, special.logsumexp(logs))
            mean *= float(np.exp(evidence - total))
            mean += float(np.exp(logs - total) @ STRETCHES) * self.coefficients
            unstretched = risks[STRETCHES == 1].item()
            better = risks.min() < lowest * (1 - GAIN) or unstretched < plain * (1 - GAIN)
            evidence, lowest, plain = total, min(lowest, risks.min()), min(plain, unstretched)
            misses = 0 if better else misses + 1 + (logs.max() < total - CLEAR)
            if misses >= PATIENCE:
                break
        return mean

    def _held_out_risks(self) -> np.ndarray:
        """Labels move toward the offset by one row's share, so a few rows never prove certainty."""
        held = self.raw[np.arange(len(self.fold)), :, self.fold]
        offset, risks = self.offset[..., 0], np.zeros(len(STRETCHES))
        for k, loss in enumerate(self.labeling.losses):
            label = self.labeling.label[:, k]
            label = label + (self.link.mean(offset) - label) / (len(label) + 1)
            for at in row_slices(len(label), CACHED_CELLS // offset.shape[1]):
                raw = self.offset[at] + held[at, :, None] * STRETCHES.astype(held.dtype)
                risks += self.labeling.mass[at, k] @ loss.value(label[at].astype(held.dtype), raw)
        return risks

    def _residual(self, raw: np.ndarray) -> np.ndarray:
        raw, total = raw + self.offset, None
        for k, loss in enumerate(self.labeling.losses):
            own = loss.gradient(self.label[:, k, :, None], raw)
            own *= self.mass[:, k, None]
            total = own if total is None else total + own
        return np.asarray(total)

    def _solve(self, penalty: float) -> None:
        """The folds are so alike that they share each step's length."""
        shape = self.coefficients.shape
        ridge = np.full((shape[0], 1, 1), penalty, dtype=np.float32)
        ridge[0] = 0
        scaling = 1 / np.maximum(self.diagonal + ridge, np.finfo(np.float32).tiny)
        residual, step = self._residual(self.raw), 0.5
        # With many classes, making such an array anew costs more than filling it.
        direction, before, scaled = np.zeros((3, *shape), dtype=np.float32)
        first = last = np.inf
        for passes in range(MOST_PASSES):
            flat = residual.astype(np.float32, copy=False).reshape(len(residual), -1)
            gradient = self.design.transposed_times(flat).reshape(shape)
            gradient += np.multiply(ridge, self.coefficients, out=scaled)
            size = _dot(np.multiply(gradient, scaling, out=scaled), gradient)
            first = first if passes else size
            if size <= self.solved * first:
                return
            # Polak and Ribiere's rule, which starts over by itself where progress stalls.
            direction *= max((size - _dot(scaled, before)) / last, 0)
            direction -= scaled
            move = self.design.raw(direction).astype(self.raw.dtype, copy=False)
            before, last = gradient, size
            if self.link.bounded:
                step = min(step, LONGEST_MOVE / (float(np.abs(move).max()) or 1))
            # The slopes at both ends of a trial step say where the minimum lies.
            change = self._residual(self.raw + step * move) - residual
            bend = _dot(change, move) + step * penalty * _dot(direction[1:], direction[1:])
            if bend <= 0:
                return
            share = -_dot(gradient, direction) / bend
            length = step * (min(max(share, -1), 3) if self.link.bounded else share)
            self.coefficients += np.multiply(direction, length, out=scaled)
            self.raw += length * move
            residual, step = self._residual(self.raw), abs(length) or step


class _LogitPath(_Path):
    """Plain conjugate gradients, on one fold at a time so that its arrays stay in the cache."""

    penalties = LOGIT_PENALTY_ROWS

    def _solve(self, penalty: float) -> None:
        mass, label = self.labeling.mixed(np.ones(len(self.labeling.losses)))
        mass = (mass / mass.sum()).astype(np.float32)[:, None]
        logits = self.link.raw(label.astype(np.float32)) - self.offset[..., 0]
        ridge = np.full((self.design.width, 1), penalty, dtype=np.float32)
        ridge[0] = 0
        scaling = 1 / np.maximum(self.diagonal[..., 0] + ridge, np.finfo(np.float32).tiny)
        for number in range(self.raw.shape[2]):
            kept = np.flatnonzero(self.fold != number)
            design, own = self.design.take(kept), self.coefficients[..., number].copy()
            left = mass[kept] * (logits[kept] - self.raw[kept, :, number])
            residual = design.transposed_times(left) - ridge * own
            direction = residual * scaling
            first = size = _dot(direction, residual)
            for _ in range(LOGIT_PASSES):
                if size <= CLOSELY_SOLVED * first:
                    break
                bent = design.transposed_times(mass[kept] * design.times(direction))
                bent += ridge * direction
                length = size / _dot(direction, bent)
                own += length * direction
                residual -= length * bent
                scaled = residual * scaling
                size, last = _dot(scaled, residual), size
                direction *= size / last
                direction += scaled
            self.coefficients[..., number], self.raw[..., number] = own, self.design.times(own)


def _squares(design: Design, weights: np.ndarray) -> np.ndarray:
    leaves = () if design.leaves is None else weights @ design.leaves.power(2)
    return np.append(weights @ design.dense**2, leaves).astype(np.float32)


def _dot(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.vdot(left, right))


def side_by_side(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    return matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")
