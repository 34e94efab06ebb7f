"""A choice as an ONNX file that ONNX Runtime has been seen to run correctly."""

import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd

from mol_core.errors import InputError
from mol_core.export.onnx_graph import build_graph, input_names
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.record.joint_classes.calibration import Calibration, score_note
from mol_core.record.joint_classes.store import ModelStore, agree

# Enough to reach most leaves, in a few milliseconds.
CHECKED_ROWS = 500


def onnx_bytes(evaluator: Evaluator, candidate: Candidate) -> bytes:
    store, record, (model, policy) = evaluator.store, evaluator.record, candidate
    calibration = evaluator.calibration(model)
    features, coefficients = store.feature_map(), store.parameters([model])[0]
    graph = build_graph(record, features, coefficients, policy, store.support, calibration)
    notes = {"model": candidate.id(record), "classes": json.dumps(record.summary.classes)}
    onnx.helper.set_model_props(graph, notes)
    graph.doc_string = score_note(record) or ""
    data: bytes = graph.SerializeToString()
    _check(data, store, model, calibration)
    return data


def _check(data: bytes, store: ModelStore, model: int, calibration: Calibration) -> None:
    record = store.record
    table = record.problem.table if len(record.problem.table) else record.probe
    table = table.reset_index(drop=True)
    rows = np.unique(np.linspace(0, len(table) - 1, CHECKED_ROWS).astype(int))
    # The table has no row -1, so that one has only missing cells.
    frame = table.reindex([*rows, -1])
    cells = [_tensor(frame[part.column.name], part.column.kind) for part in record.encoder.parts]
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    scores = session.run(None, dict(zip(input_names(record), cells, strict=True)))[-1]
    if not agree(scores, store.scores(model, frame, calibration)):
        raise InputError(
            f"ONNX Runtime {onnxruntime.__version__} predicts differently from the study with "
            "this model; export it as .joblib or .skops."
        )


def _tensor(cells: pd.Series, kind: str) -> np.ndarray:
    if kind == "text":
        return np.asarray(cells.to_numpy(object, na_value=""))
    if kind == "date":
        cells = (cells - pd.Timestamp(0).as_unit("s")).dt.total_seconds()
    return np.asarray(cells.to_numpy(float))
