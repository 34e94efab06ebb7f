"""A model as the bytes of a file."""

from mol_core.errors import InputError, Message, Option
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.pickling import dumped

FORMATS = ("joblib", "skops", "onnx")


def obstacle(store: ModelStore, suffix: str, *, allow_rows: bool = False) -> str | None:
    """Why a model is not written in this format, or None. It builds nothing."""
    if suffix not in FORMATS:
        return (
            f"There is no {suffix!r} format; end the file's name in .joblib, .skops or .onnx, in "
            ".zip for a bundle, or in .html for the page."
        )
    for part in store.record.encoder.parts if suffix == "onnx" else ():
        if part.onnx_obstacle:
            return part.onnx_obstacle
    if store.rows_held and not allow_rows:
        return Message(
            f"This model holds {store.rows_held:,} training rows, which anyone with the file could "
            "recover: its study was saved in format 1, where a kernel's landmarks are rows. Learn "
            "it again from its table, with `paretoscope fit` or `learn` and the options under "
            '"recipe" in its study.json; the new models hold none. To export the rows too, add '
            f"{Option('allow_rows', True)}."
        )
    return store.onnx_obstacle if suffix == "onnx" else None


def model_bytes(
    evaluator: Evaluator, candidate: Candidate, suffix: str, *, allow_rows: bool = False
) -> bytes:
    store = evaluator.store
    if reason := obstacle(store, suffix, allow_rows=allow_rows):
        raise InputError(reason)
    if suffix == "onnx":
        from mol_core.export.onnx_file import onnx_bytes

        return onnx_bytes(evaluator, candidate)
    from mol_core.export.pipeline import NO_REFIT, pipeline_of

    pipeline = pipeline_of(evaluator, candidate)
    if suffix == "skops":
        # Plain text asks for no trust. `fit` refuses it as a memory, and quotes it.
        pipeline.memory = (NO_REFIT,)
    data, copy = dumped(pipeline, suffix)
    if not store.predicts_alike(copy, candidate.model, evaluator.calibration(candidate.model)):
        raise InputError(
            f"Loaded from .{suffix}, this model predicts differently from the study, so nothing "
            "was written; try another format."
        )
    return data
