"""A loss as a function of the raw prediction, which is the form that learning works with.

There it is `a - y b + phi(y)`, linear in the label y. That is why soft pseudo-labels lose nothing,
and why objectives can be merged. Arrays are (rows, outputs) or (rows, outputs, models).
"""

import numpy as np
from scipy import special

from mol_core.problem.links import LARGEST_EXPONENT, LINKS, Link, per_class
from mol_core.problem.losses import Log, Loss, Square, Tweedie, parameters_of


class Divergence:
    """All that other code knows of a loss. `key` is equal for losses that are the same."""

    #: Whether Gram matrices hold all that there is to know about the risk.
    quadratic = False
    #: The loss that counts as one unit of deviance, or None if that depends on the noise.
    dispersion: float | None = None
    #: The Tweedie power that an export under the log link states.
    power = 1.0
    #: What the risk is called on an axis, and on the model card if it is no deviance.
    title = described = ""
    side: str | None = None

    def __init__(self, loss: Loss, link: Link) -> None:
        self.loss, self.link, self.name = loss, link, loss.name
        self.key: tuple[type, object] = type(loss), parameters_of(loss) or id(loss)
        self.title = self.title or loss.name

    def parts(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`a` without the output axis, and `b` with it."""
        mean = self.link.mean(raw)
        slope = self.loss.slope(mean)
        return (mean * slope - self.loss.potential(mean)).sum(axis=1), slope

    def offset(self, label: np.ndarray) -> np.ndarray:
        """phi(label), without the output axis."""
        return np.asarray(self.loss.potential(label).sum(axis=1))

    def value(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Each row's loss, without the output axis."""
        return self._value(label if raw.ndim == label.ndim else label[..., None], raw)

    def _value(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        a, b = self.parts(raw)
        return np.asarray(np.maximum(a - (label * b).sum(axis=1) + self.offset(label), 0))

    def merged(
        self, mass: np.ndarray, label_mass: np.ndarray, raw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sum over rows of mass * (loss - offset) per model, and its gradient in `raw`.

        `mass` is (rows, models). `label_mass`, mass times label, is shaped like `raw`.
        """
        a, b = self.parts(raw)
        mean = self.link.mean(raw)
        gradient = self.gain(mean) * (mass[:, None] * mean - label_mass)
        return _total(mass, a, label_mass, b), gradient

    def gain(self, mean: np.ndarray) -> np.ndarray | float:
        """The gradient in the raw prediction is this times the mean less the label."""
        return np.asarray(self.loss.curvature(mean) * self.link.slope(mean))

    def gradient(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """d loss / d raw, for (rows, outputs) arrays."""
        mean = self.link.mean(raw)
        return np.asarray(self.gain(mean) * (mean - label))

    def information(self, mean: np.ndarray) -> np.ndarray:
        """The second derivative in the raw prediction, where the label equals the mean."""
        return np.asarray(self.loss.curvature(mean) * self.link.slope(mean) ** 2)


def _total(mass: np.ndarray, a: np.ndarray, label_mass: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("nm,nm->m", mass, a) - np.einsum("ncm,ncm->m", label_mass, b))


class SquareDivergence(Divergence):
    quadratic = True
    title = described = "mean squared error"

    def _value(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        # The general form would cancel digits when the labels are far from zero.
        return np.asarray(((raw - label) ** 2).sum(axis=1))


class LogDivergence(Divergence):
    dispersion, title, described = 0.5, "log loss", "log loss in nats"

    def _normalize(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Probabilities as numerators and their sum, and the log of the normalizing constant."""
        if raw.shape[1] == 1:
            odds = np.clip(raw, -LARGEST_EXPONENT, LARGEST_EXPONENT)
            total = np.exp(odds, out=odds)[:, 0] + 1
            logs = np.log(total)
            # Beyond the clip, the log of 1 + exp(raw) is raw to all digits.
            return odds, total, np.maximum(logs, raw[:, 0], out=logs)
        if max(raw.max(initial=0), -raw.min(initial=0)) > LARGEST_EXPONENT:
            # A maximum along this axis costs as much as the exponential, so it is the exception.
            top = raw.max(axis=1)
            odds, total, logs = self._normalize(np.maximum(raw - top[:, None], -LARGEST_EXPONENT))
            return odds, total, logs + top
        odds = np.exp(raw)
        total = np.einsum("nc...->n...", odds)
        return odds, total, np.log(total)

    def parts(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._normalize(raw)[2], raw

    def offset(self, label: np.ndarray) -> np.ndarray:
        return np.asarray(-special.entr(np.maximum(per_class(label), 0)).sum(axis=1))

    def merged(
        self, mass: np.ndarray, label_mass: np.ndarray, raw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        gradient, total, a = self._normalize(raw)
        gradient *= np.divide(mass, total, out=total)[:, None]
        gradient -= label_mass
        return _total(mass, a, label_mass, raw), gradient

    def gain(self, mean: np.ndarray) -> float:
        return 1.0

    def information(self, mean: np.ndarray) -> np.ndarray:
        return self.link.slope(mean)


class TweedieDivergence(Divergence):
    def __init__(self, loss: Tweedie, link: Link) -> None:
        super().__init__(loss, link)
        self.power = loss.power
        self.title = {1.0: "Poisson", 2.0: "gamma"}.get(loss.power, "Tweedie") + " deviance"


class Side(Divergence):
    """How far a prediction is too high, or too low.

    It is no Bregman loss: only `value` applies, and `learning/sides.py` has the rest.
    """

    def __init__(self, side: str) -> None:
        self.title = self.described = "mean excess" if side == "high" else "mean shortfall"
        super().__init__(Square(), LINKS["identity"])
        self.name, self.key, self.side = f"too {side}", (Side, side), side

    def _value(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        error = (raw - label)[:, 0]
        return np.asarray(np.maximum(error if self.side == "high" else -error, 0))


def divergence(loss: Loss, class_count: int = 0, side: str | None = None) -> Divergence:
    if side:
        return Side(side)
    kinds = {Square: SquareDivergence, Log: LogDivergence, Tweedie: TweedieDivergence}
    kind: type = kinds.get(type(loss), Divergence)
    return kind(loss, LINKS["softmax" if class_count > 2 else loss.link])
