"""Preconditioned L-BFGS on many convex problems at once, which share passes over the data."""

from collections import deque
from collections.abc import Callable

import numpy as np

from mol_core.learning.features.design import row_slices
from mol_core.learning.solvers.cone import Cone, multipliers

MEMORY = 12
MAX_PASSES = 1500
# Armijo's share of the promised decrease that a step must deliver.
SUFFICIENT = 1e-4
# On a parabola a step descends while its final slope is less steep than its first.
OVERSHOOT = 0.9
# After a step this short, rounding error prevents any further progress.
SHORTEST_STEP = 1e-9
# Passes without a smaller decrement after which the same is assumed.
STALLED = 40
# Anything divided by more than this stays finite.
TINY = 1e-150
# A preconditioner reads its whole matrix for one row as for so many.
ROWS_AT_ONCE = 256

#: Each takes the indices of the problems that are still open, and one row for each of them.
Evaluate = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
Precondition = Callable[[np.ndarray, np.ndarray], np.ndarray]
Done = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
#: Takes the passes so far, the open problems and their points, and says whether to stop.
Interrupt = Callable[[int, np.ndarray, np.ndarray], bool]
#: Moves, changes of the gradient, those changes preconditioned, and 1 / (move . change).
History = deque[tuple[np.ndarray, ...]]


def lbfgs(
    start: np.ndarray,
    evaluate: Evaluate,
    precondition: Precondition,
    done: Done,
    noise: np.ndarray,
    *,
    last_step_free: bool,
    interrupt: Interrupt | None,
    cone: Cone | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimize from (M, D) points. Also returns the problems that were open at an interruption.

    `done(open, gradient, decrement)` says which problems to close; the decrement estimates how
    far the value is above its minimum. `noise` (M,) is the rounding in each problem's value.
    With `last_step_free`, a problem that is done takes one more step without evaluating it.
    Points that start in a `cone` stay there, and `done` sees the gradient that its faces leave.
    """
    result, open_ = start.copy(), np.arange(len(start))
    point = start.copy()
    value, gradient = evaluate(open_, point)
    steepest = precondition(open_, gradient)
    step, gain = np.ones(len(start)), np.ones(len(start))
    record, since = np.full(len(start), np.inf), np.zeros(len(start))
    history: History = deque(maxlen=MEMORY)
    faces = _Faces(cone, precondition, start) if cone else None
    for passes in range(1, MAX_PASSES):
        direction, left = _direction(gradient, steepest, gain, history), gradient
        if faces:
            try:
                bend, held = faces.bend(open_, point, direction, gain, history)
            except np.linalg.LinAlgError:
                # Pairs of pure rounding have left B indefinite.
                history.clear()
                direction = _direction(gradient, steepest, gain, history)
                bend, held = faces.bend(open_, point, direction, gain, history)
            direction, left = direction + bend, gradient - held
        slope = _dot(left, direction)
        since = np.where(-slope < record, 0, since + 1)
        record = np.minimum(record, -slope)
        closed = done(open_, left, -slope / 2)
        going = ~closed & (step > SHORTEST_STEP) & (since < STALLED)
        if not going.all():
            result[open_] = point + (last_step_free * closed * step)[:, None] * direction
            if not going.any():
                return result, open_[:0]
            open_, point, value, gradient, steepest, direction = (
                array[going] for array in (open_, point, value, gradient, steepest, direction)
            )
            slope, step, gain, record, since = (
                a[going] for a in (slope, step, gain, record, since)
            )
            history = deque((tuple(a[going] for a in pair) for pair in history), maxlen=MEMORY)
        if interrupt and interrupt(passes, open_, point):
            result[open_] = point
            return result, open_

        move = step[:, None] * direction
        new_value, new_gradient = evaluate(open_, point + move)
        # Where rounding hides the decrease, the slopes at both ends of the step still show it.
        hidden = (new_value <= value + noise[open_]) & (
            _dot(new_gradient, move) <= -OVERSHOOT * step * slope
        )
        accepted = hidden | (new_value <= value + SUFFICIENT * step * slope)
        new_gradient = np.where(accepted[:, None], new_gradient, gradient)
        new_steepest = precondition(open_, new_gradient)
        change, bent = new_gradient - gradient, new_steepest - steepest
        if faces:
            # Faces keep a gradient large, and a difference of two would lose the small change.
            bent = precondition(open_, change)
        curvature, stiffness = _dot(move, change), _dot(change, bent)
        useful = accepted & (curvature > TINY) & (stiffness > TINY)
        inverse = np.divide(1, curvature, np.zeros(len(step)), where=useful)
        history.append((move, change, bent, inverse))
        gain = np.divide(curvature, stiffness, gain, where=useful)
        point = np.where(accepted[:, None], point + move, point)
        value, gradient, steepest = np.where(accepted, new_value, value), new_gradient, new_steepest
        step = np.where(accepted, 1.0, step / 4)
    result[open_] = point
    return result, open_[:0]


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("md,md->m", left, right))


def _direction(
    gradient: np.ndarray, steepest: np.ndarray, gain: np.ndarray, history: History
) -> np.ndarray:
    """The two-loop recursion. The preconditioner is linear, so it need not be applied again."""
    residual, direction, shares = gradient.copy(), steepest.copy(), []
    for move, change, bent, inverse in reversed(history):
        share = (inverse * _dot(move, residual))[:, None]
        residual -= share * change
        direction -= share * bent
        shares.append(share)
    direction *= gain[:, None]
    for (move, change, _, inverse), share in zip(history, reversed(shares), strict=True):
        direction += (share - (inverse * _dot(change, direction))[:, None]) * move
    return -direction


class _Faces:
    """Keeps the steps of some problems within a cone, under the inverse Hessian B of L-BFGS."""

    def __init__(self, cone: Cone, precondition: Precondition, start: np.ndarray) -> None:
        count = len(start)
        self.cone, self.precondition, matrix = cone, precondition, cone.matrix
        spreads = []
        for rows in (matrix[at] for at in row_slices(len(matrix), max(ROWS_AT_ONCE // count, 1))):
            solved = precondition(np.arange(count).repeat(len(rows)), np.tile(rows, (count, 1)))
            spreads.append((solved @ matrix.T).reshape(count, len(rows), -1))
        self.spread = np.concatenate(spreads, axis=1)
        self.pushing = cone.room(start) == 0

    def bend(
        self,
        open_: np.ndarray,
        point: np.ndarray,
        direction: np.ndarray,
        gain: np.ndarray,
        history: History,
    ) -> tuple[np.ndarray, np.ndarray]:
        """What to add to a free step, and the part of the gradient that touched faces hold."""
        matrix, room = self.cone.matrix, self.cone.room(point)
        each = zip(
            self._spread(open_, gain, history), room + direction @ matrix.T, open_, strict=True
        )
        amounts = np.array([multipliers(q, free, self.pushing[at]) for q, free, at in each])
        push = amounts @ matrix
        bend = -_direction(push, self.precondition(open_, push), gain, history)
        return bend, (amounts * (room == 0)) @ matrix

    def _spread(self, open_: np.ndarray, gain: np.ndarray, history: History) -> np.ndarray:
        """A B A', by the first loop of `_direction` on all rows of A, in inner products alone."""
        spread, rows = self.spread[open_], self.cone.matrix.T
        if not history:
            return np.asarray(gain[:, None, None] * spread)
        moves, changes, bents, inverses = (np.stack(own, 1) for own in zip(*history, strict=True))
        along, crossed = moves @ rows, moves @ changes.swapaxes(1, 2)
        for at in reversed(range(len(history))):
            along[:, :at] -= (
                crossed[:, :at, at, None] * (inverses[:, at, None] * along[:, at])[:, None]
            )
        shares = inverses[..., None] * along
        turned = shares.swapaxes(1, 2)
        mixed = turned @ (bents @ rows - changes @ bents.swapaxes(1, 2) @ shares / 2)
        spread = spread - mixed - mixed.swapaxes(1, 2)
        return np.asarray(gain[:, None, None] * spread + turned @ along)
