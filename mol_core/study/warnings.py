"""What a study must say about its own numbers, in plain words."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from mol_core.errors import SEVERITIES, Message, Option, caution, grave, listed, severity_of
from mol_core.front.presets import BALANCED, subject
from mol_core.learning.execution import Outcome
from mol_core.learning.measuring.band import band
from mol_core.learning.measuring.baselines import BUILT_IN
from mol_core.learning.measuring.naive import NAIVE
from mol_core.learning.setup import Setup
from mol_core.learning.teachers.custom import is_fitted
from mol_core.problem.holding_out.doubts import fold_doubts
from mol_core.problem.holding_out.twins import copied_test_rows
from mol_core.problem.links import EDGE, per_class
from mol_core.problem.preparing.shares import sampled_within_groups
from mol_core.problem.problem import Problem
from mol_core.study.fallback import NOTHING
from mol_core.tables.remarks import left_out_text
from mol_core.tables.repeats import merged
from mol_core.tables.usability import FREE_TEXT

# Below these counts a risk is known to no better than about a quarter of itself.
FEW_LABELS = 30
FEW_OF_A_CLASS = 10
# More such classes than this are counted, so that the warning stays a line.
RARE_ONE_BY_ONE = 4
# A difference is noise within this many standard errors, and small within this share.
NOISE = 2.0
SMALL = 0.1
# An estimate may miss the band by this share, since it counts the penalty and more labels.
LEEWAY = 0.03
# Where most labels are 0, a constant is the best median, and this much above it is a tie.
TIE = 1.01
# Little is there to learn from with so few features, or above this share of a constant's risk.
FEW_FEATURES = 2
LEARNED = 0.9


def warnings_of(
    setup: Setup, outcome: Outcome, signs: Iterable[str], notices: Iterable[str]
) -> list[Message]:
    """With the screens' `signs` and the table's `notices`: the gravest first, repeats merged."""
    problem = setup.problem
    found = [
        *fold_doubts(problem),
        *(problem.weighting.doubts if problem.weighting else ()),
        *signs,
        *sampled_within_groups(problem),
        *_constant(problem, outcome),
        *_naive(problem, outcome),
        *_disagreement(problem, outcome),
        *_few_labels(problem),
        *_caveats(setup, outcome),
        *(_conflict(outcome) if len(problem.names) > 1 else ()),
        *_without_text(problem, outcome, notices),
    ]
    found.sort(key=lambda warning: SEVERITIES.index(severity_of(warning)))
    return merged(found, problem.columns)


def _conflict(outcome: Outcome) -> Iterator[str]:
    at, sums = outcome.front.cover.presets[BALANCED], outcome.measured.sums
    estimated = outcome.front.cover.solutions.risks
    corners = np.diag(sums.risks[: sums.risks.shape[1]])
    allowed = np.minimum(NOISE * sums.errors[at], SMALL)
    measured_alike = (sums.risks[at] <= corners * (1 + allowed)).all()
    if measured_alike and (estimated[at] <= estimated.min(axis=0) * (1 + SMALL)).all():
        yield "There is little to trade off: Balanced is within noise of each objective's best."


def _disagreement(problem: Problem, outcome: Outcome) -> Iterator[str]:
    at, sums = outcome.front.cover.presets[BALANCED], outcome.measured.sums
    low, high = (end[at] for end in band(sums.risks, sums.errors, outcome.measured.critical))
    estimated, risks = outcome.front.cover.solutions.risks[at], sums.risks[at]
    nothing = NOTHING * outcome.baselines_measured.sums.risks[0]
    off = (estimated < low * (1 - LEEWAY) - nothing) | (estimated > high * (1 + LEEWAY) + nothing)
    if off.any():
        names, tiny = problem.names, np.finfo(np.float32).tiny
        cases = ", ".join(
            f"{risks[k] / max(estimated[k], tiny):.3g} times the estimate on {names[k]!r}"
            for k in np.flatnonzero(off)
        )
        yield caution(
            f"Estimated and measured risks disagree: {subject(len(names))} measures {cases}. Quote "
            "the measured."
        )


def _few_labels(problem: Problem) -> Iterator[str]:
    few = []
    for k, objective in enumerate(problem.objectives):
        own = problem.label_weights(k, problem.full.training) > 0
        if own.sum() < FEW_LABELS:
            few.append(f"{objective.name!r} has {own.sum()}")
        if problem.classes and objective.of_class is None:
            counts = per_class(problem.labels[objective.target][own]).sum(axis=0)
            rare = np.flatnonzero(counts < FEW_OF_A_CLASS)
            if len(rare) > RARE_ONE_BY_ONE:
                names = listed(problem.classes[at] for at in sorted(rare, key=counts.__getitem__))
                few.append(
                    f"{objective.name!r} has under {FEW_OF_A_CLASS} of each of {len(rare)} "
                    f"classes ({names})"
                )
                continue
            few += [
                f"{objective.name!r} has {counts[at]:.0f} of class {str(problem.classes[at])!r}"
                for at in rare
            ]
    if few:
        yield caution(
            f"Too few labels for firm numbers: {'; '.join(few)}. Label more of these rows."
        )


def _losing(problem: Problem, outcome: Outcome, share: float) -> np.ndarray:
    """(K,) whether Balanced measures more than this share of a constant's risk."""
    at, constant = outcome.front.cover.presets[BALANCED], outcome.baselines_measured.sums.risks[0]
    risks, weights = outcome.measured.sums.risks[at], outcome.front.cover.solutions.weights[at]
    of_class = np.array([objective.of_class is not None for objective in problem.objectives])
    losing = (risks > constant * share) & ~of_class & ~problem.sided
    for members in problem.task_shares > 0:
        sides, classes = members & problem.sided, members & of_class
        if sides.sum() > 1:
            # Either side is served by going far the other way, so they are judged together.
            losing[sides] = risks[sides].sum() > constant[sides].sum() * share * TIE
        if classes.sum() > 1:
            # Any one class is served by always naming it, so classes are judged together.
            shares = weights[classes] / weights[classes].sum()
            losing[classes] = shares @ risks[classes] > -shares @ np.log(shares) * share
    return np.asarray(losing)


def _without_text(problem: Problem, outcome: Outcome, notices: Iterable[str]) -> Iterator[str]:
    """That free text was left out is grave if little else is there to learn from."""
    columns = problem.columns.values()
    texts = [left_out_text(column.name) for column in columns if column.unusable == FREE_TEXT]
    little = len(problem.features) <= FEW_FEATURES or _losing(problem, outcome, LEARNED).all()
    for notice in notices:
        matters = little and notice in texts and not problem.free_text
        yield grave(notice, " Little else is left to learn from.") if matters else notice


def _constant(problem: Problem, outcome: Outcome) -> Iterator[str]:
    if losing := list(compress(problem.names, _losing(problem, outcome, 1 + 1e-6))):
        count = len(problem.names)
        others = ", or the other objectives pull too hard" if count > 1 else ""
        yield grave(
            f"{subject(count).capitalize()} loses to a constant on {listed(losing)}: one fixed "
            "prediction for those rows measures better. The features may say little about "
            f"them{others}."
        )


def _naive(problem: Problem, outcome: Outcome) -> Iterator[str]:
    at, cover = outcome.front.cover.presets[BALANCED], outcome.front.cover
    risks = outcome.baselines_measured.sums.risks @ cover.solutions.weights[at]
    naive = {
        name: risk for name, risk in zip(outcome.baselines, risks, strict=True) if name in NAIVE
    }
    own = outcome.measured.sums.risks[at] @ cover.solutions.weights[at]
    if naive and own > (1 + SMALL) * min(naive.values()) + NOTHING * risks[0]:
        seen = [column.name for column in problem.features]
        unseen = [n for n in (str(problem.time), *(problem.series or ())) if n not in seen]
        cure = f"let the model see {listed(unseen)}, or " if unseen else ""
        name = subject(len(problem.names)).capitalize()
        yield caution(
            f"{name} loses to the {min(naive, key=naive.__getitem__)}, which needs no model. To do "
            f"better, {cure}add earlier labels as columns."
        )


def _caveats(setup: Setup, outcome: Outcome) -> Iterator[str]:
    problem, rows = setup.problem, setup.problem.rows
    if setup.recipe.target_alone and problem.sided.all():
        yield Message(
            f"{problem.targets[0]!r} is a number, so the study trades too high against too low, as "
            f"{Option('per_side', True)} does. For one model of its mean, use "
            f"{Option('loss', 'square')}; if it numbers classes, {Option('loss', 'log')}."
        )
    taught = (objective for objective in problem.objectives if objective.teacher is not None)
    given = [objective.name for objective in taught if is_fitted(objective.teacher)]
    if given and outcome.front.fit.teachers:
        yield caution(
            f"The teacher of {listed(given)} came fitted, so no fold could refit it. If it has "
            "seen the labels that are measured on, the measured risks are too good."
        )
    if setup.recipe.method == "supervised":
        for name in ("sentence_model", "teacher_only"):
            if getattr(setup.recipe, name):
                yield Message(
                    f"{Option('method', 'supervised')} has no teacher for {Option(name)}."
                )
    if problem.tested and (twins := copied_test_rows(problem)):
        yield grave(
            f"{twins:,} test rows repeat a labeled training row, which flatters the measured "
            "risks. Remove them from one of the tables."
        )
    for name, raw in outcome.baselines.items():
        hard = problem.classes and (problem.link.scores(raw[:, 0]).min(axis=1) < 2 * EDGE).all()
        if hard and name not in BUILT_IN:
            yield (
                f"The baseline {name!r} gives classes, not probabilities: compare its error rates, "
                "not its log loss."
            )
    if problem.sampled and outcome.front.fit.teachers:
        drawn = np.count_nonzero(rows.sample_weight)
        sample = f"a sample of {drawn:,} of the pool's {problem.pool_size:,} rows"
        if outcome.front.streamed:
            yield (
                f"The features, the penalty and the folds use {sample}. The models are solved on "
                "all of them."
            )
        else:
            yield (
                f"This study uses {sample}. Estimated risks, exact solves and the bound refer to "
                "that sample."
            )
