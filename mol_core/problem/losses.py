"""Bregman losses.

A strictly convex potential phi gives the loss phi(y) - phi(m) - phi'(m) (y - m) of a mean m
against a label y. As a function of the raw prediction it is `a - y b + phi(y)`, which is linear
in the label. That is why soft pseudo-labels lose nothing, and why objectives can be merged.

Arrays are (rows, outputs) or (rows, outputs, models).
"""

import re
from typing import ClassVar, NoReturn

import numpy as np
from scipy import special

from mol_core.errors import InputError
from mol_core.problem.links import (
    IDENTITY,
    LARGEST_EXPONENT,
    LOG,
    LOGIT,
    SOFTMAX,
    Link,
    link_named,
    per_class,
)

# Halfway between Poisson and gamma, and the usual first try for amounts with many zeros.
DEFAULT_POWER = 1.5

_NEAREST = {
    "log": "zero-one 0-1 01 accuracy error error-rate hinge auc f1 recall precision",
    "square": "absolute absolute-error mae l1 huber quantile pinball mape",
}


class Loss:
    """A Bregman loss. Subclass it with a `name`, a `link` and the potential's three methods.

    `link` is "identity" or "log". The loss must be convex in that link's raw prediction.
    """

    name: str
    link: str = "identity"
    #: Labels must be above this, or equal to it if `accepts_lowest`.
    lowest: float = -np.inf
    accepts_lowest: bool = True

    _custom: ClassVar[dict[str, type["Loss"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__ and "name" in vars(cls):
            Loss._custom[cls.name] = cls

    def potential(self, mean: np.ndarray) -> np.ndarray:
        """phi, elementwise."""
        raise NotImplementedError

    def slope(self, mean: np.ndarray) -> np.ndarray:
        """phi', elementwise."""
        raise NotImplementedError

    def curvature(self, mean: np.ndarray) -> np.ndarray:
        """phi'', elementwise."""
        raise NotImplementedError


class Divergence:
    """What learning needs of a loss, in terms of raw predictions."""

    #: Whether Gram matrices hold all that there is to know about the risk.
    quadratic = False

    def __init__(self, loss: Loss, link: Link) -> None:
        self.loss, self.link, self.name = loss, link, loss.name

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
        label = label if raw.ndim == label.ndim else label[..., None]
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


class Square(Loss):
    name = "square"

    def potential(self, mean: np.ndarray) -> np.ndarray:
        return mean**2

    def slope(self, mean: np.ndarray) -> np.ndarray:
        return 2 * mean

    def curvature(self, mean: np.ndarray) -> np.ndarray:
        return np.full_like(mean, 2)


class Tweedie(Loss):
    """The deviance with a power from 1 (Poisson) to 2 (gamma)."""

    link = "log"
    lowest = 0.0

    def __init__(self, power: float) -> None:
        self.power = power
        self.name = {1.0: "poisson", 2.0: "gamma"}.get(power, f"tweedie:{power!r}")
        self.accepts_lowest = power < 2

    def potential(self, mean: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return np.asarray(2 * (special.xlogy(mean, mean) - mean))
        if self.power == 2:
            return np.asarray(-2 * np.log(mean))
        return 2 * mean ** (2 - self.power) / ((1 - self.power) * (2 - self.power))

    def slope(self, mean: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return np.asarray(2 * np.log(mean))
        return 2 * mean ** (1 - self.power) / (1 - self.power)

    def curvature(self, mean: np.ndarray) -> np.ndarray:
        return 2 * mean**-self.power


class Log(Loss):
    """Its potential is the negative entropy; `LogDivergence` has the stable forms."""

    name = "log"
    link = "logit"


class Undefined(Loss):
    """Stands in for a custom loss whose class this process lacks, so that its study opens."""

    def __init__(self, name: str, link: str) -> None:
        self.name, self.link = name, link

    def potential(self, mean: np.ndarray) -> NoReturn:
        raise InputError(
            f"This needs the custom loss {self.name!r}; define its class in Python, then load the "
            "study again."
        )

    slope = curvature = potential


class SquareDivergence(Divergence):
    quadratic = True

    def value(self, label: np.ndarray, raw: np.ndarray) -> np.ndarray:
        # The general form would cancel digits when the labels are far from zero.
        label = label if raw.ndim == label.ndim else label[..., None]
        return np.asarray(((raw - label) ** 2).sum(axis=1))


class LogDivergence(Divergence):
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


def divergence(loss: Loss, class_count: int = 0) -> Divergence:
    if isinstance(loss, Log):
        return LogDivergence(loss, LOGIT if class_count == 2 else SOFTMAX)
    if isinstance(loss, Square):
        return SquareDivergence(loss, IDENTITY)
    return Divergence(loss, link_named(loss.link))


def is_known(name: str) -> bool:
    """Whether this process can make the loss that a saved study names."""
    return name in Loss._custom or bool(re.fullmatch("square|log|poisson|gamma|tweedie:.*", name))


def loss_named(loss: "str | Loss") -> Loss:
    """The loss that a user asked for, or the reason why it cannot be used."""
    if isinstance(loss, Loss):
        if not isinstance(loss, Log) and loss.link not in (IDENTITY.name, LOG.name):
            raise InputError(f"The link of the loss {loss.name!r} must be 'identity' or 'log'.")
        return loss
    if not isinstance(loss, str):
        raise InputError(f"{loss!r} is not a loss; give a name such as 'square', or a Loss object.")
    if loss in Loss._custom:
        return Loss._custom[loss]()
    key = re.sub(r"[_ ]", "-", loss.strip().lower())
    powers = {"poisson": 1.0, "gamma": 2.0, "tweedie": DEFAULT_POWER}
    if written := re.fullmatch(r"tweedie:(-?\d+\.?\d*)", key):
        powers[key] = float(written[1])
    if key in powers:
        if not 1 <= powers[key] <= 2:
            raise InputError(
                f"{loss!r} is not convex under the log link; use a power from 1 (poisson) to 2 "
                "(gamma), or 'square' for power 0."
            )
        return Tweedie(powers[key])
    if key in (Square.name, Log.name):
        return Square() if key == Square.name else Log()
    for nearest, names in _NEAREST.items():
        if key in names.split():
            raise InputError(
                f"The {loss!r} loss is not a Bregman loss: its risk does not split into noise and "
                f"a distance, so pseudo-labels cannot stand in for labels. Use {nearest!r}, the "
                "nearest loss that works."
            )
    raise InputError(f"Unknown loss {loss!r}; use square, log, poisson, gamma or tweedie:POWER.")
