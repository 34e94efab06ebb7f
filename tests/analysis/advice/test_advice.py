from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from benchmarks.advice import CASES, judged
from mol_core import learn
from mol_core.analysis.advice import refits
from mol_core.analysis.advice.advice import WEIGHTED, advise
from mol_core.analysis.advice.refits import TODAY, Change, Variant, refit
from mol_core.analysis.advice.remedies import Remedy, verdict
from mol_core.analysis.advice.subsample import Subsampler
from mol_core.cli import main
from mol_core.demos.experiments.world import PER_GROUP, waves
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.study.study import record_of

QUICK = {"model": "linear", "teacher": "linear", "max_models": 10, "progress": False}


@pytest.fixture
def two_rounds(monkeypatch):
    monkeypatch.setattr(refits, "ROUNDS", ((np.inf, 2),))


@pytest.mark.parametrize("name", [name for name in CASES if "log" not in name])
@pytest.mark.slow
def test_the_verdict_is_right_where_the_answer_is_known(name):
    case = CASES[name]
    assert judged(case, advise(record_of(case.study(seed=0))).verdict) == "right"


def test_refits_on_all_the_data_measure_what_the_study_measured():
    study = learn(waves().table(200, 300, 0), **PER_GROUP, **QUICK)
    found = refit(record_of(study), [], lambda *_: None)
    assert found.risks(TODAY) == pytest.approx(study.pick().measured.to_numpy(), rel=0.01)


def test_an_interval_is_no_narrower_than_a_paired_test():
    record = record_of(learn(waves().table(200, 0, 0), **PER_GROUP, **QUICK))
    fewer = Variant(labels=0.25)
    found = refit(record, [fewer], lambda *_: None)
    before, after = (
        pd.concat(pd.Series(r.losses[:, 0], r.at) for r in found.rounds[variant])
        .groupby(level=0)
        .mean()[record.held_out.weights[:, 0] > 0]
        for variant in (TODAY, fewer)
    )
    low, high = np.array(stats.ttest_rel(after, before).confidence_interval(0.9)) / before.mean()
    change = found.change({fewer: 1}, np.array([1.0, 0]))
    assert change.value == pytest.approx((low + high) / 2)
    assert 0.99 < (change.high - change.low) / (high - low) < 3


def test_thinning_spares_other_tasks_and_held_out_rows():
    problem = prepare(Recipe(waves().table(100, 100, 0), **PER_GROUP)).problem
    training, group = problem.rows.fold != 0, problem.table["group"]
    subsampler = Subsampler(problem, training, seed=0)
    half, quarter = (subsampler.fewer_labels(share, 1).labeled("y") for share in (0.5, 0.25))
    assert group[half & training].value_counts().to_dict() == {"A": 80, "B": 40}
    assert (half >= quarter).all() and (half == problem.labeled("y"))[~training].all()
    smaller = subsampler.smaller_pool(0.5)
    assert group[training & (smaller.rows.sample_weight > 0)].value_counts().tolist() == [90, 90]
    assert smaller.labeled("y").sum() == 200


def test_hidden_labels_that_were_sampled_by_class_keep_their_true_share():
    table = pd.DataFrame({"x": np.arange(200.0) ** 0.5, "y": ["no", "yes"] * 100})
    recipe = Recipe(table, target="y", per_class=True, class_shares={"yes": 0.1})
    problem, everyone = prepare(recipe).problem, np.ones(200, dtype=bool)
    thin = Subsampler(problem, everyone, seed=0).fewer_labels(0.5, None)
    mass = thin.rows.sample_weight * thin.balance(0, everyone)
    assert np.average(problem.labels["y"][:, 0], weights=mass) == pytest.approx(0.1)


def labels(*gain, names=()):
    return Remedy("labels", Change(*gain), names=names)


@pytest.mark.parametrize(
    ("remedies", "expected"),
    [
        ([labels(0.09, -0.1, 0.3), Remedy("pool", Change(0.03, 0.01, 0.05))], ("pool", (), True)),
        ([labels(0.09, -0.1, 0.3)], ("labels", (), False)),
        ([labels(0.004, 0.002, 0.006)], (None, (), True)),
        ([labels(0.004, -0.05, 0.06)], (None, (), False)),
        (
            [
                labels(0.1, 0.05, 0.2),
                labels(0, 0, 0, names=("a",)),
                labels(0.1, 0.05, 0.2, names=("b",)),
            ],
            ("labels", ("b",), True),
        ),
        (
            [
                labels(0.1, 0.05, 0.2),
                labels(0, 0, 0, names=("a",)),
                labels(0.1, -0.1, 0.3, names=("b",)),
            ],
            ("labels", (), True),
        ),
    ],
)
def test_a_verdict_claims_no_more_than_its_intervals(remedies, expected):
    assert astuple(verdict(remedies))[:3] == expected


def test_a_curve_that_is_a_hump_promises_nothing(monkeypatch, two_rounds):
    """Half the labels measure worse than all, but a quarter measures better."""
    rises = {0.25: -0.1, 0.5: 0.14, 1.0: 0.0}

    def change(_, mix, weights):
        value = sum(by * rises[variant.labels] for variant, by in mix.items())
        return Change(value, value - 0.001, value + 0.001)

    monkeypatch.setattr(refits.Refits, "change", change)
    record = record_of(learn(waves().table(30, 30, 0), **PER_GROUP, **QUICK))
    advice = advise(record)
    assert advice.remedies[0].outlook == "hardly helps"
    # The headline does not call that curve flat.
    assert not advice.verdict.firm and "14.0% higher than today" in advice.verdict.reason
    rises[0.25] = 0.4
    assert advise(record).remedies[0].outlook == "helps"


def three_classes():
    table = waves().table(40, 20, 0)
    return table.assign(y=pd.cut(table["y"], [-99, -1, 1, 99], labels=list("abc")).astype(object))


@pytest.mark.parametrize(
    ("table", "options", "note"),
    [
        (waves().table(4, 0, 0), {}, "Every row has a label"),
        (waves().table(30, 0, 0), {"method": "supervised"}, "ignores unlabeled rows"),
        (waves().table(30, 30, 0), {"model": Ridge(), "jobs": 1}, "stand in"),
        (waves().table(30, 30, 0), {"teacher": Ridge()}, "stand in"),
        (waves().table(30, 30, 0), {"test": waves().table(30, 0, 1)}, ""),
        (waves("log").table(30, 30, 0), {"per_class": True}, ""),
        (three_classes(), {}, ""),
        (waves().table(30, 30, 0).eval("y = exp(y / 2)"), {"loss": "gamma"}, ""),
    ],
    ids=["tiny", "supervised", "own model", "own teacher", "test", "class", "three", "gamma"],
)
def test_every_kind_of_study_gets_advice(table, options, note, two_rounds):
    study = learn(table, **PER_GROUP, **QUICK | options)
    advice = advise(record_of(study))
    assert np.isfinite(advice.curves.select_dtypes("float")).all(axis=None)
    assert tuple(advice.curves["objective"].unique()) == (WEIGHTED, *study.names)
    assert ("pool" in set(advice.curves["varied"])) == ("method" not in options)
    assert note in " ".join(advice.notes) if note else advice.notes == ()


def test_the_command_prints_the_verdict_and_the_curves(tmp_path, capsys, two_rounds):
    table = waves(bend=4).table(100, 50, 0).replace({"group": {"A": "=1+1"}})
    learn(table, **PER_GROUP, **QUICK).save(tmp_path / "study")
    assert main(["advise", str(tmp_path / "study")]) == 0
    printed = capsys.readouterr().out
    assert "try a richer kind of model" in printed.splitlines()[0].lower()
    assert "--model auto --teacher auto" in printed and "Twice the labels for '=1+1'" in printed
    assert main(["advise", str(tmp_path / "missing")]) == 2
