"""The steps from a recipe to a stored study."""

from dataclasses import replace

from mol_core.errors import InputError, Option
from mol_core.learning.execution import Execution
from mol_core.learning.progress import Clock, Progress, after, reporting
from mol_core.learning.setup import set_up
from mol_core.learning.teachers.sentences import vectors
from mol_core.learning.teachers.sentences.sentence_model import open_model
from mol_core.learning.workers import open_workers
from mol_core.problem.preparing.earlier import Earlier
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import plain_data
from mol_core.record.joint_classes.store import ModelStore
from mol_core.study.directions import on_directions
from mol_core.study.fallback import better_outcome
from mol_core.study.raw_probe import take_probe
from mol_core.study.screening import screen
from mol_core.study.warnings import warnings_of
from mol_core.study.writing import stored

# Before any label has shaped its scores, free text is screened and probed through these topics.
SKETCH_TOPICS = 16


def learned(
    recipe: Recipe,
    *,
    scheduler: str | None = None,
    progress: Progress | bool = True,
    earlier: Earlier | None = None,
) -> tuple[ModelStore, Recipe]:
    """Also the recipe with what was found, and without its tables."""
    clock = Clock()
    with reporting(progress) as report, open_workers(recipe.jobs, scheduler) as workers:
        report("Reading the table", 0.0)
        prepared = prepare(recipe, workers.map_partitions, earlier)
        backend = "dask" if scheduler else None
        setup = set_up(prepared.problem, prepared.recipe, workers.jobs, backend, mapper=workers.map)
        training = prepared.problem.full.training
        sketch = setup.with_words([text.topics(training, SKETCH_TOPICS) for text in setup.texts])
        signs = workers.meanwhile(lambda: list(screen(sketch)))
        probe = take_probe(prepared.table, sketch.encoder, plain_data(prepared.recipe))
        clock.lap("reading")
        revision = None
        if recipe.sentence_model is not None and recipe.method != "supervised":
            report("Loading the sentence model", 0.0)
            model = open_model(recipe.sentence_model)
            problem = vectors.embedded(setup.problem, model, workers.map, report)
            setup, revision = replace(setup, problem=problem), model.revision
            report = after(vectors.SHARE, report)
            del model
            clock.lap("sentence model")
        try:
            execution = Execution(setup, prepared.pool.partitions, workers, clock, report)
            outcome, notes = better_outcome(execution)
            notes += on_directions(execution, outcome)
        except MemoryError:
            raise InputError(
                f"Memory ran out; lower {Option('jobs')} or {Option('max_models')}, or use fewer "
                "columns."
            ) from None
        clock.lap("bands")
        report("Checking the result", 0.96)
        warnings = warnings_of(
            setup, outcome, [*notes, *signs()], [*prepared.notices, *probe.warnings]
        )
        clock.lap("checks")
        store = stored(setup, outcome, probe, warnings, clock.seconds, revision)
        report("Done", 1.0)
    return store, replace(prepared.recipe, table=None, unlabeled=None, test=None)
