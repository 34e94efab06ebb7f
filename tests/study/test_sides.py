"""Too high against too low, from the table to the exported model."""

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skops.io
from scipy import stats
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.metrics import mean_pinball_loss

from mol_core import InputError, Objective, Rule, Study, learn
from mol_core.analysis.advice.advice import advise
from mol_core.analysis.compare.comparison import Comparison
from mol_core.analysis.compare.contrasts import contrasts
from mol_core.cli import main
from mol_core.demos.simulated import bakery, bakery_quantile
from mol_core.measures.definitions import MEASURES
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle
from tests.simulations import quick

SIDES = {"target": "y", "per_side": True}


def at(level):
    return {"too low": level, "too high": 1 - level}


def rows(count=900, labels=400, seed=0, y=None):
    """The true quantile is 3a + (1 + b) z."""
    rng = np.random.default_rng(seed)
    a, b, z = rng.normal(size=count), rng.uniform(0, 2, count), rng.normal(size=count)
    truth = y(a, z, rng) if y else 3 * a + (1 + b) * z
    return pd.DataFrame({"a": a, "b": b, "y": np.where(np.arange(count) < labels, truth, np.nan)})


def fresh(y=None, count=10_000):
    return rows(count, count, 1, y)


def coverage(choice, table):
    return (choice.pipeline.predict(table) >= table["y"]).mean()


@pytest.fixture(scope="module")
def foretold():
    return learn(bakery(), target="loaves", per_side=True, ignore="date", progress=False)


@pytest.fixture(scope="module")
def baked():
    table = bakery()
    return learn(table, target="loaves", per_side=True, ignore="date", time="none", progress=False)


@pytest.fixture(scope="module")
def tested():
    table = fresh(count=2000).assign(site=lambda it: np.where(it.b > 1, "wide", "narrow"))
    train = rows().assign(site=lambda it: np.where(it.b > 1, "wide", "narrow"))
    return quick(train, **SIDES, test=table, ignore="site"), table


@pytest.mark.parametrize("level", [0.05, 0.5, 0.8, 0.95])
@pytest.mark.parametrize("study", ["baked", "foretold"])
def test_costs_give_the_true_conditional_quantile(study, level, request):
    baked, days = request.getfixturevalue(study), bakery(10_000, 10_000, seed=1)
    predicted, truth = baked.pick(at(level)).pipeline.predict(days), bakery_quantile(days, level)
    ours, best = (mean_pinball_loss(days["loaves"], it, alpha=level) for it in (predicted, truth))
    assert ours < 1.12 * best
    assert (predicted >= days["loaves"]).mean() == pytest.approx(level, abs=0.04)


def test_the_spread_follows_the_row(baked):
    days = bakery(5000, 5000, seed=1)
    low, high = (baked.pick(at(it)).pipeline.predict(days) for it in (0.1, 0.9))
    true = bakery_quantile(days, 0.9) - bakery_quantile(days, 0.1)
    assert np.corrcoef(high - low, true)[0, 1] > 0.85


def test_weights_are_costs_and_the_band_is_of_use(baked):
    choice = baked.pick({"too low": 4, "too high": 1})
    assert baked.names == ("too high", "too low")
    assert choice.weights.tolist() == pytest.approx([0.2, 0.8])
    assert ((choice.low < choice.estimated) & (choice.estimated < choice.high)).all()
    assert (choice.high < 3 * choice.low).all()
    assert baked.bound.proven
    assert baked.bound.epsilon <= 0.001
    assert "smoothed" in str(baked.bound)
    assert not baked.warnings


def test_a_side_that_no_row_missed_has_no_upper_end():
    table = fresh(count=300)
    front = quick(rows(), **SIDES, test=table.assign(y=3 * table["a"])).front
    none = front[front["measured.too low"] == 0]
    assert len(none)
    assert np.isinf(none["high.too low"]).all()


def test_measures_are_those_of_the_download(tested):
    study, table = tested
    choice = study.pick(at(0.8), rules=["money(4,1)<=1e9"])
    predicted = choice.pipeline.predict(table)
    error, scores = predicted - table["y"], choice.scores(by="site")
    value = scores.set_index(["measure", "group"])["value"]
    assert choice.measured.tolist() == pytest.approx(
        [error.clip(0).mean(), (-error).clip(0).mean()]
    )
    assert value["excess", "(all)"] == pytest.approx(choice.measured["too high"])
    assert value["shortfall", "wide"] == pytest.approx((-error).clip(0)[table.b > 1].mean())
    assert value["coverage", "narrow"] == pytest.approx((error >= 0)[table.b <= 1].mean())
    cost = 5 * mean_pinball_loss(table["y"], predicted, alpha=0.8)
    assert value["money(4,1)", "(all)"] == pytest.approx(1000 * cost)
    assert scores.query("measure == 'excess'")["high"].iloc[0] == choice.high["too high"]
    median = rows()["y"].quantile(0.5, interpolation="lower")
    constant = study.baselines.loc["constant", "measured.too high"]
    assert constant == pytest.approx((median - table["y"]).clip(0).mean())


def test_the_least_money_is_at_the_costs_quantile(tested):
    assert tested[0].pick(best="money(9,1)").weights["too low"] == pytest.approx(0.9, abs=0.011)


def test_a_service_level_in_each_group_with_the_least_waste_is_one_decision(tested):
    rule = Rule("coverage", at_least=0.9, by="site")
    choice, new = tested[0].pick(rules=[rule], best="excess"), fresh()
    assert choice.rules["state"].tolist() == ["holds with confidence"]
    assert 0.9 < min(coverage(choice, part) for _, part in new.groupby(new.b > 1)) < 0.94


def test_coverage_is_a_measure_of_any_number():
    table = rows().assign(group=lambda it: it.a > 0)
    study = quick(
        table, target="y", per="group", test=(new := fresh().assign(group=lambda it: it.a > 0))
    )
    choice = study.pick(rules=["coverage>=0.3"], best="money(1,1)")
    assert choice.rules["value"].item() == pytest.approx(coverage(choice, new))


def test_the_rival_is_quantile_regression_on_the_labels():
    train, new = rows(600, 600), fresh()
    study = quick(train, **SIDES, method="supervised")
    peer = QuantileRegressor(quantile=0.8, alpha=0).fit(train[["a", "b"]], train["y"])
    apart = study.pick(at(0.8)).pipeline.predict(new) - peer.predict(new[["a", "b"]])
    assert np.abs(apart).mean() < 0.15


def zeros(a, z, rng):
    return rng.poisson(np.exp(a - 1.5))


AWKWARD = {
    "zeros": (zeros, 0, np.inf),
    "skewed": (lambda a, z, _: np.exp(a + z), 0, np.inf),
    "capped": (lambda a, z, _: np.minimum(3 * a + z, 2), -np.inf, 2),
    "few values": (lambda a, z, _: np.clip(np.round(3 + a + 0.6 * z), 1, 5), 1, 5),
    "0 and 1": (lambda a, z, _: 1.0 * (a + z > 0), 0, 1),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_targets_stay_in_their_range_and_on_their_level(name):
    y, lowest, highest = AWKWARD[name]
    study, new = quick(rows(y=y), **SIDES, model="smooth", teacher="auto", max_models=25), fresh(y)
    for level in (0.1, 0.5, 0.9):
        predicted = study.pick(at(level), exact=True).pipeline.predict(new)
        assert lowest <= predicted.min() <= predicted.max() <= highest
        assert (predicted > new["y"]).mean() - 0.07 < level < (predicted >= new["y"]).mean() + 0.07
        constant = np.full(len(new), new["y"].quantile(level))
        ours, plain = (mean_pinball_loss(new["y"], it, alpha=level) for it in (predicted, constant))
        assert ours <= 1.005 * plain


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e9)])
def test_the_unit_of_the_target_changes_nothing(tested, factor, shift):
    table, new = rows(), tested[1]
    scaled = (it.assign(y=it["y"] * factor + shift) for it in (table, new))
    study = quick(next(scaled), **SIDES, test=next(scaled))
    choice, usual = study.pick(at(0.8)), tested[0].pick(at(0.8))
    assert (choice.measured / factor).tolist() == pytest.approx(usual.measured.tolist(), rel=5e-3)
    assert choice.scores()["value"].notna().all()
    assert study.bound.epsilon <= 0.001


def test_a_target_with_little_noise_is_learned_to_that_noise():
    def y(a, z, _):
        return 2 * a + 0.002 * z

    study, new = quick(rows(y=y), **SIDES, test=fresh(y, 1000)), stats.norm.pdf(0) * 0.002
    assert study.pick().measured.tolist() == pytest.approx([new, new], rel=0.2)


@pytest.mark.parametrize("model", ["linear", "polynomial", "smooth", "trees"])
def test_every_class_and_format_predicts_what_was_measured_after_a_reload(model, tmp_path):
    new = fresh(zeros, 500)
    quick(rows(y=zeros), **SIDES, model=model, test=new, max_models=12).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    choice = study.pick(at(0.637), exact=True)
    assert choice.weights["too low"] == pytest.approx(0.637)
    for suffix in ("joblib", "skops", "onnx"):
        choice.export(tmp_path / f"m.{suffix}")
    trusted = skops.io.get_untrusted_types(file=tmp_path / "m.skops")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for predicted in (
        joblib.load(tmp_path / "m.joblib").predict(new),
        skops.io.load(tmp_path / "m.skops", trusted=trusted).predict(new),
        session.run(None, {name: new[name].to_numpy() for name in "ab"})[0],
    ):
        assert predicted.min() == 0
        assert (predicted - new["y"]).clip(0).mean() == pytest.approx(choice.measured["too high"])


def test_each_group_gets_its_own_level():
    train, new = (
        it.assign(g=np.where(it.index % 2, "p", "q")) for it in (rows(1200, 800), fresh())
    )
    study = quick(train, **SIDES, per="g", use_group=True, max_models=60)
    weights = {"p/too high": 9, "p/too low": 1, "q/too high": 1, "q/too low": 9}
    assert study.names == tuple(weights)
    choice = study.pick(weights, exact=True)
    covered = [coverage(choice, part) for _, part in new.groupby("g")]
    assert covered == pytest.approx([0.1, 0.9], abs=0.04)
    assert "10% of `g = p`, 90% of `g = q`" in bundle(choice).read("MODEL_CARD.md").decode()


def test_row_weights_move_the_quantile():
    table = rows(1500, 1500).assign(w=lambda it: np.where(it.index % 2, 9.0, 1.0))
    table["y"] += 40 * (table["w"] > 1)
    sides = [Objective(it, "y", side=it, row_weights="w") for it in ("high", "low")]
    choice = quick(table, objectives=sides, max_models=12).pick(
        {"low": 0.3, "high": 0.7}, exact=True
    )
    covered = choice.pipeline.predict(table) >= table["y"]
    assert np.average(covered, weights=table["w"]) == pytest.approx(0.3, abs=0.05)


def test_a_side_can_be_traded_against_the_squared_error():
    objectives = [Objective("error", "y"), Objective("short", "y", side="low")]
    study, new = quick(rows(), objectives=objectives), fresh()
    assert coverage(study.pick({"error": 1}), new) == pytest.approx(0.5, abs=0.05)
    assert coverage(study.pick({"short": 1}), new) > 0.9


def with_text(table):
    return table.assign(b=np.where(table.b > 1, "a wild storm", "the calm sea"))


@pytest.mark.parametrize(
    ("change", "keywords"),
    [
        (lambda it: it.assign(day=it.index[::-1] % 400), {"time": "day"}),
        (lambda it: it.assign(hint=(3 * it.a).where(it.index % 3 > 0)), {"teacher_only": "hint"}),
        (
            lambda it: with_text(it).assign(b=lambda t: t.b + t.index.map(" {}".format)),
            {"free_text": "b"},
        ),
        (lambda it: it, {"teacher": Ridge()}),
    ],
    ids=["time", "teacher only", "free text", "own teacher"],
)
def test_the_level_holds_in_wide_and_narrow_rows_with_other_features(change, keywords):
    study = quick(change(rows(2000, 1400)), **SIDES, **keywords, max_models=12)
    choice, new = study.pick(at(0.9), exact=True), fresh(count=4000)
    covered = [coverage(choice, part) for _, part in change(new).groupby(new.b > 1)]
    assert covered == pytest.approx([0.9, 0.9], abs=0.05)


def test_check_tells_a_month_like_the_last_from_one_with_more_demand(baked):
    choice, days = baked.pick(at(0.9), rules=["coverage>=0.85"]), bakery(1000, 1000, seed=2)
    assert choice.check(days)["holds"].all()
    lines = choice.check(days.assign(loaves=days["loaves"] * 1.2))
    assert lines.query("holds == False")["state"].tolist() == ["worse", "broken"]


def test_the_card_compare_and_advice_know_sides(baked, tested):
    card = bundle(baked.pick(at(0.8))).read("MODEL_CARD.md").decode()
    for text in ("cover 80% of the rows", "never predicts below 0", "mean shortfall", "`coverage`"):
        assert text in card
    comparison = Comparison(evaluator_of(baked), [baked.pick(at(it)).id for it in (0.5, 0.8)])
    (found,) = contrasts(comparison, MEASURES["coverage"], 0)
    assert found.findings == ["same", "higher"]
    assert advise(record_of(tested[0])).verdict


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows().to_csv("t.csv", index=False)
    fit = ["fit", "t.csv", "--target", "y", "--per-side", "--out", "s"]
    assert main([*fit, "--model", "linear", "--teacher", "linear"]) == 0
    assert "smoothed loss" in str(Study.load("s").bound)
    assert "of the range" not in capsys.readouterr().err
    assert main(["export", "s", "--weights", "too low=4,too high=1", "--out", "m.joblib"]) == 0
    new = fresh()
    assert (joblib.load("m.joblib").predict(new) >= new["y"]).mean() == pytest.approx(0.8, abs=0.04)
    assert main([*fit, "--loss", "poisson"]) == 2
    assert "--per-side has a loss of its own" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"objectives": [Objective("p", "y", side="low")]}, "the other side"),
        ({"target": "y", "loss": "pinball"}, "per_side=True"),
        ({"target": "y", "loss": "quantile:0.9"}, "per_side=True"),
        (SIDES | {"per_class": True}, "keep one"),
        (SIDES | {"model": Ridge()}, "needs a built-in model"),
        (SIDES | {"target": "word"}, "'word'"),
        ({"objectives": [Objective(it, "y", side="low") for it in "pq"]}, "the other side"),
        (
            {"objectives": [Objective("p", "y", side="low"), Objective("q", "b", loss="gamma")]},
            "identity link",
        ),
    ],
)
def test_what_cannot_work_is_refused_with_the_way_out(keywords, cause):
    with pytest.raises(InputError, match=cause):
        quick(rows().assign(word=["u", "v", "w"] * 300), **keywords)


def test_a_side_is_high_or_low():
    with pytest.raises(InputError, match="'high' or 'low'"):
        Objective("p", "y", side="above")
