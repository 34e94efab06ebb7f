"""How a model's raw prediction becomes a mean.

Axis 1 of every array is the output: one for a number or two classes (the second class's
probability), and one per class for more.
"""

import numpy as np
from scipy import special

# Means this close to the edge of their range are moved off it, so that their link is finite.
EDGE = 1e-6
# exp of more than this overflows in float32 once it is squared.
LARGEST_EXPONENT = 40.0


class Link:
    """The identity, and the interface of every link."""

    name = "identity"
    #: The range of a mean. If it is `bounded`, the raw prediction is infinite at its edge.
    low, high, bounded = -np.inf, np.inf, False
    #: Whether means are probabilities of classes.
    classifies = False

    def mean(self, raw: np.ndarray) -> np.ndarray:
        return raw

    def raw(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def slope(self, mean: np.ndarray) -> np.ndarray:
        """d mean / d raw, as a function of the mean."""
        return np.ones_like(mean)

    def scores(self, raw: np.ndarray) -> np.ndarray:
        """The mean, with a column for every class."""
        return per_class(self.mean(raw)) if self.classifies else self.mean(raw)

    def average(self, total: np.ndarray, count: float, row: float = 1.0) -> np.ndarray:
        """(C,) the mean of labels that sum to `total`, where a typical row counts `row`."""
        return total / count

    def reach(self, lowest: float, highest: float, mean: np.ndarray) -> tuple[float, float]:
        """Raw predictions well beyond anything that such labels support."""
        return lowest - (highest - lowest) / 2, highest + (highest - lowest) / 2

    def within(self, raw: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
        return np.asarray(np.clip(raw, *reach))


class LogLink(Link):
    name, low, bounded = "log", 0.0, True

    def mean(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(raw, -LARGEST_EXPONENT, LARGEST_EXPONENT))

    def raw(self, mean: np.ndarray | float) -> np.ndarray:
        return np.log(np.maximum(mean, np.exp(-LARGEST_EXPONENT)))

    def slope(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def reach(self, lowest: float, highest: float, mean: np.ndarray) -> tuple[float, float]:
        return float(self.raw(max(lowest, mean.item() / 1e3)) - 2), float(self.raw(highest) + 1)


class Logit(Link):
    name, low, high, bounded, classifies = "logit", 0.0, 1.0, True, True

    def mean(self, raw: np.ndarray) -> np.ndarray:
        if raw.dtype != np.float32:
            return special.expit(raw)
        # In float32 NumPy's exponential is vectorized, and SciPy's is not.
        return np.asarray(1 / (1 + np.exp(np.minimum(-raw, LARGEST_EXPONENT))))

    def raw(self, mean: np.ndarray) -> np.ndarray:
        return special.logit(np.clip(mean, EDGE, 1 - EDGE))

    def slope(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def average(self, total: np.ndarray, count: float, row: float = 1.0) -> np.ndarray:
        """Half a row of each class keeps the loss of an unseen class finite."""
        return (total + row / 2) / (count + row / 2 * max(2, len(total)))

    def reach(self, lowest: float, highest: float, mean: np.ndarray) -> tuple[float, float]:
        return -12.0, 12.0


class Softmax(Logit):
    name = "softmax"

    def mean(self, raw: np.ndarray) -> np.ndarray:
        # A maximum or a plain sum along a middle axis costs more than the exponential.
        if max(raw.max(initial=0), -raw.min(initial=0)) > LARGEST_EXPONENT:
            # Smaller chances would be denormal in float32, and slow.
            raw = np.maximum(raw - raw.max(axis=1, keepdims=True), -LARGEST_EXPONENT)
        odds = np.exp(raw)
        odds /= np.einsum("nc...->n...", odds)[:, None]
        return odds

    def raw(self, mean: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(mean, EDGE))
        return logs - logs.mean(axis=1, keepdims=True)

    def within(self, raw: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
        """Among many classes several lie far above the mean, and clipping alone would tie them."""
        excess = np.maximum(raw.max(axis=1, keepdims=True) - reach[1], 0)
        return super().within(raw - excess, reach)


LINKS = {link.name: link for link in (Link(), LogLink(), Logit(), Softmax())}


def per_class(mean: np.ndarray) -> np.ndarray:
    """Probabilities with a column for every class, the first of two included."""
    return np.concatenate([1 - mean, mean], axis=1) if mean.shape[1] == 1 else mean


def per_output(probabilities: np.ndarray) -> np.ndarray:
    """The inverse of `per_class`."""
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def tilted(mean: np.ndarray, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reweight (n, C) probabilities by a factor per class: each row's total, and the result."""
    scaled = per_class(mean) * factors
    total = scaled.sum(axis=1)
    fallback = np.tile(factors / factors.sum(), (len(mean), 1))
    return total, per_output(np.divide(scaled, total[:, None], fallback, where=total[:, None] > 0))
