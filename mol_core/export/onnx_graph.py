"""A built-in model as an ONNX graph, written straight from the study's arrays.

It computes in double. Only the trees compare in float32, as they do in the study.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from mol_core.export import patterns
from mol_core.export.cleaning import lookalikes
from mol_core.learning.features.encoding import OneHot, Scaled
from mol_core.learning.features.feature_map import FeatureMap, Kernel, Polynomial, Ramps, Splines
from mol_core.learning.features.history import History
from mol_core.learning.features.trees import Trees
from mol_core.measures.policies import Cutoff, Policy, Review
from mol_core.problem.links import LARGEST_EXPONENT, Link
from mol_core.problem.support import UNBOUNDED, Support
from mol_core.record.joint_classes.calibration import Calibration
from mol_core.record.record import Record
from mol_core.version import __version__

ML = "ai.onnx.ml"
# Old enough for most runtimes in use.
OPSETS = {"": 17, ML: 3}
# The first that has regular expressions, for categories in any letter case.
WITH_PATTERNS = {"": 20}
OUTPUTS = ("prediction", "probabilities")


def input_names(record: Record) -> list[str]:
    """The columns' own names. One that an output has gets `input.` in front."""
    names = record.encoder.names
    for at, name in enumerate(names):
        if name in OUTPUTS:
            while name in (*names, *OUTPUTS):
                name = f"input.{name}"
            names[at] = name
    return names


class _Graph:
    """`graph("Add", a, b)` adds a node and returns its output's name. An array is a constant."""

    def __init__(self, inputs: list[str], recipe: Mapping[str, Any]) -> None:
        self.recipe = recipe
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._prefix = "_"
        while any(name.startswith(self._prefix) for name in inputs):
            self._prefix += "_"

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or f"{self._prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def double(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def columns(self, matrix: str, indices: np.ndarray) -> str:
        return self("Gather", matrix, indices.astype(np.int64), axis=1)


def build_graph(
    record: Record,
    features: FeatureMap,
    coefficients: np.ndarray,
    policy: Policy,
    support: Support,
    calibration: Calibration,
) -> onnx.ModelProto:
    names, inputs, columns = input_names(record), [], []
    graph = _Graph(names, record.summary.recipe)
    for name, part in zip(names, record.encoder.parts, strict=True):
        kind, encode = _PARTS[type(part)]
        columns += encode(graph, name, part)
        inputs.append(helper.make_tensor_value_info(name, kind, ["rows"], part.column.kind))

    encoded = graph("Concat", *columns, axis=1)
    raw = _raw(graph, encoded, features, coefficients)
    if support != UNBOUNDED:
        raw = graph("Clip", raw, *support)
    if record.summary.classes:
        outputs = _classes(graph, raw, record.summary.classes, policy, calibration)
    else:
        outputs = _number(graph, raw, record.link)
    any_case = any(part.column.any_case for part in record.encoder.parts)
    versions = OPSETS | WITH_PATTERNS if any_case else OPSETS
    opsets = [helper.make_opsetid(*opset) for opset in versions.items()]
    return helper.make_model(
        helper.make_graph(graph.nodes, "model", inputs, outputs, graph.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="paretoscope",
        producer_version=__version__,
    )


def _one_hot(graph: _Graph, cells: str, part: OneHot) -> list[str]:
    codes = list(range(part.width))
    keys = [*part.categories, *part.aliases]
    meant = codes + [part.categories.index(category) for category in part.aliases.values()]
    code = graph("LabelEncoder", cells, domain=ML, keys_strings=keys, values_int64s=meant)
    if part.column.any_case:
        unknown = graph("Less", code, 0)
        others = graph("Where", unknown, cells, np.array("", dtype=object))
        code = graph("Where", unknown, _code_by_key(graph, others, part), code)
    return [graph.double(graph("Equal", graph("Unsqueeze", code, [1]), codes))]


def _code_by_key(graph: _Graph, cells: str, part: OneHot) -> str:
    """A pattern for each binary digit of the code plus 1, so that 200 categories take eight."""
    code: Any = -1
    for digit in (1 << place for place in range(part.width.bit_length())):
        keys = [key for key, own in part.code_of.items() if (own + 1) & digit]
        for pattern in patterns.with_keys(keys):
            found = graph("RegexFullMatch", cells, pattern=pattern)
            code = graph("Add", code, graph("Where", found, digit, 0))
    if missing := lookalikes(part, graph.recipe):
        found = graph("RegexFullMatch", cells, pattern=patterns.spelled_as(missing))
        code = graph("Where", found, -1, code)
    return str(code)


def _scaled(graph: _Graph, cells: str, part: Scaled) -> list[str]:
    cells = graph("Unsqueeze", cells, [1])
    missing = graph("IsNaN", cells)
    for placeholder in part.column.placeholders:
        missing = graph("Or", missing, graph("Equal", cells, placeholder))
    filled = graph("Where", missing, part.fill, cells)
    if part.link:
        filled = graph("Clip", filled, part.edge, 1 - part.edge if part.link == "logit" else np.inf)
        odds = graph("Div", filled, graph("Sub", 1.0, filled)) if part.link == "logit" else filled
        filled = graph("Log", odds)
    scaled = graph("Add", graph("Mul", filled, part.scale), part.shift)
    columns = [graph("Clip", scaled, -part.clip, part.clip)]
    if part.gaps:
        columns.append(graph.double(missing))
    if part.periods:
        frequencies, phases = part.waves
        columns.append(graph("Sin", graph("Add", graph("Mul", filled, frequencies), phases)))
    return columns


# The type of each part's input, and what encodes it. Free text has an `onnx_obstacle`.
_PARTS: dict[type, tuple[int, Callable[..., list[str]]]] = {
    OneHot: (TensorProto.STRING, _one_hot),
    Scaled: (TensorProto.DOUBLE, _scaled),
}


def _raw(graph: _Graph, encoded: str, features: FeatureMap, coefficients: np.ndarray) -> str:
    """(rows, C) the sum of what each block adds."""
    own = {name: coefficients[span].astype(np.float64) for name, span in features.spans.items()}
    terms = [graph("MatMul", encoded, features.linear_slopes(coefficients).astype(np.float64))]
    if features.history:
        terms += _history(graph, encoded, features.history)
    if features.polynomial:
        terms.append(_polynomial(graph, encoded, features.polynomial, own["polynomial"]))
    if features.splines:
        terms.append(_splines(graph, encoded, features.splines, own["splines"]))
    if features.ramps:
        terms.append(_ramps(graph, encoded, features.ramps, own["ramps"]))
    if features.kernel:
        terms.append(_kernel(graph, encoded, features.kernel, own["kernel"]))
    if trees := features.trees:
        terms.append(_trees(graph, encoded, trees, own["trees"], own["leaves"]))
    return graph("Sum", *terms, own["intercept"])


def _history(graph: _Graph, encoded: str, history: History) -> list[str]:
    terms, time = [], graph.columns(encoded, history.time[None])
    for name, table, (factor, shift) in history.tables:
        place, last = graph("Add", graph("Mul", time, factor), shift), table.shape[1] - 1.0
        if name == "season":
            whole = graph("Floor", graph("Div", place, last))
            place = graph("Sub", place, graph("Mul", whole, last))
        row = graph("MatMul", encoded, history.series[:, None] * (last + 1))
        place = graph("Add", row, graph("Clip", place, 0.0, last))
        before = graph("Floor", place)
        at, entries = graph("Cast", before, to=TensorProto.INT64), table.ravel()
        rise = graph("Gather", np.diff(entries, append=0), at)
        passed = graph("Mul", rise, graph("Sub", place, before))
        terms.append(graph("Add", graph("Gather", entries, at), passed))
    return terms


def _polynomial(graph: _Graph, encoded: str, block: Polynomial, slopes: np.ndarray) -> str:
    terms = []
    for factors in block.factors:
        term = graph.columns(encoded, factors[:, 0])
        for factor in factors.T[1:]:
            term = graph("Mul", term, graph.columns(encoded, factor))
        terms.append(term)
    return graph("MatMul", graph("Concat", *terms, axis=1), slopes * block.scale[:, None])


def _ramps(graph: _Graph, encoded: str, block: Ramps, slopes: np.ndarray) -> str:
    factors, shifts = block.line
    passed = graph("Add", graph("Mul", graph.columns(encoded, block.columns), factors), shifts)
    return graph("MatMul", graph("Clip", passed, -1.0, 1.0), slopes * block.sizes[:, None])


def _splines(graph: _Graph, encoded: str, block: Splines, slopes: np.ndarray) -> str:
    first, cubics = block.pieces(slopes)
    starts, widths = block.knots[:-1], np.diff(block.knots, axis=0)
    cells = graph.columns(encoded, np.tile(block.columns, len(starts)))
    passed = graph("Div", graph("Sub", cells, starts.ravel()), widths.ravel())
    powers = [graph("Clip", passed, 0.0, 1.0)]
    while len(powers) < len(cubics):
        powers.append(graph("Mul", powers[-1], powers[0]))
    rise = graph("MatMul", graph("Concat", *powers, axis=1), np.vstack(list(cubics)))
    return graph("Add", rise, first)


def _kernel(graph: _Graph, encoded: str, block: Kernel, slopes: np.ndarray) -> str:
    # ONNX Runtime has Asinh in float32 only.
    root = graph("Sqrt", graph("Add", graph("Mul", encoded, encoded), 1.0))
    points = graph("Mul", graph("Log", graph("Add", encoded, root)), block.stretch.astype(float))
    lengths = graph("ReduceSum", graph("Mul", points, points), [1])
    lengths = graph("Add", lengths, (block.landmarks**2).sum(axis=1))
    exponent = graph("Sub", graph("MatMul", points, 2 * block.landmarks.T), lengths)
    return graph("MatMul", graph("Exp", exponent), block.whitening @ slopes)


def _trees(
    graph: _Graph, encoded: str, trees: Trees, of_sums: np.ndarray, of_leaves: np.ndarray
) -> str:
    """The operator sums in float32, so it only names each tree's leaf; values are looked up."""
    leaf, tree = trees.left < 0, trees.tree_of
    node = np.arange(len(leaf)) - trees.starts[tree]
    reached = graph(
        "TreeEnsembleRegressor",
        graph("Cast", encoded, to=TensorProto.FLOAT),
        domain=ML,
        n_targets=len(trees.free),
        nodes_treeids=tree.tolist(),
        nodes_nodeids=node.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=np.where(leaf, 0, trees.feature).tolist(),
        nodes_values=trees.single_threshold.tolist(),
        nodes_truenodeids=np.where(leaf, 0, trees.left).tolist(),
        nodes_falsenodeids=np.where(leaf, 0, trees.right).tolist(),
        target_treeids=tree[leaf].tolist(),
        target_nodeids=node[leaf].tolist(),
        target_ids=tree[leaf].tolist(),
        target_weights=np.arange(leaf.sum(), dtype=float).tolist(),
    )
    reached = graph("Cast", reached, to=TensorProto.INT64)
    # Each ensemble is summed first, or a row would take trees times classes. Its sum is the
    # difference of two running totals.
    values = graph("Gather", trees.value[leaf], graph.columns(reached, np.argsort(trees.ensemble)))
    totals = graph.columns(graph("CumSum", values, 1), np.cumsum(np.bincount(trees.ensemble)) - 1)
    sums = graph("MatMul", totals, -np.diff(of_sums, axis=0, append=0))
    place = np.searchsorted(trees.free_leaves, np.flatnonzero(leaf))
    free = graph("Gather", place, graph.columns(reached, np.flatnonzero(trees.free)))
    added = graph("Gather", np.float32(trees.leaf_size) * of_leaves, free)
    return graph("Add", sums, graph("ReduceSum", added, [1], keepdims=0))


def _number(graph: _Graph, raw: str, link: Link) -> list[onnx.ValueInfoProto]:
    if link.bounded:
        raw = graph("Exp", graph("Clip", raw, -LARGEST_EXPONENT, LARGEST_EXPONENT))
    name = graph("Squeeze", raw, [1], name="prediction")
    return [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows"])]


def _classes(
    graph: _Graph, raw: str, classes: list[Any], policy: Policy, calibration: Calibration
) -> list[onnx.ValueInfoProto]:
    calibrated = raw
    if calibration:
        calibrated = graph("Add", graph("Mul", raw, calibration.slope), calibration.intercepts)
    if calibration.bend.size:
        knots, values = calibration.bend
        passed = graph(
            "Clip", graph("Div", graph("Sub", calibrated, knots[:-1]), np.diff(knots)), 0.0, 1.0
        )
        calibrated = graph("Add", graph("MatMul", passed, np.diff(values)[:, None]), values[0])
    if len(classes) == 2:
        raw, calibrated = (graph("Mul", each, [0.0, 1.0]) for each in (raw, calibrated))
    chances = graph("Softmax", raw, axis=1)
    shown = graph("Softmax", calibrated, axis=1, name="probabilities")
    if isinstance(policy, Cutoff):
        reached = graph("GreaterOrEqual", graph.columns(chances, np.array(1)), policy.threshold)
        index = graph("Cast", reached, to=TensorProto.INT64)
    else:
        index = graph("ArgMax", raw, axis=1, keepdims=0)
    labels = policy.outcomes(classes)
    if isinstance(policy, Review):
        score = (
            _largest(graph, chances) if len(classes) > 2 else graph.columns(chances, np.array(1))
        )
        sure, doubted = (graph("GreaterOrEqual", score, end) for end in (policy.high, policy.low))
        decided = index if len(classes) > 2 else graph("Cast", sure, to=TensorProto.INT64)
        index = graph("Where", graph("Xor", sure, doubted), len(classes), decided)
        # One output has one type.
        labels = labels.astype(str).astype(object)
    name = graph("Gather", labels, index, name="prediction")
    kind, info = helper.np_dtype_to_tensor_dtype(labels.dtype), helper.make_tensor_value_info
    return [info(name, kind, ["rows"]), info(shown, TensorProto.DOUBLE, ["rows", len(classes)])]


def _largest(graph: _Graph, matrix: str) -> str:
    """Of each row. `ReduceMax` takes its axes in another way from opset 18 on."""
    return graph(
        "Squeeze", graph("GatherElements", matrix, graph("ArgMax", matrix, axis=1), axis=1), [1]
    )
