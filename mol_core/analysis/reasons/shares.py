"""Each column's share of a row's score: its Shapley value, against the study's background rows.

Of an additive model that is the column's own curve, less its mean. Of any other it is sampled.
Each background row becomes the row a column at a time, in a fixed order and in the reverse, and a
column gets what its step changes. The shares always add up, and a row's do not depend on its table.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from mol_core.learning.features.design import row_slices
from mol_core.learning.models.builtin import BuiltIn
from mol_core.measures.evaluator import Evaluator
from mol_core.problem.sought import sought_class
from mol_core.record.record import Record

BASE = "(base)"
# With few columns a background row takes several orders, of about so many steps together.
STEPS = 20
# Encoded cells, or their scores, that are worked on at once.
CELLS = 4_000_000


def seeks_first(record: Record, positive: object) -> bool:
    return len(record.summary.classes) == 2 and sought_class(record.problem, positive) == 0


class Explainer:
    """Scores are one model's calibrated raw predictions, (n, C), before any bend or clip.

    Of two classes, they are the log odds of the one that is sought, or else of the second.
    """

    def __init__(self, evaluator: Evaluator, model: int, positive: object = None) -> None:
        self.store, self.record, self.model = evaluator.store, evaluator.record, model
        self.encoder, self.joint = self.record.encoder, evaluator.store.joint()
        self.calibration, self.first = (
            evaluator.calibration(model),
            seeks_first(self.record, positive),
        )
        self.parameters = evaluator.store.parameters([model])

    @property
    def additive(self) -> bool:
        return isinstance(self.joint, BuiltIn) and self.joint.features.additive

    @property
    def factor(self) -> float:
        """From a change in the raw prediction to one in the score."""
        return -self.calibration.slope if self.first else self.calibration.slope

    def scores(self, raw: np.ndarray) -> np.ndarray:
        return self.calibration.line(raw) * (-1 if self.first else 1)

    @cached_property
    def base(self) -> np.ndarray:
        """(C,) the background's mean score."""
        return np.asarray(self.scores(self._raw(self.record.background)).mean(axis=0))

    @cached_property
    def _encoded_background(self) -> np.ndarray:
        return self.encoder.transform(self.record.background)

    @property
    def _width(self) -> int:
        return max(self.encoder.width, len(self.base))

    def _raw(self, frame: pd.DataFrame) -> np.ndarray:
        if not isinstance(self.joint, BuiltIn):
            return self.joint.predict(self.parameters, frame)[..., 0]
        return self.joint.features.predict(self.parameters, self.encoder.transform(frame))[..., 0]

    def shares(self, frame: pd.DataFrame, outputs: np.ndarray) -> np.ndarray:
        """(n, features) of a clean frame, for each row's own one of the (n,) `outputs`."""
        size = CELLS // (self._width * (len(self.base) if self.additive else self._turns.size * 2))
        of_chunk = self._exact if self.additive else self._sampled
        chunks = (
            np.take_along_axis(of_chunk(frame.iloc[at]), outputs[at, None, None], axis=2)[..., 0]
            for at in row_slices(len(frame), max(size, 1))
        )
        return self.factor * np.vstack([np.empty((0, len(self.encoder.parts))), *chunks])

    def curves(self, encoded: np.ndarray) -> np.ndarray:
        """(n, features, C) what each adds to an additive model's raw prediction."""
        features, own, source = self.store.feature_map(), self.parameters[0], self.encoder.source
        terms = [(encoded, features.linear_slopes(own), source)]
        if ramps := features.ramps:
            slopes = own[features.spans["ramps"]]
            terms.append((ramps.transform(encoded), slopes, source[ramps.columns]))
        curves = np.zeros((len(encoded), len(self.encoder.parts), own.shape[1]))
        for values, slopes, owners in terms:
            for at in np.unique(owners):
                curves[:, at] += values[:, owners == at] @ slopes[owners == at]
        return curves

    @cached_property
    def centers(self) -> np.ndarray:
        """(features, C) the curves' means."""
        return np.asarray(self.curves(self._encoded_background).mean(axis=0))

    def _exact(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.curves(self.encoder.transform(frame)) - self.centers)

    @cached_property
    def _turns(self) -> np.ndarray:
        """(walks, features) the step at which each column comes in."""
        rng, (rows, count) = np.random.default_rng(0), self.record.background.shape
        turns = rng.permuted(np.tile(np.arange(count), (rows * max(STEPS // count, 1), 1)), axis=1)
        return np.vstack([turns, count - 1 - turns])

    def _sampled(self, frame: pd.DataFrame) -> np.ndarray:
        turns, (rows, count) = self._turns, self.record.background.shape
        size, steps = max(CELLS // (len(frame) * (count + 1) * self._width), 1), []
        for walks in row_slices(len(turns), size):
            taken = (turns[walks, None] < np.arange(count + 1)[:, None]).reshape(-1, count)
            donors = np.repeat(np.arange(len(turns))[walks] % rows, count + 1)
            raw = self._mixed(frame, donors, taken)
            steps.append(np.diff(raw.reshape(len(frame), -1, count + 1, len(self.base)), axis=2))
        return np.asarray(np.take_along_axis(np.hstack(steps), turns[None, ..., None], 2).mean(1))

    def _mixed(self, frame: pd.DataFrame, donors: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """(n S, C) raw predictions of (S,) background rows, with (S, features) of a row's cells.

        Cells are encoded once, where the model allows it.
        """
        names, background = self.encoder.names, self.record.background
        if isinstance(self.joint, BuiltIn):
            own, others = self.encoder.transform(frame), self._encoded_background
            rows = np.where(taken[:, self.encoder.source], own[:, None], others[donors])
            return self.joint.features.predict(self.parameters, rows.reshape(-1, own.shape[1]))
        both = pd.concat([frame[names], background], ignore_index=True)
        places = np.where(taken, np.arange(len(frame))[:, None, None], len(frame) + donors[:, None])
        cells = {name: both[name].array[places[..., at].ravel()] for at, name in enumerate(names)}
        return self._raw(pd.DataFrame(cells))
