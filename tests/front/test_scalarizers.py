import numpy as np
import pytest

from mol_core.front.scalarizers import Scalarizer, Scales, corners, trim, undominated

RISKS = np.array([[1.0, 50.0], [3.0, 10.0], [1.5, 20.0], [1.2, 34.0]])
SCALES = Scales.of_corners(RISKS[:2])


@pytest.mark.parametrize(
    ("rule", "scale", "scores"),
    [
        ("sum", "raw", [25.5, 6.5, 10.75, 17.6]),
        ("sum", "excess", [20, 1, 5.25, 12.1]),
        ("sum", "range", [0.5, 0.5, 0.25, 0.35]),
        ("max", "raw", [25, 5, 10, 17]),
        ("max", "excess", [20, 1, 5, 12]),
        ("max", "range", [0.5, 0.5, 0.125, 0.3]),
    ],
)
def test_each_rule_on_each_scale(rule, scale, scores):
    scalarizer = Scalarizer(rule, np.array([0.5, 0.5]), scale, SCALES)
    assert scalarizer.score(RISKS) == pytest.approx(scores)
    assert scalarizer.best(RISKS) == np.argmin(scores)


def test_limits_rule_models_out():
    def best(limit):
        return Scalarizer("sum", np.eye(2)[1], "raw", SCALES, np.array([limit, np.inf])).best(RISKS)

    assert [best(limit) for limit in (3, 1.5, 1.3, 0.9)] == [1, 2, 3, None]


def test_dominated_rows_go_and_ties_stay():
    risks = np.array([[1.0, 2], [1, 2], [1, 3], [2, 1], [2, 2]])
    assert undominated(risks).tolist() == [True, True, False, True, False]


def test_trimming_raises_small_weights_and_keeps_the_other_ratios():
    assert trim(np.array([6.0, 3, 0]), 0.1) == pytest.approx([0.6, 0.3, 0.1])
    assert trim(np.array([1.0, 0, 0]), 0.01) == pytest.approx(corners(3, 0.01)[0])
