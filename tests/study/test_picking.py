import numpy as np
import pytest
from sklearn.metrics import recall_score

from mol_core import InputError
from tests.simulations import groups, quick


@pytest.fixture(scope="module")
def study():
    return quick(groups(), target="y", per="group")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"weights": {"g7": 1}}, "'g7', which is not an objective; use 'g0'"),
        ({"weights": {"g0": -1, "g1": 2}}, "negative"),
        ({"weights": {"g0": 0}}, "All weights are zero"),
        ({"weights": {"g0": np.nan}}, "finite"),
        ({"weights": [1, 2]}, "by name"),
        ({"scalarizer": "min"}, "Unknown scalarizer"),
        ({"scale": "log"}, "Unknown scale"),
        ({"scalarizer": lambda risks: -risks.sum()}, "never fall"),
    ],
)
def test_a_bad_choice_is_refused(study, keywords, cause):
    with pytest.raises(InputError, match=cause):
        study.pick(**keywords)


def test_a_limit_picks_the_best_cached_model_within_it(study):
    front = study.front
    limit = front["estimated.g0"].median()
    best = front[front["estimated.g0"] <= limit].nsmallest(1, "estimated.g1")
    assert study.pick(limits={"g0": limit}).id == best["model"].item()


@pytest.mark.parametrize("exact", [False, True])
def test_impossible_limits_say_what_is_reachable(study, exact):
    lowest = study.front[["estimated.g0", "estimated.g1"]].min().to_numpy()
    with pytest.raises(InputError, match=f"lowest reachable is {lowest[0]:.6g}"):
        study.pick(limits={"g0": lowest[0] / 2}, exact=exact)
    with pytest.raises(InputError, match="nearest reachable is 'g0'"):
        study.pick(limits={"g0": lowest[0] * 1.01, "g1": lowest[1] * 1.01}, exact=exact)


def test_a_cutoff_cuts_calibrated_probabilities_which_a_trade_off_leaves_alone():
    table, test = groups(1, 300, 600, classes=2), groups(1, 2000, 2000, classes=2, draw=1)
    study = quick(table, target="y", per_class=True, ignore="group", test=test, max_models=12)
    choice = study.choice(study.at_cutoff(cutoff := 0.137).id)
    missed = choice.scores("objective").set_index(["measure", "group"]).value["error_rate", "c1"]
    chance, predicted = choice.pipeline.predict_proba(test)[:, 1], choice.pipeline.predict(test)
    assert ((predicted == "c1") == (chance >= cutoff)).all()
    assert missed == pytest.approx(1 - recall_score(test["y"], predicted, pos_label="c1"))
    labeled = table.dropna()
    share = choice.pipeline.predict_proba(labeled)[:, 1].mean()
    assert share == pytest.approx((labeled["y"] == "c1").mean(), abs=0.01)
    assert choice.note is None
    tilted = study.pick({"c1": 9, "c0": 1})
    assert tilted.note is None
    assert tilted.pipeline.predict_proba(labeled)[:, 1].mean() == pytest.approx(share, abs=0.01)
