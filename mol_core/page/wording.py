"""How the Explore page explains a study to someone who has not read the paper."""

from mol_core.analysis.reasons.shares import seeks_first
from mol_core.analysis.verdict import verdict_of
from mol_core.learning.measuring.baselines import CONSTANT, TEACHER
from mol_core.learning.measuring.naive import NAIVE
from mol_core.measures.definitions import Measure
from mol_core.measures.evaluator import Evaluator
from mol_core.page.labels import in_form_words
from mol_core.problem.holding_out.periods import periods_of
from mol_core.problem.recipe import MODELS
from mol_core.record.record import Record

KNEE = "Knee"
PRESET_HINTS = {
    "Balanced": "Every objective matters equally",
    "Average": "The lowest average error",
    "Worst case": "The lowest error for the objective that is worst off",
    "Least regret": "No objective ends up far from the best that it could have",
    "Pooled": "What ordinary training on all rows aims at",
    "Untouched": "The model that this study builds on, with no correction",
    KNEE: "Where the front bends most: past it, small gains cost a lot",
}
BASELINE_NAMES = {CONSTANT: "A constant for each", TEACHER: "A teacher for each"}
BASELINE_NAMES |= {name: f"The {name}" for name in NAIVE}
BASELINES = "measured. The constants and the teachers each serve one objective alone."
NEXT_PERIOD = "Intervals are for the next period."
NO_BOUND = "With your own estimator, there is no bound on how far these are from the best."
NO_NEW_ROWS = (
    "This study's models are your own estimator, whose code the dashboard never loads, so it "
    "cannot predict on new rows. Use `paretoscope predict --trust`."
)
NOT_KEPT = "The file stays with this tab, and is never saved."
NO_CHECK = NO_NEW_ROWS.replace("paretoscope predict", "paretoscope check")
MODEL_NAMES = {name: name.removesuffix("s") for name in MODELS}


def description(record: Record) -> str:
    """One line under the title of a study that has no description of its own."""
    targets = " and ".join(f"“{target}”" for target in record.problem.targets)
    if len(record.names) == 1:
        return f"One model that predicts {targets}. Add rules to see what it can be held to."
    return f"One model that predicts {targets} has to serve {len(record.names)} objectives."


def effects(record: Record, reach: float) -> str:
    classes = record.summary.classes
    score = "the log of the prediction" if record.link.bounded else "the prediction"
    if len(classes) == 2:
        score = f"the score of “{classes[not seeks_first(record, None)]}”"
    return (
        f"What each column adds to {'each class’s score' if len(classes) > 2 else score}, against "  # noqa: RUF001
        f"an average row. Each box reaches from \N{MINUS SIGN}{reach:.2g} to +{reach:.2g}."
    )


def estimate(record: Record, reviews: bool = False) -> str:
    if not record.taught and reviews:
        return "Estimated: a risk on the training labels, and all else by the model's own scores."
    if not record.taught:
        return "Estimated: on the training labels themselves, so it flatters."
    return "Estimated: from the teachers’ guessed labels, so no guarantee."  # noqa: RUF001


def measurement(record: Record, dated: bool = True, measure: Measure | None = None) -> str:
    """`dated` says from when on a study in time was measured."""
    if measure and measure.label_free:
        return "Measured: this very model, on all rows of the pool, since it needs no labels."
    if record.summary.tested:
        return "Measured: this very model, on your test table."
    if periods := periods_of(record.problem):
        start = f" from {periods[0].first} on" * dated
        return f"Measured: on true labels{start}, each foretold from earlier rows. {NEXT_PERIOD}"
    return "Measured: on true labels, by cross-validation."


def facts(evaluator: Evaluator) -> list[str]:
    """The small print."""
    record = evaluator.record
    count = len(record.models.offered)
    kind = f"{MODEL_NAMES.get(record.joint_class, '')} model{'s' * (count > 1)}".strip()
    source = f"{record.summary.pool_size:,} rows" if record.taught else "the labels"
    counts = (
        f"{count:,} {kind} learned from {source}, "
        f"and measured on {len(record.held_out.rows):,} labeled rows."
    )
    return [
        " ".join(map(in_form_words, verdict_of(evaluator))),
        f"{counts} {record.bound or NO_BOUND}",
    ]
