import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from mol_core import InputError, Rule, Study
from mol_core.deciding.learn_then_test import LearnThenTest
from mol_core.deciding.rules import one_sided
from mol_core.measures.cutoffs import CUTOFFS
from mol_core.study.choice import to_bytes
from mol_core.study.study import evaluator_of
from tests.choices import raw_scores
from tests.simulations import clinic, groups, quick

RECALL = Rule("recall", at_least=0.85, by="site")
FOUR_FIFTHS = Rule("selection_rate_ratio", at_least=0.8, by="site")


def recalls(choice, rows):
    ill = rows[rows.sick == "yes"]
    found = pd.Series(choice.pipeline.predict(ill[["x", "z"]]) == "yes", ill.index)
    return found.groupby(ill.site).mean()


def refusal(study, **options):
    with pytest.raises(InputError) as error:
        study.pick(**options)
    return str(error.value)


def within_reach(text):
    return re.findall("'(.+?)'", re.search(r"Within reach: (.+?')\.", text)[1])


def test_as_measured_it_is_the_best_of_all_models_and_cutoffs(tested):
    study, _, test = tested
    ill, south, best = (test.sick == "yes").to_numpy(), (test.site == "south").to_numpy(), 0
    for model in study.front.model:
        flags = raw_scores(study.choice(model), test)[:, 1:] >= [
            cutoff.threshold for cutoff in CUTOFFS
        ]
        keeps = np.minimum(*(flags[ill & it].mean(axis=0) for it in (south, ~south))) >= 0.85
        best = max(best, (flags == ill[:, None]).mean(axis=0)[keeps].max())
    choice = study.pick(rules=[RECALL], best="accuracy", confidence=None)
    assert (choice.pipeline.predict(test) == test.sick).mean() == pytest.approx(best)
    assert list(choice.rules.state) == ["holds as measured"]


def test_confidence_buys_a_margin_and_the_export_needs_no_group(tested):
    study, _, test = tested
    choices = [study.pick(rules=RECALL, best="accuracy", confidence=it) for it in (None, 0.9, 0.99)]
    worst = [recalls(it, test).min() for it in choices]
    assert 0.85 <= worst[0] < worst[1] < worst[2]
    assert choices[1].rules.value[0] == pytest.approx(worst[1])
    assert study.pick(rules=str(RECALL), best="accuracy").id == choices[1].id

    states = [study.choice(it.id, rules=RECALL) for it in (*choices[:2], study.at_cutoff(0.8))]
    assert [it.rules.state[0] for it in states] == [
        "holds as measured",
        "holds with confidence",
        "broken",
    ]
    assert [len(it.warnings) for it in states] == [1, 0, 1]


def test_every_format_and_a_reload_keep_the_cutoff_of_any_model(tested, tmp_path):
    import onnxruntime

    study, _, test = tested
    choice = study.pick(rules=[RECALL, FOUR_FIFTHS], best="accuracy")
    assert choice.cutoff and not choice.id.startswith(study.presets["Pooled"])
    study.save(tmp_path / "s")
    again = Study.load(tmp_path / "s")
    assert again.pick(rules=[RECALL, FOUR_FIFTHS], best="accuracy").id == choice.id
    expected = choice.pipeline.predict(test)
    np.testing.assert_array_equal(again.choice(choice.id).pipeline.predict(test), expected)
    session = onnxruntime.InferenceSession(to_bytes(choice, "onnx"))
    said = session.run(None, {it.name: test[it.name].to_numpy() for it in session.get_inputs()})
    np.testing.assert_array_equal(said[0].ravel(), expected)


def test_weights_work_under_rules_and_a_slack_rule_changes_nothing(tested):
    study, _, test = tested
    for weights in ({"north/no": 5, "south/yes": 1}, None):
        assert study.pick(weights, rules="recall>=0.01").id == study.pick(weights).id
    loose, eager = (study.pick({"north/yes": it, "north/no": 1}, rules=RECALL) for it in (0.1, 30))
    assert (
        0.85 < recalls(loose, test).min() <= recalls(loose, test).north < recalls(eager, test).north
    )
    # Any model keeps this rule if it flags everyone, which must not look free.
    fair = study.pick(rules=FOUR_FIFTHS)
    assert (fair.pipeline.predict(test) == "yes").mean() < 0.7


def test_a_study_per_group_alone_takes_a_rule_on_recall():
    study = quick(clinic(500, 800).drop(columns="sex"), target="sick", per="site", max_models=20)
    choice = study.pick(rules=Rule("recall", at_least=0.9, by="site"), best="precision")
    assert choice.cutoff < 0.3 and recalls(choice, clinic(20_000, 20_000, 1)).min() > 0.88


def test_own_estimators_and_the_labels_alone_take_rules():
    table = clinic(300, 400).drop(columns="sex")
    for options in ({"model": LogisticRegression()}, {"method": "supervised"}):
        study = quick(table, target="sick", per="site", max_models=6, **options)
        choice = study.pick(rules=["recall>=0.8 by site", "selection_rate<=0.9"], best="accuracy")
        assert set(choice.rules.state) == {"holds with confidence"}
        assert choice.rules.value[1] == pytest.approx(
            (choice.pipeline.predict(table) == "yes").mean()
        )


def test_a_study_of_format_1_takes_rules():
    study = Study.load(Path(__file__).parents[1] / "study/format-1/study")
    risk = 2 * study.pick().high.max()
    assert study.pick(rules=Rule("risk", at_most=risk, by="objective")).id == study.pick().id


@pytest.mark.parametrize(
    "rules",
    [
        ["recall>=0.995 by site"],
        ["recall>=0.9 by site", "false_alarm_rate<=0.05"],
        ["auc>=0.99"],
        ["money(5,1)<=3"],
    ],
)
@pytest.mark.parametrize("confidence", [0.9, None])
def test_what_is_within_reach_works_as_typed_and_is_tight(tested, rules, confidence):
    study = tested[0]
    if confidence is None and rules == ["recall>=0.995 by site"]:
        rules = ["precision>=0.99", *rules]
    reach = within_reach(refusal(study, rules=rules, confidence=confidence))
    assert len(study.pick(rules=reach, confidence=confidence).rules) == len(rules)
    sign, bound = re.search(r"([<>])=([\d.]+)", reach[-1]).groups()
    tighter = float(bound) * 1.03 if sign == ">" else float(bound) * 0.9
    refusal(
        study,
        rules=[
            *reach[:-1],
            reach[-1].replace(bound, str(min(tighter, 1) if sign == ">" else tighter)),
        ],
        confidence=confidence,
    )


def test_a_refusal_names_the_group_to_label_and_that_many_settle_it():
    table = clinic(8000, 8000).drop(columns="sex")
    rule, south = Rule("recall", at_least=0.93, by="site"), table.site == "south"

    def learned(labels):
        known = table.sick.where(
            (~south & (table.index < 1000)) | (south & (south.cumsum() <= labels))
        )
        return quick(table.assign(sick=known), target="sick", per="site", max_models=8)

    text = refusal(learned(40), rules=rule)
    assert "confidence='none'" in text and "'north'" not in text
    more = int(re.search(r"About (\d+) more labels of 'south' would", text)[1])
    assert learned(40 + more).pick(rules=rule).rules.state[0] == "holds with confidence"


def test_a_group_without_cases_is_named_and_left_out_of_what_is_within_reach():
    table = clinic(400, 600)
    table.loc[592:, "sex"] = "unseen"
    study = quick(table, target="sick", per="site", ignore="sex", max_models=8)
    text = refusal(study, rules="recall>=0.7 by sex")
    assert "No labeled case measures recall in 'unseen'" in text
    assert within_reach(text) == ["recall>=0.7 of yes by sex where sex=f|m|x"]
    study.pick(rules=within_reach(text))


def test_each_end_at_which_a_gap_closes_is_vouched_for_on_its_own(tested):
    vouching = LearnThenTest(evaluator_of(tested[0]), one_sided("recall_gap<=0.1 by site"), 0.9)
    reading, everything = vouching.table(vouching.rules[0]), vouching.everything
    finds_most = reading.measured.value.min(axis=0) > 0.7
    assert vouching.kept[finds_most].any() and vouching.kept[~finds_most].any()

    # The teachers are wrong where most cases are found: every test there but the last fails.
    doubted = vouching.but(vouching.rules)
    passes, margins = doubted._tested
    high = doubted._branch(everything) == 1
    passes[0, high] = margins[0, high] == margins[0, high].min()
    assert not doubted.kept[high].any()
    np.testing.assert_array_equal(doubted.kept[~high], vouching.kept[~high])


def test_a_model_that_keeps_a_rule_by_flagging_everyone_says_so(tested):
    assert "little better than chance" in tested[0].pick(rules="selection_rate>=0.97").warnings[0]


def test_an_exact_solve_gains_within_the_rule(amounts):
    study = quick(amounts[1], target="y", per="group", test=amounts[2], max_models=12)
    errors = study.pick().measured ** 0.5
    rule = Rule("rmse", at_most=0.9 * errors["g0"], rows={"group": "g0"})
    for goal in ({"weights": {"g2": 1}}, {"best": "mae where group=g2"}):
        cached, exact = (study.pick(rules=rule, exact=it, **goal) for it in (False, True))
        assert exact.estimated["g2"] < cached.estimated["g2"]
        # A mean loss is skewed, and is tested at the end of its 95% interval.
        rows = amounts[2].query("group == 'g0'")
        squares = (exact.pipeline.predict(rows) - rows.y) ** 2
        reach = stats.t.ppf(0.975, len(rows) - 1) * stats.sem(squares, ddof=0) / squares.mean()
        assert exact.rules.value[0] < (squares.mean() * np.exp(reach)) ** 0.5 <= rule.at_most
        assert exact.rules.state[0] == "holds with confidence"
    free = study.pick(rules="rmse<=1000", exact=True, weights={"g0": 1, "g2": 3})
    assert free.id == study.pick(exact=True, weights={"g0": 1, "g2": 3}).id


def test_a_bias_is_bounded_on_both_sides_and_best_at_zero(amounts):
    study, _, test = amounts
    rule = Rule("bias", at_least=-0.2, at_most=0.2, rows={"group": "g0"})
    rows = test[test.group == "g0"]
    within, best = (
        study.pick({"g2": 1}, rules=rule),
        study.pick(best="bias where group=g0", confidence=None),
    )
    bias = [
        abs((it.pipeline.predict(rows) - rows.y).mean())
        for it in (within, best, study.pick({"g2": 1}))
    ]
    assert bias[1] <= bias[0] < 0.2 < bias[2] and len(within.rules) == 2


def test_a_rule_holds_for_each_of_several_targets():
    table = groups(1, 200, 300).drop(columns="group").assign(w=lambda it: it.y + it.x0)
    study = quick(table, target=["y", "w"], max_models=20)
    worst = study.pick(best="rmse", confidence=None)
    assert worst.measured.max() == pytest.approx(
        study.front.filter(like="measured").max(axis=1).min()
    )
    assert study.pick({"y": 1}, rules="rmse<=0.7 where objective=w").measured["w"] < 0.49


def test_a_limit_is_on_the_estimate_and_says_when_the_measurement_breaks_it(amounts):
    study = amounts[0]
    front = study.front
    row = front.loc[(front["measured.g0"] - front["estimated.g0"]).idxmax()]
    limits = {name: row[f"estimated.{name}"] for name in study.names}
    choice = study.pick(limits=limits)
    assert choice.id == row.model and f"{row['measured.g0']:.4g}, breaks it" in choice.warnings[0]
    assert study.pick(limits={"g0": 1e3}).warnings == ()
    assert study.pick(limits=limits, rules="mae<=100").id == choice.id


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"rules": "rmse<=1"}, "predicts classes, so it has no rmse"),
        ({"rules": "recall>=0.5 by Sex"}, "no column 'Sex'; use 'sex'"),
        ({"rules": "recall>=0.5 by sick"}, "is a target"),
        ({"rules": "recall>=0.5 where site=east"}, "use 'north', 'south'"),
        ({"rules": "recall>=0.5 of maybe"}, "not a class"),
        ({"rules": "accuracy>=0.5 of yes"}, "not about one class"),
        ({"rules": "recall_gap<=0.5 by site where site=north"}, "needs two groups"),
        ({"best": "recall_gap"}, "say which"),
        ({"best": "recall>=0.5"}, "drop its bound"),
        ({"best": "f1", "weights": {"north/no": 1}}, "takes the place of the weights"),
        ({"confidence": 90}, "above 0.5 and below 1"),
    ],
)
def test_a_decision_that_does_not_suit_the_study_says_why(tested, options, advice):
    assert advice in refusal(tested[0], **options)


@pytest.mark.slow
def test_rules_hold_on_fresh_rows_as_often_as_promised_and_measured_ones_do_not():
    fresh, held = clinic(60_000, 60_000, draw=999), {0.9: [], None: []}
    for draw in range(60):
        table = clinic(500, 1500, draw).drop(columns="sex")
        study = quick(table, target="sick", per="site", per_class=True, max_models=60)
        for confidence, results in held.items():
            options = {"best": "accuracy", "confidence": confidence}
            flags = study.pick(rules=FOUR_FIFTHS, **options).pipeline.predict(fresh) == "yes"
            rates = pd.Series(flags).groupby(fresh.site).mean()
            recall = recalls(study.pick(rules=RECALL, **options), fresh).min()
            results.append([recall >= 0.85, rates.min() >= 0.8 * rates.max()])
    # Two standard errors below 90% of 60 draws is 82%.
    assert np.mean(held[None], axis=0).max() < 0.82 <= np.mean(held[0.9], axis=0).min()
