"""In time, rules and intervals are about the next period."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mol_core import InputError, Study
from mol_core.deciding.learn_then_test import PERIODS_SHARE
from mol_core.measures.intervals import Cases, EventSums
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle, paperwork
from tests.simulations import quick

SIDES = {"target": "y", "per_side": True, "time": "t", "ignore": "t"}


def months(seed, spread=1.0, count=11, rows=150):
    """Each month has a level of its own, which nothing foretells."""
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, count * rows))
    y = 20 + 2 * x + noise + np.repeat(rng.normal(0, spread, count), rows)
    table = pd.DataFrame({"t": np.arange(len(x)), "x": x, "y": y})
    return table[:-rows], table[-rows:]


def test_the_interval_is_students_for_one_more_period():
    past = months(0, spread=3)[0]
    study = quick(past, **SIDES)
    choice, record = study.pick(), record_of(study)
    raw = evaluator_of(study).held_out.raw([record.models.index[choice.id]])[:, 0, 0]
    rows = record.held_out.rows
    bias = (raw - past["y"][rows]).groupby(record.problem.rows.fold[rows]).mean()
    reach = stats.t.ppf(0.975, 4) * bias.std(ddof=1) * np.sqrt(1 + 1 / 5)
    own = study.choice(choice.id, rules="bias<=99").rules.iloc[0]
    assert (own["low"], own["high"]) == pytest.approx(
        (bias.mean() - reach, bias.mean() + reach), abs=0.1
    )


@pytest.mark.parametrize(
    ("spread", "labels", "share"), [(0, 100, 1), (0.5, 100, 1), (0.5, 12, 0.02)]
)
def test_a_bound_on_a_share_holds_in_the_next_period_nine_times_in_ten(spread, labels, share):
    rng, draws = np.random.default_rng(0), 2000
    chance = stats.norm.cdf(1.3 + rng.normal(0, spread, (6, draws)))
    hits = 1.0 * (rng.random((5 * labels, draws)) < np.repeat(chance[:5], labels, axis=0))
    rows, one = np.arange(len(hits)), np.ones((len(hits), 1))
    by_row, by_period = (
        EventSums.of([hits, one], Cases(one[:, 0], unit)).ratio(*np.eye(2), binomial=1)
        for unit in (rows, rows // labels)
    )
    low = by_row.ahead(by_period, share).exact_share(1 - 0.1 * PERIODS_SHARE).low
    size = round(labels / share)
    assert np.mean(rng.binomial(size, chance[5]) / size >= low) >= 0.9
    assert np.median(low) > 0.55


@pytest.mark.slow
def test_a_vouched_level_holds_next_month_and_is_nearly_always_offered():
    held, inside = [], []
    for past, later in map(months, range(30)):
        study = quick(past, **SIDES)
        choice = study.pick(rules="coverage>=0.9", best="excess")
        held.append(np.mean(choice.pipeline.predict(later) >= later["y"]) >= 0.9)
        error = (middle := study.pick()).pipeline.predict(later) - later["y"]
        inside.append(middle.low.iloc[0] <= error.clip(0).mean() <= middle.high.iloc[0])
    assert np.mean(held) >= 0.85 and np.mean(inside) >= 0.85


@pytest.mark.parametrize(("rule", "way"), [("coverage>=0.95", 1), ("coverage<=0.05", -1)])
def test_beyond_the_last_level_the_model_is_shifted_and_ships_so(rule, way, tmp_path):
    past, later = months(1, spread=0)
    past = past.assign(y=past["y"] + way * 6 * (past["t"] // 150 == 8))
    quick(past, **SIDES).save(tmp_path / "s")
    study = Study.load(tmp_path / "s")
    choice = study.pick(rules=rule, best="mae")
    assert choice.id not in set(study.front["model"]) and len(study.front) < 140
    choice.export(tmp_path / "m.joblib")
    choice.export(tmp_path / "m.onnx")
    last = study.pick({"too low": 50 + 49 * way, "too high": 50 - 49 * way})
    shift = joblib.load(tmp_path / "m.joblib").predict(later) - last.pipeline.predict(later)
    assert np.ptp(shift) < 1e-6 and way * shift[0] > 1
    grown = choice.measured - last.measured
    assert grown["too high"] - grown["too low"] == pytest.approx(shift[0])
    text = paperwork(bundle(choice))
    assert f"shifted by {shift[0]:+.4g}" in text and "over the next period" in text
    assert "--exact" not in text


def test_a_group_of_one_period_says_nothing_of_the_next():
    past = months(0)[0].assign(shop=lambda rows: np.where(rows["t"] >= 1400, "new", "old"))
    with pytest.raises(InputError, match="next period"):
        quick(past, **SIDES).pick(rules="mae<=50 by shop")


def test_the_card_says_how_often_two_levels_cross():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    table = pd.DataFrame({"x": x, "y": x + np.exp(x) * rng.normal(size=1500)})
    study = quick(table[:1000], test=table[1000:], target="y", per_side=True, teacher="auto")
    lower, higher = (study.pick({"too low": at, "too high": 100 - at}) for at in (75, 80))
    crossed = np.mean(higher.pipeline.predict(table[1000:]) < lower.pipeline.predict(table[1000:]))
    assert crossed > 0.01 and f"on {crossed:.1%} of the measured rows" in paperwork(bundle(higher))
