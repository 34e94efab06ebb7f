"""A check holds only on evidence, and fails only on harm. Most tables here are simulated."""

import os
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mol_core import Objective, Study
from mol_core.cli import main
from mol_core.deciding.checking.check import Check
from mol_core.deciding.checking.promises import Risk
from mol_core.deciding.checking.states import risk_states
from mol_core.measures.intervals import Moments
from mol_core.study.choice import Use
from tests.simulations import clinic, groups, quick, reviews

HOLDS, FAILS, UNJUDGED = "holds", "fails", "cannot be judged"
DATA = Path(__file__).parents[4] / "shared/data"


def verdict(choice, table):
    found = choice.check(table)
    assert found["holds"].all() == (found["verdict"][0] == HOLDS)
    return found["verdict"][0]


def drifted(choice, table):
    return list(choice.check(table).query("state == 'drifted'")["group"])


def few(table, count, target="y"):
    kept = np.random.default_rng(0).permutation(len(table)) < count
    return table.assign(**{target: table[target].where(kept)})


def parts(rows, draw=0):
    """`twin` goes with `size`. `idle` tells nothing, and `shop` has 200 categories that do."""
    rng, effects = np.random.default_rng(draw), np.random.default_rng(9).normal(size=200)
    size, shop = rng.normal(10, 1, rows), rng.integers(200, size=rows)
    table = pd.DataFrame({"size": size, "twin": size + rng.normal(0, 0.3, rows)})
    table = table.assign(idle=rng.normal(size=rows), shop=[f"s{at}" for at in shop])
    y = 2 * size + effects[shop] + rng.normal(size=rows)
    return table.assign(site=rng.choice(["north", "south"], rows), y=y)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts") / "study"
    quick(parts(4000), target="y", per="site", max_models=4).save(folder)
    return folder


@pytest.fixture(scope="module")
def choice(folder):
    return Study.load(folder).pick()


NEW = parts(1000, 1)


@pytest.mark.parametrize("labels", [0, 1, 6, 10])
def test_a_few_labels_do_not_hide_drift(choice, labels):
    for change in ("size = size * 2.2", "size = size + 1", "size = 10.0"):
        assert verdict(choice, few(NEW.eval(change), labels)) != HOLDS


@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
@pytest.mark.parametrize(
    ("file", "target", "per", "change"),
    [
        ("abalone.csv", "rings", "sex", lambda table: table.filter(like="weight") * 2.2),
        ("wine_quality.csv", "quality", "color", lambda table: table[["alcohol"]] + 2),
    ],
)
def test_nor_do_they_on_public_tables(file, target, per, change):
    table = pd.read_csv(DATA / file)
    new = table.sample(1000, random_state=0)
    choice = quick(table.drop(new.index), target=target, per=per, max_models=4).pick()
    assert verdict(choice, new) == verdict(choice, new.drop(columns=target)) == HOLDS
    for labels in (0, 1, 6, 10):
        assert verdict(choice, few(new.assign(**change(new)), labels, target)) != HOLDS


def test_drift_counts_by_what_it_does_to_the_predictions(choice):
    bare = NEW.drop(columns="y")
    idle = choice.check(bare.eval("idle = idle + 2")).query("measure == 'drift'").set_index("group")
    assert (idle["state"]["idle"], idle["verdict"]["idle"]) == ("drifted harmlessly", HOLDS)
    moved = bare.eval("size = size + 5")
    true = np.mean(choice.pipeline.predict(moved) - choice.pipeline.predict(bare))
    found = choice.check(moved).query("group == 'size'")["value"].item()
    assert found == pytest.approx(true / np.sqrt(choice.measured.min()), rel=0.1)


def test_replaced_categories_drift_however_many_they_are(choice):
    table = NEW.drop(columns="y").assign(shop=NEW["shop"] + "x")
    assert drifted(choice, table) == ["shop"] and verdict(choice, table) == FAILS


def test_a_column_that_was_joined_to_the_wrong_rows_drifts(choice):
    table = NEW.drop(columns="y").assign(size=NEW["size"].to_numpy()[::-1])
    assert "size" in drifted(choice, table) and verdict(choice, table) == UNJUDGED


def test_other_cases_of_the_known_kind_wait_for_labels_which_clear_them(choice):
    large = parts(3000, 2).query("size > 10")
    assert [verdict(choice, few(large, count)) for count in (0, 5000)] == [UNJUDGED, HOLDS]


def test_labels_that_miss_the_rows_that_drifted_do_not_clear_them(choice):
    broken = NEW.index < 15
    table = NEW.assign(size=NEW["size"].mask(broken, -999), y=NEW["y"].mask(broken))
    assert verdict(choice, table) == UNJUDGED


def test_too_few_rows_and_rows_in_no_group_cannot_be_judged(choice):
    respelled = NEW.assign(site=NEW["site"].mask(NEW.index < 686, NEW["site"] + "ern"))
    for table in (
        NEW[:3].drop(columns="y"),
        NEW.iloc[[0] * 99].drop(columns="y"),
        respelled,
        respelled.drop(columns="y"),
    ):
        assert verdict(choice, table) == UNJUDGED
    assert verdict(choice, NEW.query("site == 'north'")) == HOLDS


def test_rows_that_the_objectives_leave_out_on_purpose_do_not_count():
    both = [Objective(name, "y", rows={"group": name}) for name in ("g0", "g1")]
    choice = quick(groups(3, 200, 200), objectives=both, max_models=4).pick()
    assert verdict(choice, groups(3, 200, 200, draw=1)) == HOLDS


def test_the_interval_that_is_shown_decides_a_rule():
    study = quick(groups(2, 300, 300), target="y", per_side=True, max_models=12)
    rules = [f"coverage>=0.8 {rows}" for rows in ("", "by group")]
    choice, table = study.pick(rules=rules), groups(2, 41, 41, draw=1)
    predicted = choice.pipeline.predict(table)
    for covered, state in ((58, "broken"), (63, "may not hold"), (68, "not settled"), (80, HOLDS)):
        short = np.random.default_rng(0).permutation(82) >= covered
        line = choice.check(table.assign(y=predicted + np.where(short, 0.1, -0.1)))
        line = line.query("measure == 'coverage>=0.8'").iloc[0]
        assert line["state"] == state and (line["high"] < 0.8) == (state == "broken")
        assert (line["verdict"] == HOLDS) == (covered / 82 >= 0.8)


@pytest.fixture(scope="module")
def screened():
    options = {"per": "site", "per_class": True, "ignore": "sex", "max_models": 20}
    return quick(clinic(1500, 1500), target="sick", **options)


def test_a_rule_that_nothing_shows_to_hold_cannot_be_judged(screened):
    table = clinic(900, 900, 1)
    never = screened.choice(screened.at_cutoff(0.9).id, rules="recall>=0.9")
    assert verdict(never, table.drop(columns="sick")) == UNJUDGED
    choice = screened.pick(rules="recall>=0.7 by sex")
    assert verdict(choice, table) == verdict(choice, table.drop(columns="sick")) == HOLDS
    for rows in (
        table.drop(columns="sex"),
        table.assign(sex=table["sex"].where(table.index < 300)),
    ):
        assert verdict(choice, rows) == UNJUDGED


def test_labels_drawn_by_class_are_weighted_to_the_table(screened):
    choice, table = screened.pick(rules="precision>=0.7"), clinic(6000, 6000, 1)
    drawn = np.random.default_rng(0).random(6000) < np.where(table["sick"] == "yes", 0.05, 0.5)
    flagged = choice.pipeline.predict(table) == "yes"
    true, plain = ((table["sick"][flagged & own] == "yes").mean() for own in (True, drawn))
    found = choice.check(table.assign(sick=table["sick"].where(drawn)))
    line = found[found["measure"].str.contains(">=")].iloc[0]
    assert plain < 0.4 and line["low"] < true < line["high"] and line["verdict"] != FAILS


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("sick", ["yes", "no"])
def test_labels_of_one_class_neither_pass_nor_fail(screened, sick, count):
    choice, table = screened.pick(rules="precision>=0.7"), clinic(3000, 3000, 1)
    kept = table.query("sick == @sick")["sick"][:count]
    assert verdict(choice, table.assign(sick=kept)) == UNJUDGED


def test_nor_do_labels_of_only_the_rows_that_the_model_flagged(screened):
    choice, table = screened.pick(rules="recall>=0.7"), clinic(3000, 3000, 1)
    flagged = choice.pipeline.predict(table) == "yes"
    for kept in (flagged, ~flagged, ~flagged & (table["sick"] == "yes")):
        assert verdict(choice, table.assign(sick=table["sick"].where(kept))) == UNJUDGED


def test_labels_of_one_group_speak_for_that_group_alone(choice):
    north = NEW["y"].where(NEW["site"] == "north")
    assert verdict(choice, NEW.assign(y=north)) == UNJUDGED
    assert verdict(choice, NEW.assign(y=north + 3)) == FAILS


def test_labels_mostly_of_one_group_are_weighted_to_the_table(choice):
    table = parts(4000, 3).eval("y = y + 2 * (site == 'north')")
    drawn = (table["site"] == "north") | (table.index < 400)
    found = choice.check(table.assign(y=table["y"].where(drawn))).query("measure == 'bias'")
    true = np.mean(choice.pipeline.predict(table) - table["y"])
    assert found["value"].item() == pytest.approx(true, abs=0.1)


def test_a_target_with_no_labels_leaves_the_other_to_be_judged():
    def table(draw):
        return groups(1, 600, 600, draw=draw).drop(columns="group").eval("z = y + x0")

    choice = quick(table(0), target=["y", "z"], max_models=4).pick()
    new = few(table(1).drop(columns="y"), 300, "z")
    assert [verdict(choice, rows) for rows in (new, new.eval("z = z + 3"))] == [HOLDS, FAILS]


def test_unlabeled_text_with_words_that_the_study_never_saw_holds():
    def table(labels, rows, draw):
        rare = np.random.default_rng(draw).integers(1500, size=(rows, 6))
        found = reviews(labels, rows, draw)[["text", "site", "mood"]]
        return found.assign(text=found["text"] + [" w" + " w".join(map(str, own)) for own in rare])

    options = {"target": "mood", "per": "site", "free_text": "text", "max_models": 3}
    choice = quick(table(300, 1000, 0), **options).pick()
    assert [verdict(choice, table(0, 600, draw)) for draw in (1, 2, 3)] == [HOLDS] * 3
    assert verdict(choice, table(0, 600, 1).assign(text="n/a yet")) == FAILS


def days(first, count, unrest=0.0):
    """Eight rows a day. Each 30 days have noise of their own size, by `unrest`."""
    day, rng = np.repeat(np.arange(first, first + count), 8), np.random.default_rng(first)
    date = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    warmth = 12 - 10 * np.cos(day / 58.1) + rng.normal(0, 2, len(day))
    noise = np.exp(unrest * np.array([0, 1, -1])[day // 30 % 3]) * rng.normal(size=len(day))
    table = pd.DataFrame({"date": date, "week": day // 7, "of_year": date.day_of_year})
    table = table.assign(warmth=warmth, shop=np.tile(["a", "b"], 4 * count))
    return table.assign(y=warmth + day / 50 + noise)


DAYS = {"target": "y", "per": "shop", "max_models": 3}


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("past", [120, 200, 300])
def test_an_ordinary_month_holds_and_one_in_fahrenheit_does_not(past, dated):
    known, month = days(0, past), days(past, 30).drop(columns="y")
    study = (
        quick(known, time="date", **DAYS) if dated else quick(known.drop(columns="date"), **DAYS)
    )
    assert verdict(study.pick(), month) == HOLDS
    assert verdict(study.pick(), month.eval("warmth = 1.8 * warmth + 32")) == FAILS
    assert not dated or verdict(study.pick(), month[:24]) == HOLDS


def test_a_period_as_bad_as_the_studys_own_does_not_fail():
    choice = quick(days(0, 300, 0.6), time="date", **DAYS).pick()
    month = days(300, 30, 0.6)
    risks = choice.check(month).query("measure == 'risk'")
    assert (risks["low"] > 1.2 * risks["promised"]).all() and verdict(choice, month) == HOLDS
    assert verdict(choice, month.eval("y = y + 8")) == FAILS


def test_no_loss_at_all_is_not_worse_than_a_risk_that_rests_on_few_rows():
    old, new = Moments(0.03, 0.08, 27.0, 9.0), Moments(0.0, 0.0, 27.0, 26.0)
    assert risk_states([(Risk(old), new)]) == ["not settled"]


def test_what_is_kept_of_the_study_does_not_grow_with_its_rows():
    def size(held):
        if is_dataclass(held):
            return sum(size(getattr(held, field.name)) for field in fields(held))
        held = list(held.values()) if isinstance(held, dict) else held
        assert not isinstance(held, pd.DataFrame | pd.Series)
        return sum(map(size, held)) if isinstance(held, list | tuple) else np.size(held)

    studies = (quick(groups(2, 200, rows), target="y", per="group") for rows in (2000, 4000))
    checks = [Use(study.pick()).check(groups(draw=1)) for study in studies]
    small, large = (size([check.profile, check.response, check.promises]) for check in checks)
    assert large < 1.05 * small


def test_the_exit_status_tells_verdicts_from_bad_input_and_crashes(folder, tmp_path, monkeypatch):
    command = ["check", str(folder), str(tmp_path / "new.csv")]
    for table, status in ((NEW, 0), (NEW.eval("y = y + 3"), 1), (NEW[:0], 2), (NEW[:5], 3)):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert main(command) == status
    monkeypatch.setattr(Check, "table", lambda self: 1 / 0)
    assert main(command) == 4


@pytest.mark.parametrize(("stream", "status"), [("stdout", 1), ("stderr", 4)])
def test_a_closed_pipe_does_not_pass_a_model(folder, tmp_path, stream, status):
    NEW.eval("y = y + 3").to_csv(tmp_path / "new.csv", index=False)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "mol_core.cli", "check", folder, tmp_path / "new.csv"]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: writer}
    assert subprocess.run(command, check=False, **streams).returncode == status
    os.close(writer)
