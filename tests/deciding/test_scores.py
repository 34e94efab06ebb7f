from functools import partial

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from scipy import stats
from sklearn import metrics

from mol_core import InputError, Objective
from mol_core.measures import cutoffs
from mol_core.measures.definitions import detections
from mol_core.measures.intervals import Cases, EventSums
from mol_core.measures.subjects import Subject
from mol_core.problem.links import LINKS
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle, raw_scores
from tests.simulations import clinic, groups, quick

OF_TWO_CLASSES = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "error_rate": metrics.zero_one_loss,
    "recall": fair.true_positive_rate,
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "false_alarm_rate": fair.false_positive_rate,
}


def indexed(choice, by=None):
    return choice.scores(by).set_index(["measure", "group"]).sort_index()


def agree(scores, frame, column):
    for name in frame.by_group:
        assert scores.value[name, "(all)"] == pytest.approx(frame.overall[name])
        for group, value in frame.by_group[name].items():
            assert scores.value[name, group] == pytest.approx(value)
        assert scores.value[f"{name}_gap", column] == pytest.approx(frame.difference()[name])
        if name != "bias":
            assert scores.value[f"{name}_ratio", column] == pytest.approx(frame.ratio()[name])


@pytest.mark.parametrize("cut", ["", "-at-0.3", "-at-0.2781"])
def test_groups_gaps_and_ratios_are_fairlearns(tested, cut):
    study, table, test = tested
    choice = study.choice(study.pick().id + cut)
    scores, truth = indexed(choice, "sex"), test.sick == "yes"
    flags, score = choice.pipeline.predict(test) == "yes", raw_scores(choice, test)[:, 1]
    of_test = partial(fair.MetricFrame, y_true=truth, sensitive_features=test.sex)
    agree(scores, of_test(metrics=OF_TWO_CLASSES, y_pred=flags), "sex")
    ranking = {"auc": metrics.roc_auc_score, "risk": metrics.log_loss}
    agree(scores, of_test(metrics=ranking, y_pred=score), "sex")
    pool = choice.pipeline.predict(table) == "yes"
    selected = {"selection_rate": fair.selection_rate}
    frame = fair.MetricFrame(
        metrics=selected, y_true=pool, y_pred=pool, sensitive_features=table.sex
    )
    agree(scores, frame, "sex")

    women = test.sex == "f"
    found, cases = (flags & truth & women).sum(), (truth & women).sum()
    wilson = stats.binomtest(found, cases).proportion_ci(method="wilson")
    assert list(scores.loc["recall", "f"]) == pytest.approx([found / cases, *wilson, cases, "yes"])
    assert scores.value["true_positives", "f"] == found
    assert scores.cases["precision", "f"] == (flags & women).sum()
    assert scores.cases["selection_rate", "(all)"] == len(table)


def test_intervals_are_about_those_of_fairlearns_bootstrap(tested):
    study, _, test = tested
    choice = study.pick()
    frame = fair.MetricFrame(
        metrics=lambda truth, flags: np.mean(truth == flags),
        y_true=test.sick,
        y_pred=choice.pipeline.predict(test),
        sensitive_features=test.site,
        n_boot=300,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    scores, ends = indexed(choice, "site"), ["low", "high"]
    # The bootstrap's own noise at 300 draws is about 0.004.
    south = [it["south"] for it in frame.by_group_ci]
    assert list(scores.loc[("accuracy", "south"), ends]) == pytest.approx(south, abs=0.012)
    gap, ratio = (scores.loc[f"accuracy_{it}", "site"] for it in ("gap", "ratio"))
    assert gap.high == pytest.approx(frame.difference_ci()[1], abs=0.012)
    assert ratio.low == pytest.approx(frame.ratio_ci()[0], abs=0.015)


def test_measures_of_a_number_are_fairlearns(amounts):
    study, _, test = amounts
    choice = study.pick()
    measures = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "bias": lambda truth, said: np.mean(said - truth),
    }
    said = choice.pipeline.predict(test)
    frame = fair.MetricFrame(
        metrics=measures, y_true=test.y, y_pred=said, sensitive_features=test.group
    )
    scores = indexed(choice, "group")
    agree(scores, frame, "group")
    errors = (said - test.y)[test.group == "g1"]
    student = stats.ttest_1samp(errors, 0).confidence_interval()
    assert list(scores.loc[("bias", "g1"), ["low", "high"]]) == pytest.approx(student, abs=1e-3)
    assert scores.high["rmse", "g1"] == pytest.approx(choice.high["g1"] ** 0.5)


def test_each_of_three_classes_can_be_sought():
    table, test = (groups(2, 200, 200, classes=3, draw=it).drop(columns="group") for it in (0, 1))
    study = quick(table, target="y", per_class=True, test=test, max_models=40)
    choice = study.pick(rules="recall>=0.6 of c1", best="balanced_accuracy", confidence=None)
    scores, said = indexed(choice), choice.pipeline.predict(test)
    recalls = [scores.value[f"recall of c{at}", "(all)"] for at in range(3)]
    assert recalls == pytest.approx(metrics.recall_score(test.y, said, average=None))
    assert recalls[1] >= 0.6 and choice.cutoff is None
    assert scores.value["c0 predicted as c2", "(all)"] == ((test.y == "c0") & (said == "c2")).sum()
    with pytest.raises(InputError, match="Say which class"):
        study.pick(rules="recall>=0.5")


def test_the_first_class_money_and_some_rows_are_those_of_the_export(tested):
    study, _, test = tested
    rules = ["precision>=0.5 of no where sex=f|m and site=north", "money(7,2)<=9000"]
    choice = study.pick(rules=rules, best="money(7,2)")
    said, ill = choice.pipeline.predict(test), test.sick == "yes"
    rows = test.sex.isin(["f", "m"]) & (test.site == "north") & (said == "no")
    cost = 1000 * np.mean(7 * (ill & (said == "no")) + 2 * (~ill & (said == "yes")))
    assert list(choice.rules.value) == pytest.approx([(~ill[rows]).mean(), cost])
    assert choice.rules.cases[0] == rows.sum()


@pytest.mark.parametrize("units", [300, 70])
def test_the_sums_at_all_cutoffs_are_those_of_each_cutoff_alone(units):
    rng = np.random.default_rng(units)
    raw, label = np.round(rng.normal(0, 3, (300, 1, 2)), 1), rng.integers(2, size=300)
    raw[:5, 0, 0] = LINKS["logit"].raw(np.array([0.25, 0.1, 0.07, 0.9, 0.5]))
    unit = np.arange(300) if units == 300 else rng.integers(units, size=300)
    subject = Subject(np.arange(300), label, Cases(rng.uniform(0.5, 2, 300), unit), None, 1)
    chance = LINKS["logit"].mean(raw)[:, 0, :, None]
    grid = np.array([cutoff.threshold for cutoff in cutoffs.CUTOFFS])
    flagged = np.where(grid == 0.5, chance > 0.5, chance >= grid - 1e-15)
    expected = EventSums.of(detections(subject, flagged.reshape(300, -1)), subject.cases)
    found = cutoffs.detection_sums(subject, cutoffs.binned(raw[:, 0]))
    np.testing.assert_allclose(found.totals, expected.totals, atol=1e-9)
    np.testing.assert_allclose(found.products, expected.products, atol=1e-8)


def test_the_teachers_chances_are_the_same_however_the_objectives_tilt_them():
    table, chances = clinic(200, 500).drop(columns=["site", "sex"]), []
    for first, second in [
        ({}, {"of_class": "yes"}),
        ({"of_class": "no"}, {"of_class": "yes"}),
        ({"class_costs": {"yes": 5}}, {"of_class": "no"}),
    ]:
        objectives = [Objective("a", "sick", **first), Objective("b", "sick", **second)]
        reader = evaluator_of(quick(table, objectives=objectives, max_models=8))
        chances.append(reader.pseudo.labels(1))
    np.testing.assert_allclose(chances[1:], [chances[0]] * 2, atol=1e-9)


def test_labels_sampled_by_class_are_weighted_back():
    table = clinic(6000, 6000).drop(columns="sex")
    share = (table.sick == "yes").mean()
    labeled = pd.concat([table[table.sick == "yes"][:150], table[table.sick == "no"][:900]])
    shares = {"yes": share, "no": 1 - share}
    study = quick(labeled, target="sick", per="site", class_shares=shares, max_models=8)
    choice = study.pick(rules="recall>=0.7")
    flags, scores = choice.pipeline.predict(table) == "yes", indexed(choice)
    for name, truth in [("selection_rate", flags), ("precision", table.sick[flags] == "yes")]:
        assert scores.low[name, "(all)"] < truth.mean() < scores.high[name, "(all)"]


def test_every_category_is_a_group_and_an_empty_cell_is_in_none():
    table = clinic(600, 600).drop(columns="sex")
    table["ward"] = pd.Series([f"w{at % 20}" for at in range(600)]).where(np.arange(600) > 9)
    study = quick(table, target="sick", per="site", ignore="ward", max_models=8)
    cases = indexed(study.pick(), "ward").cases["accuracy"].drop("(all)")
    assert cases.to_dict() == table.ward.fillna("(empty, left out)").value_counts().to_dict()
    assert len(record_of(study).data_hash) == 64


def test_the_hash_changes_with_one_cell_and_not_with_the_options():
    table = groups()
    changed = table.assign(x0=table.x0.where(table.index != 5, 0))
    hashes = [
        record_of(quick(it, target="y", per="group", max_models=most)).data_hash
        for it, most in [(table, 8), (table, 10), (changed, 8)]
    ]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_column_of_very_many_groups_can_select_rows_and_stops_no_card():
    table = groups(2, 100, 200).assign(shop=[f"s{at // 2}" for at in range(400)])
    halves = {"a": table.shop[:40].unique().tolist(), "b": table.shop[40:].unique().tolist()}
    objectives = [Objective(name, "y", rows={"shop": shops}) for name, shops in halves.items()]
    study = quick(table, objectives=objectives, max_models=8)
    with pytest.raises(InputError, match=r"over 60 groups.*select some with 'where"):
        study.pick(rules="mae<=50 by shop")
    choice = study.pick(rules="mae<=50 by shop where shop=s0|s1|s2", confidence=None)
    assert choice.rules.group[0] in ("s0", "s1", "s2") and bundle(choice)


def test_a_measure_is_undefined_where_the_objectives_leave_out_a_class_that_it_needs():
    table = groups(1, 300, 300, classes=3).drop(columns="group")
    objectives = [Objective(name, "y", of_class=name) for name in ("c0", "c1")]
    study = quick(table, objectives=objectives, max_models=8)
    scores = indexed(study.pick()).value[:, "(all)"]
    assert np.isfinite(scores[["recall of c0", "recall of c1", "selection_rate of c0"]]).all()
    assert scores[["accuracy", "precision of c0", "false_alarm_rate of c0"]].isna().all()
    with pytest.raises(InputError, match="an objective for each class"):
        study.pick(rules="precision>=0.1 of c0")


def test_groups_are_compared_within_each_target():
    table = groups(2, 80, 100).assign(w=lambda it: 10 * it.y)
    study = quick(table, target=["y", "w"], max_models=8)
    scores = indexed(study.pick(), "group").value
    for target in "yw":
        gap = abs(scores["mae", f"{target}/g0"] - scores["mae", f"{target}/g1"])
        assert scores["mae_gap", f"{target}/group"] == pytest.approx(gap)
