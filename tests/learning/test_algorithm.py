"""The algorithm against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from mol_core import Objective
from mol_core.study.study import record_of
from tests.choices import raw_scores
from tests.simulations import FEATURES, groups, quick, risks


@pytest.mark.parametrize(("model", "allowed"), [("smooth", 0.05), ("auto", 0.05), ("trees", 0.12)])
@pytest.mark.slow
def test_a_rich_class_approaches_the_density_weighted_mixture(model, allowed):
    rng, rows = np.random.default_rng(0), 6000
    truths = {"left": lambda x: 1 + 0.5 * x, "right": lambda x: -1 - 0.2 * x}
    densities = {"left": stats.norm(-0.8), "right": stats.norm(0.8)}
    parts = []
    for name, truth in truths.items():
        x = densities[name].rvs(rows, random_state=rng)
        y = np.where(np.arange(rows) < 100, truth(x) + rng.normal(0, 0.1, rows), np.nan)
        parts.append(pd.DataFrame({"x": x, "y": y, "side": name}))
    study = quick(pd.concat(parts), target="y", per="side", model=model, max_models=8)
    weights, grid = {"left": 0.7, "right": 0.3}, np.linspace(-1.8, 1.8, 200)
    pulls = {name: weight * densities[name].pdf(grid) for name, weight in weights.items()}
    ideal = sum(pulls[name] * truths[name](grid) for name in pulls) / sum(pulls.values())
    learned = study.pick(weights, scale="raw", exact=True).pipeline.predict(
        pd.DataFrame({"x": grid})
    )
    assert np.sqrt(np.mean((learned - ideal) ** 2)) < allowed


def test_the_penalty_does_not_bias_a_large_pool():
    table = groups(rows=8000, labels=200)
    study = quick(table, target="y", per="group", max_models=8)
    pool = record_of(study).pool()
    merged = pool.label_mass.sum(axis=2)[:, 0] / pool.mass.sum(axis=1)
    plain = LinearRegression().fit(table[FEATURES], merged).predict(table[FEATURES])
    learned = study.pick(scale="raw", exact=True).pipeline.predict(table)
    assert np.abs(learned - plain).max() < 0.02 * plain.std()


@pytest.mark.parametrize("classes", [0, 2])
def test_raising_a_weight_never_worsens_its_risk(classes):
    study = quick(groups(3, classes=classes), target="y", per="group", max_models=40)
    for rule, exact in [("sum", False), ("max", False), ("sum", True), ("max", True)]:
        path = [
            study.pick({"g0": weight, "g1": 1, "g2": 2}, scalarizer=rule, exact=exact).estimated[
                "g0"
            ]
            for weight in np.geomspace(0.2, 10, 7)
        ]
        assert (np.diff(path) <= 1e-8).all()
        assert path[-1] < path[0]


RICH = {"model": "trees", "teacher": "auto", "max_models": 20}


def curved(**keywords):
    table = groups(rows=200, labels=60, **keywords)
    return table.assign(y=table["y"] + 2 * np.sin(2 * table["x0"]))


def test_multiplying_the_target_picks_the_same_trade_off():
    table = curved()
    small, large = (
        quick(table.assign(y=table["y"] * unit), target="y", per="group", **RICH).pick(
            {"g0": 2, "g1": 1}
        )
        for unit in (1, 1000)
    )
    assert large.weights.to_numpy() == pytest.approx(small.weights, rel=1e-4)
    assert large.pipeline.predict(table) / 1000 == pytest.approx(
        small.pipeline.predict(table), abs=1e-3
    )


def test_reordering_the_objectives_picks_the_same_trade_off():
    table, weights = curved(count=3), {"g0": 2, "g1": 1, "g2": 4}
    objectives = [Objective(name, "y", rows={"group": name}) for name in weights]
    first, second = (
        quick(table, objectives=order, test=curved(count=3, draw=1), **RICH).pick(weights)
        for order in (objectives, objectives[::-1])
    )
    assert second.estimated[list(weights)].to_numpy() == pytest.approx(first.estimated, rel=1e-6)


def test_the_result_does_not_depend_on_the_jobs():
    table = groups(rows=2100, labels=30, classes=2)
    fronts = [quick(table, target="y", per="group", jobs=jobs, **RICH).front for jobs in (1, 3)]
    pd.testing.assert_frame_equal(*fronts, check_exact=True)


def test_pseudo_labels_beat_supervised_training_where_the_teacher_is_right():
    ratios = []
    for seed in range(3):
        table, fresh = (groups(labels=n, rows=800, seed=seed, draw=n) for n in (15, 800))
        losses = []
        for method in ("pseudo-label", "supervised"):
            study = quick(
                table,
                target="y",
                per="group",
                model="polynomial",
                degree=3,
                method=method,
                max_models=8,
            )
            losses.append(
                ((study.pick(scale="raw").pipeline.predict(fresh) - fresh["y"]) ** 2).mean()
            )
        ratios.append(losses[0] / losses[1])
    assert np.mean(ratios) < 0.9


def test_a_row_weight_of_two_is_a_repeated_row():
    table = groups(labels=120).assign(count=lambda t: 1.0 + (t["x0"] > 0))
    objectives = [Objective(g, "y", rows={"group": g}, row_weights="count") for g in ("g0", "g1")]
    study = quick(table, objectives=objectives, method="supervised", max_models=8)
    choice, repeated = study.pick(), table.loc[table.index.repeat(table["count"].astype(int))]
    losses = (
        ((choice.pipeline.predict(repeated) - repeated["y"]) ** 2).groupby(repeated["group"]).mean()
    )
    penalty = choice.estimated - losses
    assert penalty["g0"] == pytest.approx(penalty["g1"], abs=1e-6)
    assert 0 < penalty["g0"] < 0.1 * losses.min()


def test_class_costs_move_the_odds_by_their_ratio():
    table = groups(1, labels=1500, rows=1500, classes=2).drop(columns="group")
    objectives = [Objective("plain", "y"), Objective("costly", "y", class_costs={"c1": 5})]
    study = quick(table, objectives=objectives, min_weight=1e-4, max_models=8)
    plain, costly = (study.pick({name: 1}) for name in study.names)
    shift = np.diff(np.log(raw_scores(costly, table)) - np.log(raw_scores(plain, table)))
    assert shift.mean() == pytest.approx(np.log(5), abs=0.05)
    chances = [each.pipeline.predict_proba(table) for each in (plain, costly)]
    assert chances[0] == pytest.approx(chances[1], abs=0.02)


def test_class_shares_undo_sampling_by_class():
    rng = np.random.default_rng(0)
    sick = rng.random(6000) < 0.05
    table = pd.DataFrame({"x": rng.normal(1.5 * sick), "y": np.where(sick, "sick", "well")})
    table["y"] = table["y"].where(table.groupby("y").cumcount() < 200)
    flagged = [
        quick(table, target="y", per_class=True, class_shares=shares, max_models=8)
        .at_cutoff(0.5)
        .pipeline.predict_proba(table)[:, 0]
        .mean()
        for shares in ({"sick": 0.5}, {"sick": 0.05}, None)
    ]
    assert flagged[0] > 0.2
    assert flagged[1:] == pytest.approx([0.05, 0.05], abs=0.012)


def test_unlabeled_rows_may_come_in_a_second_table():
    table = groups()
    labeled, unlabeled = table.dropna(), table[table["y"].isna()].drop(columns="y")
    joined = quick(pd.concat([labeled, unlabeled]), target="y", per="group", max_models=8)
    apart = quick(labeled, unlabeled=unlabeled, target="y", per="group", max_models=8)
    assert risks(apart) == pytest.approx(risks(joined))
    assert apart.teachers["pool"].tolist() == [120, 120]
