"""What the change in a new table's columns does to the predictions.

Each column in turn is changed as little as makes it look like the study's, and the model predicts
again. How far that moves the predictions is the drift, as a share of the model's own error.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from mol_core.deciding.checking.histograms import FIRST, Batch
from mol_core.deciding.checking.profile import Profile, Response, Sample, category_codes
from mol_core.learning.features.encoding import Encoder, OneHot
from mol_core.learning.features.part import Part
from mol_core.learning.features.words import Words

# How often chance alone may make a column look changed.
CHANCE = 0.01
# A drift from this size on can cost a rule several points.
MATTERS = 0.15
# From this size on it adds a quarter to the squared error, if the change is a mistake.
GRAVE = 0.5
# It is taken for one if this share of the rows has cells of a kind that the study did not have.
STRANGE = 0.05
# One row, and this share of them, may be wild in any table.
WILD = 0.003
# Rows that span less time than a stretch count as so many cases for each stretch.
CASES_PER_STRETCH = 10
PREDICTIONS = "(predictions)"

#: From a clean frame to its (n, C) `outputs_of`.
Predict = Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True, eq=False)
class Drift:
    """`size` is that of the task where it is largest. `squares` (m,) is each sampled row's part.

    changed, strange: the share of rows that had to change, and of those with unfamiliar cells.
    """

    name: str
    size: float
    changed: float
    strange: float
    squares: np.ndarray

    @property
    def matters(self) -> bool:
        return not self.size < MATTERS

    @property
    def grave(self) -> bool:
        return self.size >= GRAVE and self.strange >= STRANGE


class Drifts:
    """Of a `sample` of a new `frame`, which spans so many different `times`."""

    def __init__(
        self,
        profile: Profile,
        response: Response,
        frame: pd.DataFrame,
        sample: Sample,
        times: int,
        predict: Predict,
    ) -> None:
        self.profile, self.sample, self._predict = profile, sample, predict
        self.response = response
        self._frame, self._times = frame.iloc[sample.rows], times
        self._outputs = predict(self._frame)
        tasks, everyone = len(profile.mass), np.ones(len(sample.rows), dtype=bool)
        # Without the column of the groups, the rows are taken for the study's mix of them.
        known = sample.member.shape[1] == tasks
        mix = sample.weight @ sample.member / profile.mass.clip(1e-300) if known else np.ones(tasks)
        self._batches = [(everyone, self._batch(everyone, mix))]
        self._errors = [np.sqrt(np.average(response.error**2, weights=mix * profile.mass))]
        for t in np.flatnonzero(mix) if known and tasks > 1 else ():
            rows = sample.member[:, t]
            self._batches.append((rows, self._batch(rows, np.eye(tasks)[t])))
            self._errors.append(response.error[t])

    def _batch(self, rows: np.ndarray, mix: np.ndarray) -> Batch:
        profile, new = self.profile, self.sample.units(rows)
        shares = mix * profile.mass / (mix @ profile.mass)
        old = 1 / (shares**2 / profile.units.clip(1)).sum()
        short = 0 < self._times < profile.times
        cases = min(new, CASES_PER_STRETCH * self._times / profile.times) if short else new
        reach = -special.ndtri(CHANCE / len(mix)) / 2
        noise, leeway = (reach * np.sqrt(1 / old + 1 / each) for each in (new, cases))
        return Batch(self.sample.weight[rows], mix, noise, leeway)

    def of(self, encoder: Encoder) -> list[Drift]:
        """Each column's. Where none matters, a column can still be at odds with the others, as
        after a bad join, or small changes can add up in the predictions.
        """
        parts = (part for part in encoder.parts if part.column.name in self.profile.columns)
        found = {part.column.name: self._of(part) for part in parts}
        if any(drift.matters for drift in found.values()):
            return list(found.values())
        odd = (self._at_odds(name) for name in self.profile.relations.slopes)
        found |= {drift.name: drift for drift in odd if drift.matters}
        return [*found.values(), *([self._together()] if self.response.outputs else [])]

    def _at_odds(self, name: str) -> Drift:
        relations = self.profile.relations
        rest = self._frame[relations.names].to_numpy(dtype=float) @ relations.slopes[name]
        move = np.nan_to_num(self._fitted(rest, relations.rests[name].clipped) - rest)
        fitted = self._frame[name].to_numpy(dtype=float) + move
        return self._with(name, fitted, move != 0, np.zeros(len(move), dtype=bool))

    def _together(self) -> Drift:
        pairs = zip(self._outputs.T, self.response.outputs, strict=True)
        fitted = np.column_stack([self._fitted(own, seen.clipped) for own, seen in pairs])
        squares = np.square(fitted - self._outputs).sum(axis=1)
        return self._drift(PREDICTIONS, squares, squares > 0, np.zeros(len(squares), dtype=bool))

    def _fitted(self, cells: np.ndarray, fit: Callable[..., np.ndarray]) -> np.ndarray:
        """As a whole, where a small change shows, and then group by group."""
        cells, rng = cells.copy(), np.random.default_rng(0)
        for rows, batch in self._batches:
            cells[rows] = fit(cells[rows], batch, rng)
        return cells

    def _of(self, part: Part) -> Drift:
        cells, seen = self._frame[name := part.column.name], self.profile.columns[name]
        if isinstance(part, Words):
            # Lost words cannot be put back, so they count by what the study's words did.
            known = part.vocabulary.known_words(cells.fillna(""))
            fitted = np.maximum(self._fitted(known, seen.clipped), known)
            lost = (fitted - known) / np.maximum(fitted, 1e-9)
            return self._drift(name, lost**2 * self.response.pull[name], lost > 0, lost > 0.5)
        if isinstance(part, OneHot):
            codes = category_codes(part, cells)
            fitted = self._fitted(codes, seen.redrawn)
            changed, strange = fitted != codes, codes < FIRST
            fitted = np.array([None] * FIRST + [*part.categories], dtype=object)[fitted]
        else:
            numbers = cells.to_numpy(dtype=float)
            fitted = self._fitted(numbers, seen.fitted)
            changed = (fitted != numbers) & ~(np.isnan(fitted) & np.isnan(numbers))
            strange = seen.outside(numbers)
        return self._with(name, fitted, changed, changed & strange)

    def _with(
        self, name: str, fitted: np.ndarray, changed: np.ndarray, strange: np.ndarray
    ) -> Drift:
        cells, squares = self._frame[name], np.zeros(len(fitted))
        if changed.any():
            own = pd.Series(fitted[changed], cells.index[changed]).astype(cells.dtype)
            outputs = self._predict(self._frame[changed].assign(**{name: own}))
            squares[changed] = np.square(outputs - self._outputs[changed]).sum(axis=1)
        return self._drift(name, squares, changed, strange)

    def _drift(
        self, name: str, squares: np.ndarray, changed: np.ndarray, strange: np.ndarray
    ) -> Drift:
        squares = np.minimum(squares, np.sort(squares)[-2 - int(WILD * len(squares)) :][0])
        weight, found = self.sample.weight, []
        for (rows, batch), error in zip(self._batches, self._errors, strict=True):
            size = np.sqrt(np.average(squares[rows], weights=batch.weight)) / error
            found.append((size, np.average(strange[rows], weights=batch.weight)))
        size, share = max(found)
        return Drift(name, size, np.average(changed, weights=weight), share, squares * weight)
