"""Bregman losses.

A strictly convex potential phi gives the loss phi(y) - phi(m) - phi'(m) (y - m) of a mean m
against a label y. `divergences.py` has the form that learning works with.
"""

import ast
import inspect
import re
from contextlib import suppress
from typing import ClassVar, NoReturn

import numpy as np
from scipy import special

from mol_core.errors import InputError, Option
from mol_core.problem.links import LINKS

# Halfway between Poisson and gamma, and the usual first try for amounts with many zeros.
DEFAULT_POWER = 1.5

_NEAREST = {
    "log": "zero-one 0-1 01 accuracy error error-rate hinge auc f1 recall precision",
    "square": "huber mape",
}
_OF_SIDES = "absolute absolute-error mae l1 quantile pinball"


class Loss:
    """A Bregman loss. Subclass it with a `name`, a `link` and the potential's three methods.

    Parameters
    ----------
    name : str
        What a study calls the loss. Like the others, it is an attribute of the subclass.
    link : {"identity", "log"}, default="identity"
        The loss must be convex in this link's raw prediction.
    lowest : float, default=-inf
        Labels must be above this.
    accepts_lowest : bool, default=True
        Whether a label may also equal `lowest`.

    Examples
    --------
    >>> from mol_core import Loss, Objective
    >>> class Deviance(Loss):
    ...     name, link, lowest = "my deviance", "log", 0.0
    ...     def potential(self, mean):
    ...         return -8 * mean**0.5
    ...     def slope(self, mean):
    ...         return -4 / mean**0.5
    ...     def curvature(self, mean):
    ...         return 2 / mean**1.5
    >>> Objective("claims", "amount", loss=Deviance()).loss.name
    'my deviance'
    """

    name: str
    link: str = "identity"
    lowest: float = -np.inf
    accepts_lowest: bool = True

    _custom: ClassVar[dict[str, type["Loss"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            Loss._custom[_registered_name(cls)] = cls

    @property
    def classifies(self) -> bool:
        """Whether its means are probabilities of classes."""
        return LINKS[self.link].classifies

    def potential(self, mean: np.ndarray) -> np.ndarray:
        """The strictly convex potential phi, elementwise.

        Parameters
        ----------
        mean : ndarray
            Predicted means, or labels.

        Examples
        --------
        >>> from mol_core.problem.losses import Square
        >>> Square().potential(3.0)
        9.0
        """
        raise NotImplementedError

    def slope(self, mean: np.ndarray) -> np.ndarray:
        """The potential's first derivative, elementwise.

        Parameters
        ----------
        mean : ndarray
            Predicted means.

        Examples
        --------
        >>> from mol_core.problem.losses import Square
        >>> Square().slope(3.0)
        6.0
        """
        raise NotImplementedError

    def curvature(self, mean: np.ndarray) -> np.ndarray:
        """The potential's second derivative, elementwise.

        Parameters
        ----------
        mean : ndarray
            Predicted means.

        Examples
        --------
        >>> from mol_core.problem.losses import Square
        >>> Square().curvature(3.0)
        array(2.)
        """
        raise NotImplementedError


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
    """Stands in for a custom loss that this process cannot make again, so that its study opens."""

    def __init__(self, name: str, link: str) -> None:
        self.name, self.link = name, link

    def potential(self, mean: np.ndarray) -> NoReturn:
        raise InputError(
            f"This needs the custom loss {self.name!r}; define its class as it was, and load the "
            "study again. If it has parameters other than numbers and text, solve before saving."
        )

    slope = curvature = potential


def is_custom(loss: Loss) -> bool:
    return type(loss).__module__ != __name__


def parameters_of(loss: Loss) -> str | None:
    """The instance's attributes as a Python literal, or None if they cannot be written as one."""
    values = {key: getattr(loss, key) for key in (*vars(loss), *getattr(loss, "__slots__", ()))}
    values |= {key: value.item() for key, value in values.items() if isinstance(value, np.generic)}
    text = repr(values)
    with suppress(ValueError, SyntaxError):
        ast.literal_eval(text)
        return text
    return None


def name_of(loss: Loss) -> str:
    """What a recipe or a study stores. A custom loss's parameters follow its name."""
    if not is_custom(loss):
        return loss.name
    name, parameters = _registered_name(type(loss)), parameters_of(loss)
    if parameters == "{}" or not (parameters or inspect.signature(type(loss)).parameters):
        return name
    return f"{name} {parameters or '{...}'}"


def _registered_name(kind: type[Loss]) -> str:
    name = vars(kind).get("name")
    return name if isinstance(name, str) else kind.__name__


def _custom_loss(name: str, parameters: str | None) -> Loss:
    kind = Loss._custom[name]
    with suppress(TypeError, ValueError, SyntaxError, AttributeError):
        if parameters is None:
            return kind()
        loss = object.__new__(kind)
        for key, value in ast.literal_eval(parameters).items():
            object.__setattr__(loss, key, value)
        return loss
    raise InputError(f"The parameters of the loss {name!r} are not known; pass the Loss object.")


def loss_named(loss: "str | Loss") -> Loss:
    """The loss that a user asked for, or the reason why it cannot be used."""
    if isinstance(loss, Loss):
        if not isinstance(loss, Log) and loss.link not in ("identity", "log"):
            raise InputError(f"The link of the loss {loss.name!r} must be 'identity' or 'log'.")
        return loss
    if not isinstance(loss, str):
        raise InputError(f"{loss!r} is not a loss; give a name such as 'square', or a Loss object.")
    if (custom := re.fullmatch(r"(.*?)(?: (\{.*\}))?", loss)) and custom[1] in Loss._custom:
        return _custom_loss(custom[1], custom[2])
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
    if key.partition(":")[0] in _OF_SIDES.split():
        raise InputError(
            f"The {loss!r} loss is a trade-off between too high and too low; drop "
            f"{Option('loss')} and add {Option('per_side', True)}. That learns every quantile, and "
            "at equal weights the absolute error."
        )
    for nearest, names in _NEAREST.items():
        if key in names.split():
            raise InputError(
                f"The {loss!r} loss is not a Bregman loss: its risk does not split into noise and "
                f"a distance, so pseudo-labels cannot stand in for labels. Use {nearest!r}, the "
                "nearest loss that works."
            )
    raise InputError(f"Unknown loss {loss!r}; use square, log, poisson, gamma or tweedie:POWER.")
