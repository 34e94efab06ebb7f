"""An exported pipeline's second step: the encoded columns, and what the class adds to them.

Curves, the kernel, trees and a history are each summed into what they add to the raw prediction.
Their terms would fill hundreds of columns per row.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, VotingRegressor
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

from mol_core.export.steps import (
    Steps,
    affine,
    call,
    chain,
    kernel_sum,
    named,
    pinned,
    product,
)
from mol_core.learning.features.feature_map import (
    SPLINE_DEGREE,
    FeatureMap,
    Kernel,
    Polynomial,
    Ramps,
    Splines,
)
from mol_core.learning.features.history import History
from mol_core.learning.features.trees import Trees


@dataclass(frozen=True, eq=False)
class Terms:
    """A step's columns, and the head's (columns, C) slopes and (C,) intercept for them."""

    step: Any
    names: list[str]
    slopes: np.ndarray
    intercept: np.ndarray | float = 0.0


@dataclass(frozen=True, eq=False)
class Inputs:
    """The step gets the encoded columns in this `order`. `outputs` name the C raw predictions."""

    order: np.ndarray
    names: list[str]
    outputs: list[str]

    def select(self, columns: np.ndarray) -> Any:
        return product(self.order[:, None] == columns)

    def sums(self, block: str, steps: Steps, intercept: np.ndarray | float = 0.0) -> Terms:
        names = [f"{block}{output}" for output in self.outputs]
        return Terms(chain(steps), names, np.eye(len(names)), intercept)


def features_of(features: FeatureMap, coefficients: np.ndarray, inputs: Inputs) -> Terms:
    """The step is None if the class adds nothing."""
    own = {name: coefficients[span] for name, span in features.spans.items()}
    names = [inputs.names[at] for at in inputs.order]
    slopes = features.linear_slopes(coefficients)[inputs.order]
    identity = pinned(FunctionTransformer().fit(np.zeros((1, features.inputs))))
    parts = {"linear": Terms(identity, names, slopes, coefficients[0])}
    if features.polynomial:
        parts["polynomial"] = _polynomial(features.polynomial, own["polynomial"], inputs)
    if features.splines:
        parts["splines"] = _splines(features.splines, own["splines"], inputs)
    if features.ramps:
        parts["curves"] = _ramps(features.ramps, own["ramps"], inputs)
    if features.kernel:
        parts["kernel"] = _kernel(features.kernel, own["kernel"], inputs)
    if features.trees:
        parts["trees"] = _trees(features.trees, own["trees"], own["leaves"], inputs)
    if features.history:
        parts |= _history(features.history, inputs)
    names = [name for part in parts.values() for name in part.names]
    union = pinned(FeatureUnion([(key, part.step) for key, part in parts.items()]))
    slopes = np.vstack([part.slopes for part in parts.values()])
    intercept = sum(part.intercept for part in parts.values())
    return Terms(named(union, names) if len(parts) > 1 else None, names, slopes, intercept)


def _polynomial(block: Polynomial, slopes: np.ndarray, inputs: Inputs) -> Terms:
    terms = PolynomialFeatures((2, int(block.degree)), include_bias=False)
    terms.fit(np.zeros((1, len(block.columns))))
    products = (factors for degree in block.factors for factors in degree)
    names = [" * ".join(inputs.names[at] for at in factors) for factors in products]
    step = chain([("columns", inputs.select(block.columns)), ("terms", terms)])
    return Terms(step, names, slopes * block.scale[:, None])


def _ramps(block: Ramps, slopes: np.ndarray, inputs: Inputs) -> Terms:
    steps = [("columns", inputs.select(block.columns)), ("ramps", affine(*block.line, clip=1.0))]
    return inputs.sums("curves", [*steps, ("sum", product(slopes * block.sizes[:, None]))])


def _splines(block: Splines, slopes: np.ndarray, inputs: Inputs) -> Terms:
    """SciPy's splines do not load across its versions, so each cubic is a sum of three cubes."""
    first, cubics = block.pieces(slopes)
    starts, widths = block.knots[:-1].ravel(), np.diff(block.knots, axis=0).ravel()
    # With u = 2 * share - 1, the cubes are (1 + a * u)^3 for each of these a, and for 0.
    stretches, shares = np.array([-1.0, 0.5, 1.0]), np.linspace(0, 1, SPLINE_DEGREE + 1)
    cubes = (1 + np.outer(2 * shares - 1, [0, *stretches])) ** SPLINE_DEGREE
    values = np.tensordot(np.vander(shares, increasing=True)[:, 1:], cubics, 1)
    amounts = np.tensordot(np.linalg.inv(cubes), values, 1)
    points = np.kron(stretches[:, None], np.eye(len(starts)))
    cubed = kernel_sum(
        points, np.concatenate(amounts[1:]), kernel="poly", degree=SPLINE_DEGREE, coef0=1
    )
    steps = [
        ("columns", inputs.select(np.tile(block.columns, len(block.knots) - 1))),
        ("shares", affine(2 / widths, -2 * starts / widths - 1, clip=1.0)),
        ("cubics", cubed),
    ]
    return inputs.sums("splines", steps, first + amounts[0].sum(axis=0))


def _kernel(block: Kernel, slopes: np.ndarray, inputs: Inputs) -> Terms:
    similarity = kernel_sum(block.landmarks[:, inputs.order], block.whitening @ slopes)
    steps = [("squash", call(np.arcsinh)), ("stretch", affine(block.stretch[inputs.order], 0.0))]
    return inputs.sums("kernel", [*steps, ("similarity", similarity)])


def _history(history: History, inputs: Inputs) -> dict[str, Terms]:
    """Its tables. The place to look up is the start of a series' row, plus the time within it."""
    parts, series = {}, np.pad(history.series, (0, len(inputs.order) - len(history.series)))
    for name, table, (factor, shift) in history.tables:
        last = table.shape[1] - 1
        # As a share of the table's span.
        time = [
            ("column", inputs.select(history.time[None])),
            ("share", affine(np.array([factor / last]), shift / last)),
        ]
        terms = {"series": (pinned(product(series[inputs.order, None])), last + 1)}
        if name == "season":
            terms["time"] = chain(time), last
            terms["seasons"] = chain([*time, ("whole", call(np.floor))]), -last
        else:
            terms["time"] = chain([*time, ("within", call(np.clip, a_min=0, a_max=1))]), last
        steps = [
            ("terms", FeatureUnion([(key, step) for key, (step, _) in terms.items()])),
            ("place", product(np.array([[times] for _, times in terms.values()]))),
            ("entry", call(np.interp, xp=np.arange(table.size, dtype=float), fp=table.ravel())),
        ]
        parts[name] = inputs.sums(name, steps)
    return parts


def _trees(trees: Trees, of_sums: np.ndarray, of_leaves: np.ndarray, inputs: Inputs) -> Terms:
    """With several outputs each ensemble stays a column, so that a tree is walked only once."""
    everyone, outputs = np.arange(len(trees.free)), of_sums.shape[1]
    if outputs == 1:
        sums = {"trees": (everyone, trees.leaf_values(of_sums, of_leaves)[:, 0])}
        slopes = np.eye(1)
    else:
        sums = {
            f"trees {at + 1}": (everyone[trees.ensemble == at], trees.value)
            for at in range(trees.width)
        }
        leaves = zip(inputs.outputs, trees.leaf_values(0 * of_sums, of_leaves).T, strict=True)
        sums |= {f"leaves{output}": (everyone[trees.free], values) for output, values in leaves}
        slopes = np.vstack([of_sums, np.eye(outputs)])
    nodes = _nodes(trees, inputs.order)
    members = [_boosted(trees, nodes, *own, len(inputs.order)) for own in sums.values()]
    step = VotingRegressor([(f"sum_{at}", member) for at, member in enumerate(members)])
    step.estimators_ = members
    return Terms(pinned(step), list(sums), slopes)


def _nodes(trees: Trees, order: np.ndarray) -> np.ndarray:
    nodes, places = np.zeros(len(trees.left), dtype=NODE_DTYPE), np.argsort(order)
    nodes["left_child"], nodes["right_child"] = trees.left, trees.right
    nodes["feature"] = np.where(trees.left < 0, trees.feature, places[trees.feature.clip(0)])
    nodes["threshold"] = trees.threshold
    nodes["n_node_samples"] = nodes["weighted_n_node_samples"] = 1
    return nodes


def _boosted(
    trees: Trees, nodes: np.ndarray, which: np.ndarray, values: np.ndarray, inputs: int
) -> Any:
    """It walks all its trees in one compiled call. No public interface builds one from nodes."""
    boosted = GradientBoostingRegressor(n_estimators=len(which), learning_rate=1.0, init="zero")
    boosted.init_, boosted.n_trees_per_iteration_, boosted.n_features_in_ = "zero", 1, inputs
    boosted.estimators_ = np.empty((len(which), 1), dtype=object)
    for at, (start, stop) in enumerate(trees.starts[which[:, None] + [0, 1]]):
        tree = Tree(inputs, np.ones(1, dtype=np.intp), 1)
        size = {"max_depth": (stop - start) // 2, "node_count": stop - start}
        own = np.ascontiguousarray(values[start:stop, None, None])
        tree.__setstate__(size | {"nodes": nodes[start:stop], "values": own})
        member = boosted.estimators_[at, 0] = DecisionTreeRegressor()
        member.tree_, member.n_features_in_, member.n_outputs_ = tree, inputs, 1
    return boosted
