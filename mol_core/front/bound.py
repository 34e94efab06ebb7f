"""What is known about the distance between a cache and the true front."""

from dataclasses import dataclass

# A closer bound tells a reader nothing more.
FINEST_PERCENT = 0.001


@dataclass(frozen=True)
class Bound:
    """How far the best cached model can be from the optimum of a weighted sum.

    `epsilon` is a share of the range, on estimated risks. If `proven`, it holds for every weighted
    sum on the trimmed simplex; otherwise it is the worst gap at `samples` random weights.
    If `smoothed`, those risks are of a loss whose kink was rounded off. If `alone`, there is one
    objective and so no range, and `epsilon` is a share of its risk.
    """

    epsilon: float
    proven: bool
    samples: int = 0
    smoothed: bool = False
    alone: bool = False

    def __str__(self) -> str:
        if self.alone:
            percent = max(100 * self.epsilon, FINEST_PERCENT)
            return f"Proven: its estimated risk is within {percent:.2g}% of its class's lowest."
        share = f"{100 * self.epsilon:.2g}% of the range"
        text = f"Not proven: the worst gap at {self.samples} sampled weights is {share}."
        if self.proven:
            text = f"Proven: for every weighted sum, a cached model is within {share} of the best."
        if self.smoothed:
            text += " That is in the smoothed loss that the models are solved on."
        return text
