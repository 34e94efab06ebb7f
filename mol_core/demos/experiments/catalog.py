"""The experiments, in the order in which they explain the method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mol_core.demos.experiments import coins, decomposition, labels, paper, tradeoffs
from mol_core.demos.experiments.exhibit import Exhibit, Scope


@dataclass(frozen=True)
class Panel:
    """One figure with its table. `name` names their files."""

    name: str
    title: str
    run: Callable[[Scope], Exhibit]


@dataclass(frozen=True)
class Experiment:
    title: str
    explanation: str
    parts: tuple[Panel, ...]


EXPERIMENTS = {
    "trade-offs": Experiment(
        "Trade-offs",
        "One model cannot be best for every objective. The models worth a look are those that no "
        "other beats on all objectives at once: the Pareto set. Weights choose among them.",
        (
            Panel("front", "The front, and two ways to pick from it", tradeoffs.front),
            Panel("richer-class", "Simple objectives, a rich compromise", tradeoffs.richer_class),
        ),
    ),
    "coins": Experiment(
        "Two coins",
        "Why not count mistakes? Because the best guess for each objective does not tell how much "
        "is at stake, and a compromise needs just that. In general, under zero-one loss about "
        "K·VC(G)/ε² labels are necessary, even with every objective's optimum and unlimited "
        "unlabeled rows. K counts the objectives, VC(G) is the size of the joint class, and ε is "
        "the excess risk that you accept.",
        (Panel("coins", "One guess for two coins", coins.coins),),
    ),
    "decomposition": Experiment(
        "Noise and distance",
        "Under square loss and log loss, a model's risk is noise, which no model changes, plus its "
        "distance from the best predictor. A teacher can stand in for that predictor, and the "
        "distance can then be averaged over unlabeled rows. Zero-one loss does not split this way.",
        (
            Panel("split-square", "Square loss", partial(decomposition.bregman, "square")),
            Panel("split-log", "Log loss", partial(decomposition.bregman, "log")),
            Panel("split-zero-one", "Zero-one loss", decomposition.zero_one),
        ),
    ),
    "labels": Experiment(
        "Labels saved",
        "Labels have to teach only the simple teachers (Hₖ); unlabeled rows teach the rich joint "
        "class (G). Here two simulated groups have linear truths in 3 columns, the teachers are "
        "linear, and G is a polynomial of degree 5, with 56 terms. ε is how far the learned model "
        "falls behind the best one in G, for the weighted sum or maximum where that is worst. "
        "Supervised training uses the same class, with a tuned penalty.",
        (
            Panel("labels-square", "Labels, square loss", partial(labels.against_labels, "square")),
            Panel("labels-log", "Labels, log loss", partial(labels.against_labels, "log")),
            Panel("unlabeled", "Unlabeled rows", labels.against_unlabeled),
            Panel("class-size", "The size of the joint class", labels.against_class),
            Panel("teacher-size", "The size of the teachers", labels.against_teachers),
            Panel("objectives", "The number of objectives", labels.against_objectives),
            Panel("wrong-teacher", "A wrong teacher", labels.wrong_teacher),
        ),
    ),
    "paper": Experiment(
        "The paper's two",
        "The two experiments of the paper behind the method (arXiv 2508.17152). Most constants "
        "are chosen here, so compare the shape of the findings with the paper's, not the numbers.",
        (
            Panel("regression", "Regression with 5 labels per group", paper.regression),
            Panel("boundaries", "Classification: the boundary moves", paper.boundaries),
            Panel("fronts", "Classification: both methods' fronts", paper.fronts),
        ),
    ),
}
