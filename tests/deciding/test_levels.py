"""The tests of rules keep their level, and a pick beats the constants."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mol_core import InputError
from mol_core.analysis.explore.outlook import Outlook
from mol_core.deciding.disclosure import EVERYTHING
from mol_core.deciding.learn_then_test import SKEWED_SHARE, LearnThenTest
from mol_core.deciding.rules import one_sided
from mol_core.deciding.slack import ends_of, slack
from mol_core.measures.definitions import MEASURES, Ratio
from mol_core.measures.intervals import Cases, Moments
from mol_core.measures.quantity import Quantity
from mol_core.study.study import evaluator_of
from tests.simulations import clinic, groups, quick

ERROR_RATE, MAE = MEASURES["error_rate"], MEASURES["mae"]


def binomial(hits, rows):
    share = hits / rows
    return Moments(share, share * (1 - share) / rows, rows + 0 * share, rows - 1 + 0 * share)


@pytest.mark.parametrize("alpha", [0.1, 0.05, 0.01])
@pytest.mark.parametrize("rows", [5, 22, 100, 3000])
def test_the_exact_ends_are_clopper_and_pearsons(rows, alpha):
    hits = np.arange(rows // 3 + 1, rows + 1.0)
    low = binomial(hits, rows).exact_share(1 - alpha).low
    assert stats.binom.sf(hits - 1, rows, low) == pytest.approx(
        alpha, rel=0.3 if rows == 5 else 0.04
    )
    assert binomial(rows - hits, rows).exact_share(1 - alpha).high == pytest.approx(1 - low)


@pytest.mark.parametrize(("cases", "vouched"), [(15, False), (21, False), (22, True)])
def test_a_recall_of_90_percent_takes_22_of_22(cases, vouched):
    def table(sick, draw):
        rng, ill = np.random.default_rng(draw), np.arange(200) < sick
        return pd.DataFrame({"x": rng.normal(12.0 * ill), "y": np.where(ill, "yes", "no")})

    study = quick(table(60, 0), target="y", per_class=True, test=table(cases, 1), max_models=10)
    state = study.choice(study.pick().id, rules="recall>=0.9").rules.state[0]
    assert state == ("holds with confidence" if vouched else "holds as measured")


def test_two_branches_share_the_chance_of_a_false_pass(tested):
    def test(text):
        return LearnThenTest(evaluator_of(tested[0]), one_sided(text), 0.9)

    for text, branches in {"recall_gap<=0.1 by site": 2, "accuracy>=0.7": 1}.items():
        assert len(test(text).last_passing_step) == branches
        assert branches * (1 - test(text).level(one_sided(text)[0])) == pytest.approx(0.099)


def test_a_measure_of_the_flagged_rows_gets_half_the_chance_of_a_false_pass(tested):
    rules = one_sided("precision>=0.5") + one_sided("recall>=0.5")
    test = LearnThenTest(evaluator_of(tested[0]), rules, 0.9)
    assert list(map(test.level, rules)) == pytest.approx([0.95, 0.9], abs=0.002)


def test_rows_of_uneven_weight_get_half_the_chance_of_a_false_pass():
    table = clinic(900, 900)
    table["sick"] = table.sick.where((table.site == "south") | (table.index < 150))
    evaluator = evaluator_of(quick(table, target="sick", per="site", ignore="sex", max_models=4))
    for text, level in {"accuracy>=0.6": 0.95, "accuracy>=0.6 by site": 0.901}.items():
        rules = one_sided(text)
        assert LearnThenTest(evaluator, rules, 0.9).level(rules[0]) == pytest.approx(level)


def test_uneven_weights_keep_the_level_of_a_share():
    rng, missed = np.random.default_rng(0), []
    for _ in range(40):
        wrong, cases = rng.random((150, 50)) < 0.15, Cases(rng.lognormal(0, 2, 150), np.arange(150))
        moments = Ratio(ERROR_RATE, [wrong, np.ones((150, 1))], cases).moments
        missed.append(ERROR_RATE.ends(moments, 0.9, exact=True).high < 0.15)
    assert np.mean(missed) < 0.1


def test_a_heavy_tail_keeps_the_level_of_a_mean_loss_and_a_light_one_pays_little():
    rng, cases = np.random.default_rng(0), Cases(np.ones(200), np.arange(200))

    def highs(losses):
        moments = Ratio(MAE, [losses, losses, losses, np.ones((200, 1))], cases).moments
        return MAE.ends(moments, 1 - 0.1 * SKEWED_SHARE).high

    assert (highs(rng.lognormal(0, 1.8, (200, 3000))) < np.exp(1.8**2 / 2)).mean() < 0.1
    assert np.median(highs(rng.normal(size=(200, 500)) ** 2)) < 1.25


def test_an_error_in_the_weights_adds_its_effect_to_the_variance():
    rng = np.random.default_rng(0)
    wrong, shift = rng.random((300, 1)) < np.linspace(0, 0.6, 300)[:, None], np.linspace(-1, 1, 300)

    def moments(weight, shifts=None):
        return Ratio(
            ERROR_RATE, [wrong, np.ones((300, 1))], Cases(weight, np.arange(300), shifts)
        ).moments

    known, estimated = moments(np.ones(300)), moments(np.ones(300), 0.1 * shift[None])
    effect = moments(1 + 0.1 * shift).value - known.value
    assert estimated.variance == pytest.approx(known.variance + effect**2)


@pytest.mark.parametrize("text", ["recall_gap<=0.3 by site", "recall_ratio>=0.6 by site"])
@pytest.mark.parametrize("count", [2, 5, 30])
def test_the_extreme_groups_decide_as_all_pairs_would(text, count):
    rng, (rule,), recall = np.random.default_rng(count), one_sided(text), MEASURES["recall"]
    rows = rng.integers(20, 300, (count, 1))
    moments = binomial(rng.binomial(rows, 0.7, (count, 200)), rows)
    value, low, high = recall.ends(moments, 0.95)
    factor, offset = (1, 0.3) if "gap" in text else (0.6, 0)
    pairs = [
        value[a]
        - factor * value[b]
        + offset
        - np.hypot(value[a] - low[a], factor * (high - value)[b])
        for a, b in permutations(range(count), 2)
    ]
    short = np.min(pairs, axis=0) - slack(rule, ends_of(recall, moments, 0.95, between=True))[0]
    assert short.min() > -1e-8
    assert short.mean() < (1e-8 if count <= 5 else 2e-3)


def rare_and_unlike(rows=1500):
    """Only the north has a sign, so recalls agree only if nearly all or none are flagged."""
    rng = np.random.default_rng(0)
    north, ill = rng.random(rows) < 0.5, rng.random(rows) < 0.08
    table = pd.DataFrame({"x": rng.normal(2.5 * (ill & north)), "site": np.where(north, "n", "s")})
    return table.assign(y=np.where(ill, "yes", "no"))


@pytest.mark.parametrize("best", ["accuracy", None])
def test_a_pick_that_a_constant_matches_is_refused_with_what_is_within_reach(best):
    study = quick(rare_and_unlike(), target="y", per="site", per_class=True, max_models=30)
    with pytest.raises(InputError, match=r"no better.* than one fixed answer") as error:
        study.pick(rules="recall_gap<=0.08 by site", best=best)
    eased = str(error.value).split("Within reach: '")[1].split("'")[0]
    assert study.pick(rules=eased, best=best).rules.state[0] == "holds with confidence"
    # Only flagging every row keeps this one, and that is easy to beat.
    assert study.pick(rules="recall>=0.8 by site", best=best)


def test_the_page_refuses_what_a_constant_matches_as_python_does():
    study = quick(rare_and_unlike(), target="y", per="site", per_class=True, max_models=30)
    (rule,) = one_sided("recall_gap<=0.08 by site")
    test = LearnThenTest(evaluator_of(study), [rule], 0.9)
    outlook = Outlook(test, [rule.quantity, Quantity("accuracy")], EVERYTHING)
    assert test.keeping.any() and "one fixed answer" in outlook.refusal.message
    assert len(outlook.choices[0])


def test_a_number_that_the_features_say_nothing_about_is_refused():
    table = groups(2, 150, 200)
    table["y"] = np.random.default_rng(1).normal(size=400)
    with pytest.raises(InputError, match="one fixed answer"):
        quick(table, target="y", per="group", max_models=5).pick(rules="rmse<=2", best="mae")
