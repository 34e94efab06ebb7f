"""What benchmarks and tests read from inside a study."""

from mol_core.study.study import evaluator_of


def store_of(study):
    """Its models, all of them measured."""
    evaluator = evaluator_of(study)
    evaluator.solver.measure()
    return evaluator.store
