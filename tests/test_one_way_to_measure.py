"""Every surface gives the same number, over random studies, columns and policies."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from mol_core import Objective
from mol_core.measures.definitions import MEASURES, measures_for
from mol_core.measures.groups import EMPTY, MOST_GROUPS, OTHERS, needs_class
from mol_core.page.payload import About, payload_of
from mol_core.page.view import View
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle
from tests.simulations import quick

COLUMNS = ["site", "ward", "trade", "age", "visits", "day"]
ENDS = ["value", "low", "high"]
KINDS = {
    "two classes": {"target": "sick", "per": "site", "per_class": True},
    "patients": {"target": "sick", "per": "site", "keep_together": "patient"},
    "sampled by class": {"target": "sick", "per": "site", "class_shares": {"yes": 0.1}},
    "three classes": {"target": "grade", "per_class": True},
    "a number": {"target": "amount", "per": "site", "keep_together": "patient"},
    "in time": {"target": "amount", "per": "site", "time": "day"},
    "sides": {"target": "amount", "per_side": True},
    "weighted rows": {
        "objectives": [
            Objective(site, "amount", rows={"site": site}, row_weights="size")
            for site in ("north", "south")
        ]
    },
}


def simulated(seed, rows=900, labels=600):
    """`ward` has empty cells, `trade` has 20 values, and a patient's rows span all groups."""
    rng = np.random.default_rng(seed)
    patient = rng.integers(rows // 6, size=rows)
    x, site = rng.normal(size=rows), rng.choice(["north", "south"], rows)
    signal = np.where(site == "north", 2, 0.5) * x + 2 * rng.normal(size=rows)[patient]
    signal += 0.3 * rng.normal(size=rows)
    table = pd.DataFrame(
        {"x": x, "site": site, "patient": patient, "size": rng.uniform(1, 3, rows)}
    )
    table["ward"] = pd.Series(rng.choice(list("abc"), rows)).mask(rng.random(rows) < 0.1)
    table["trade"] = [f"t{at}" for at in rng.integers(20, size=rows)]
    table["age"] = pd.Series(rng.integers(18, 90, rows)).mask(rng.random(rows) < 0.05)
    table["visits"] = rng.integers(4, size=rows)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=rows), "D")
    targets = {"sick": np.where(signal > 0.5, "yes", "no"), "amount": signal}
    targets["grade"] = np.array(["low", "mid", "top"])[np.digitize(signal, [-1, 1])]
    return table.assign(**{k: pd.Series(v).where(table.index < labels) for k, v in targets.items()})


@cache
def learned(kind):
    options = KINDS[kind]
    table = simulated(list(KINDS).index(kind))
    unused = {"sick", "grade", "amount", "patient", "trade"} - {options.get("target", "amount")}
    return quick(table, ignore=sorted(unused), max_models=8, **options), table


def drawn(study, rng):
    """A model with a policy, a column, and a measure with its class."""
    problem, id = record_of(study).problem, rng.choice(study.front.model)
    if len(problem.classes) == 2:
        id += rng.choice(["", "-at-0.3", f"-at-{round(rng.uniform(0.2, 0.8), 4)}"])
    measures = [measure for measure in measures_for(problem, brief=True) if measure.key != "risk"]
    measure = measures[rng.integers(len(measures))]
    sought = rng.choice(problem.classes) if needs_class(problem, measure) else None
    return str(id), str(rng.choice(COLUMNS)), measure, sought


def same(found, expected):
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), 2e-6, 1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_every_surface_gives_the_same_number(kind, seed):
    study, table = learned(kind)
    id, by, measure, sought = drawn(study, np.random.default_rng([seed, list(KINDS).index(kind)]))
    key, of = measure.key, f" of {sought}" if sought else ""
    # They are measured and never searched, so their bounds do not matter.
    each = f"{key}{'>=' if measure.higher else '<='}0.5{of} by {by}"
    choice = study.choice(id, rules=[each, f"{key}_gap<=0.5{of} by {by}"], confidence=None)

    # A table's `measure` leaves the class that the study seeks to the column `class`.
    named = "" if sought == "yes" else of
    scores = choice.scores(by).set_index(["measure", "group"]).sort_index()
    groups = scores.loc[key + named].drop(["(all)", EMPTY], errors="ignore")
    assert set(groups["class"].dropna()) == {sought} - {None}
    gap, left_out = scores.loc[f"{key}_gap{named}", by], scores.cases.get((key + named, EMPTY), 0)
    badness = (-1 if measure.higher else 1) * groups.value
    worst = groups.loc[groups.index[badness.isna() | (badness == badness.max())]]
    counted = table[by] if measure.label_free else table[by].iloc[record_of(study).held_out.rows]
    assert left_out == counted.isna().sum()

    audit = study.audit(choice, by, of_class=sought).query("measure == @measure.label")
    audit = audit.rename(columns={"measured": "value"}).drop_duplicates(["statistic", "group"])
    values = audit.query("statistic == 'value'").set_index("group").sort_index()
    same(values[[*ENDS, "cases"]], groups[[*ENDS, "cases"]])
    same(audit.query("statistic == 'gap'")[ENDS].iloc[0], gap[ENDS])
    assert audit.query("statistic == 'left out'").rows.sum() == left_out

    rules = choice.rules
    same(rules.loc[0, ENDS], worst.loc[rules.group[0], ENDS])
    same(rules.loc[1, ENDS], gap[ENDS])
    assert list(rules.left_out) == [left_out] * 2

    view = View().but(model=[id], rule=list(rules.rule), confidence=["none"], show=["pair"])
    view = view.but(across=[f"{key}{of} by {by}"], up=[f"{key}_gap{of} by {by}"])
    front = payload_of(evaluator_of(study)).front(About(kind), view)
    row = front["ids"].index(id)
    for axes in (front["sheets"]["pair"], [rule["quantity"] for rule in front["rules"]]):
        shown = [[axis[end][row] for end in ("measured", "low", "high")] for axis in axes]
        same(shown, rules[ENDS].replace(np.inf, np.nan))
        assert all((f"{left_out} " in axis["leftOut"]) == bool(left_out) for axis in axes)

    promised = choice.check(table).query("measure == @key + @named").set_index("group")
    promised = promised.loc[promised.index.intersection(groups.index)]
    same(promised[["promised", "promised_low", "promised_high"]], groups.loc[promised.index, ENDS])
    assert set(promised.index) >= set(groups.dropna().index)

    files = bundle(choice)
    written = pd.read_csv(files.open("scores.csv"))
    written["group"] = written.group.str.removeprefix(f"{by}=").str.removeprefix("'")
    written = written.query("measure == @key + @named").drop_duplicates("group").set_index("group")
    same(written.loc[groups.index, ENDS], groups[ENDS])
    card = files.read("MODEL_CARD.md").decode()
    if measure.percent and pd.notna(gap.value):
        assert f"| {gap.value:.1%} | {gap.low:.1%} to {gap.high:.1%} |" in card
    assert (f"{left_out} " in card and "left out" in card) == bool(left_out)


@pytest.mark.parametrize("kind", KINDS)
def test_explore_and_compare_show_each_objective_as_scores_does(kind):
    study, rng = learned(kind)[0], np.random.default_rng(0)
    ids = [drawn(study, rng)[0] for _ in range(2)]
    compared = study.compare(dict(zip("ab", ids, strict=True))).query("model == 'b'")
    payload, view = payload_of(evaluator_of(study)), View().but(model=ids[1:])
    row = payload.arrays(view).ids.index(ids[1])
    scores = study.choice(ids[1]).scores("objective").query("group in @study.names")
    for key, own in compared.groupby("measure"):
        axes = payload.sheet(view, key)["sheet"]
        axes = [
            axis for axis in axes if len(own) > 1 or axis["unit"].startswith(MEASURES[key].unit)
        ]
        same([axis["measured"][row] for axis in axes], own.measured)
        listed = scores[scores.measure.str.split().str[0] == key][ENDS].to_numpy(float)
        for axis in axes if len(listed) else ():
            shown = np.array([axis[end][row] for end in ("measured", "low", "high")], float)
            assert np.isclose(listed, shown, rtol=2e-6, equal_nan=True).all(axis=1).any()


def test_an_objectives_rmse_has_one_interval_which_is_the_band():
    study = learned("a number")[0]
    choice = study.pick(rules="rmse<=99 where site=south")
    band = np.sqrt([choice.measured["south"], choice.low["south"], choice.high["south"]])
    audit = study.audit(choice, "site").query("measure == 'RMSE' and group == 'south'")
    same(audit[["measured", "low", "high"]].iloc[0], band)
    same(choice.rules.loc[0, ENDS], band)


def test_a_gap_allows_for_patients_in_several_groups_as_a_bootstrap_of_patients_does():
    table, test = simulated(0), simulated(1, 2400, 2400)
    columns = ["x", "site", "patient", "amount"]
    test = test.assign(patient=test.patient + 1000)[columns]
    study = quick(table[columns], target="amount", per="site", keep_together="patient", test=test)
    choice = study.pick()
    gap = choice.scores("site").set_index("measure").loc["bias_gap"]
    errors = test.assign(error=choice.pipeline.predict(test) - test.amount, count=1)
    sums = errors.pivot_table(["error", "count"], "patient", "site", "sum", fill_value=0)
    times = np.random.default_rng(0).multinomial(len(sums), [1 / len(sums)] * len(sums), 2000)
    biases = (times @ sums["error"].to_numpy()) / (times @ sums["count"].to_numpy())
    # Independent groups would give about twice this reach.
    assert gap.high - gap.value == pytest.approx(1.96 * np.diff(biases).std(), rel=0.15)


def test_numbers_and_dates_are_cut_into_quarters_of_all_rows_labeled_or_not():
    table = pd.DataFrame({"age": [*range(1, 81), np.nan], "site": np.resize(["a", "b"], 81)})
    table["day"] = pd.date_range("2024-01-01", periods=81)
    table["y"] = pd.Series(np.random.default_rng(0).normal(size=81)).where(table.index % 3 > 0)
    table["x"] = np.sin(table.index)
    choice = quick(table, target="y", per="site", max_models=4, time="none").pick()
    by_age, by_day = (choice.scores(by).query("measure == 'mae'") for by in ("age", "day"))
    assert list(by_age.group) == ["(all)", "1 to 20", "21 to 40", "41 to 60", "61 to 80", EMPTY]
    assert list(by_age.cases[1:-1]) == list(table.y.groupby(pd.qcut(table.age, 4)).count())
    assert by_day.group.iloc[1] == "2024-01-01 to 2024-01-21"


def test_categories_beyond_the_most_common_share_a_group():
    cities = [f"c{at:02}" for at in range(70) for _ in range(5 + (at >= 10))]
    table = simulated(0, len(cities), len(cities))[["x", "site", "amount"]].assign(city=cities)
    study = quick(table, target="amount", per="site", ignore="city", max_models=4)
    rows = study.audit("Balanced", "city").query("measure == 'MAE' and statistic == 'value'")
    assert list(rows.group) == [*(f"c{at}" for at in range(10, 10 + MOST_GROUPS)), OTHERS]
    assert rows.rows.iloc[-1] == 50
