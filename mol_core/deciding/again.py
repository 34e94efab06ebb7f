"""A decision apart from its answer: what to ask of another study."""

from dataclasses import replace

from mol_core.deciding.decision import Decision
from mol_core.deciding.search import decide
from mol_core.deciding.spellings import as_keywords
from mol_core.measures.definitions import REVIEW_RATE
from mol_core.measures.evaluator import Evaluator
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


def made_again(old: Record, decision: Decision, evaluator: Evaluator) -> Decision:
    """Raises `InputError` if the new study has no answer."""
    new, asked = evaluator.record, question(old, decision)
    keywords = as_keywords(old, asked)
    if asked.weights and len(set(asked.weights)) == 1:
        # Also on an objective that is new.
        keywords["weights"] = dict.fromkeys(new.names, asked.weights[0])
    preset = next((name for name, id in old.summary.presets.items() if id == decision.model), None)
    if preset in new.presets and not is_question(decision) and not decision.rules:
        plain = {
            key: keywords[key] for key in ("costs", "positive", "review_label") if key in keywords
        }
        return Decision.of(new, new.presets[preset] + asked.policy.suffix, **plain)
    exact = not old.models.cached[old.models.index[str(decision.model)]]
    answer = decide(evaluator, Decision.of(new, **keywords), exact=exact)
    if asked.rules or asked.best:
        return answer
    return Decision.of(new, f"{answer.model}{asked.policy.suffix}", **keywords)
