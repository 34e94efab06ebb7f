"""A decision apart from its answer: what to ask of another study."""

from dataclasses import replace

from mol_core.deciding.calibration import cutoff_of, with_cutoff
from mol_core.deciding.decision import Decision
from mol_core.deciding.search import decide
from mol_core.deciding.spellings import as_keywords
from mol_core.measures.definitions import REVIEW_RATE
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.measures.quantity import Quantity
from mol_core.record.record import Record


def is_question(decision: Decision) -> bool:
    """Whether it can be written down, and picks a model without the Explore page."""
    steered = decision.weights or decision.best or decision.limits or decision.rules
    locked = not all(lock.is_limit for lock in decision.locks)
    return bool(steered) and not (locked or callable(decision.scalarizer))


def with_own_weights(record: Record, decision: Decision) -> Decision:
    """The trade-off that its model solves, in place of whatever led to it."""
    weights = tuple(record.models.weights[record.models.index[str(decision.model)]].tolist())
    return replace(
        decision, weights=weights, best=None, scalarizer="sum", scale="raw", locks=frozenset()
    )


def question(record: Record, decision: Decision) -> Decision:
    """With no model. It keeps a cutoff that nothing searches for."""
    asked = decision if is_question(decision) else with_own_weights(record, decision)
    if asked.rules and asked.reviews and not asked.asks_for_review:
        asked = replace(
            asked,
            weights=None,
            scale=None,
            scalarizer="sum",
            best=asked.best or Quantity(REVIEW_RATE.key),
        )
    searched = bool(asked.rules or asked.best)
    return replace(asked, model=None, policy=Decision().policy if searched else asked.policy)


def made_again(old: Evaluator, decision: Decision, evaluator: Evaluator) -> Decision:
    """Raises `InputError` if the new study has no answer."""
    before, new, asked = old.record, evaluator.record, question(old.record, decision)
    keywords = as_keywords(before, asked)
    if asked.weights and len(set(asked.weights)) == 1:
        # Also on an objective that is new.
        keywords["weights"] = dict.fromkeys(new.names, asked.weights[0])
    preset = next((k for k, id in before.summary.presets.items() if id == decision.model), None)
    if preset in new.presets and not is_question(decision) and not decision.rules:
        model = new.presets[preset]
        keywords = {k: keywords[k] for k in ("costs", "positive", "review_label") if k in keywords}
    else:
        exact = not before.models.cached[before.models.index[str(decision.model)]]
        answer = decide(evaluator, Decision.of(new, **keywords), exact=exact)
        if asked.rules or asked.best:
            return answer
        model = str(answer.model)
    again = Decision.of(new, model + asked.policy.suffix, **keywords)
    # A cutoff is a probability, which the new model has at another score.
    cutoff = cutoff_of(old, Candidate.named(before, str(decision.id)), decision.positive)
    return again if cutoff is None else with_cutoff(evaluator, again, cutoff)
