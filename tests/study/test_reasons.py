"""Each column's share of a row's score, in Python, on the command line and in a bundle."""

import io
import subprocess
import sys
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingRegressor

from mol_core import Choice, InputError, Study
from mol_core.cli import main
from mol_core.study.study import record_of
from tests.choices import bundle
from tests.simulations import BAD, GOOD, lending, loans, quick, reviews

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")
ROWS = loans(0, 40, draw=1)


@pytest.mark.parametrize("model", ["linear", "additive", "smooth", "trees"])
def test_a_rows_shares_sum_to_the_log_odds_that_the_export_gives(model):
    choice = lending("repaid", per_class=True, model=model).pick({"no": 4, "yes": 1})
    reasons = choice.reasons(rows := ROWS.set_axis(ROWS.index + 7))
    assert list(reasons) == [*ROWS.columns[:8], "(base)"] and reasons.index.equals(rows.index)
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(
        logit(choice.pipeline.predict_proba(rows)[:, 1])
    )
    pd.testing.assert_frame_equal(choice.reasons(rows.iloc[[5, 2]]), reasons.iloc[[5, 2]])


def test_the_score_is_that_of_the_class_sought_the_class_predicted_or_the_log():
    first = lending("repaid", per_class=True, positive="no").pick()
    assert first.reasons(ROWS).sum(axis=1).to_numpy() == pytest.approx(
        logit(first.pipeline.predict_proba(ROWS)[:, 0])
    )
    assert "the chance of no" in first.predict(ROWS, reasons=1)["reason.1"][0]
    counts = lending("visits", loss="poisson", model="additive").pick()
    assert np.exp(counts.reasons(ROWS).sum(axis=1).to_numpy()) == pytest.approx(
        counts.pipeline.predict(ROWS)
    )
    tiers = lending("tier", per_class=True, model="smooth").pick()
    named = np.searchsorted(tiers.pipeline.classes_, tiers.pipeline.predict(ROWS))
    scores = tiers.pipeline.decision_function(ROWS)[np.arange(len(ROWS)), named]
    assert tiers.reasons(ROWS).sum(axis=1).to_numpy() == pytest.approx(scores)


def shapley(predict, row, background):
    """By the definition, over every set of columns."""
    names, count = list(background), background.shape[1]
    sets = [own for size in range(count + 1) for own in combinations(names, size)]
    mixed = pd.concat([background.assign(**{name: row[name] for name in own}) for own in sets])
    worth = dict(
        zip(map(frozenset, sets), predict(mixed).reshape(len(sets), -1).mean(1), strict=True)
    )
    return [
        sum(
            (worth[own | {name}] - worth[own]) / count / comb(count - 1, len(own))
            for own in worth
            if name not in own
        )
        for name in names
    ]


@pytest.mark.parametrize(
    ("model", "slack"),
    [
        ("additive", 1e-9),
        ("polynomial", 1e-9),
        ("trees", 0.05),
        (HistGradientBoostingRegressor(max_iter=20), 0.05),
    ],
)
def test_shares_are_shapley_values(model, slack):
    keywords = {"ignore": ["owner", "debt", "branch"], "method": "supervised", "loss": "square"}
    keywords |= {"degree": 2} if model == "polynomial" else {}
    study = lending("limit", loans(900, 900), model=model, **keywords)
    reasons, predict = study.pick().reasons(ROWS[:3]), study.pick().pipeline.predict
    for at in range(3):
        expected = shapley(predict, ROWS.iloc[at], record_of(study).background)
        assert reasons.iloc[at, :-1].tolist() == pytest.approx(expected, abs=slack)


def test_the_command_names_the_largest_shares_with_the_users_values(tmp_path, capsys):
    (study := lending("repaid", per_class=True, model="additive")).save(tmp_path / "study")
    rows = ROWS.assign(income=ROWS["income"].mask(ROWS.index == 0))
    rows.to_csv(tmp_path / "new.csv", index=False)
    assert not main(["predict", str(tmp_path / "study"), str(tmp_path / "new.csv"), "--reasons=9"])
    written, shares = pd.read_csv(io.StringIO(capsys.readouterr().out)), study.pick().reasons(rows)
    assert (
        list(written)[-9:] == [f"reason.{n}" for n in range(1, 10)]
        and written["reason.9"].isna().all()
    )
    for at, row in shares.drop(columns="(base)").iterrows():
        name = row.abs().idxmax()
        cell = "empty" if pd.isna(rows[name][at]) else str(rows[name][at]).removesuffix(".0")
        way = "raises" if row[name] > 0 else "lowers"
        assert written["reason.1"][at] == f"{name} is {cell}, which {way} the chance of yes"
    assert written.iloc[0].astype(str).str.startswith("income is empty").any()
    with pytest.raises(InputError, match="give a count"):
        study.pick().predict(rows, reasons=-1)


@pytest.mark.parametrize("model", ["linear", "trees"])
def test_free_text_is_told_by_its_words(model):
    table = reviews(300, 600).drop(columns="stars")
    choice = quick(
        table, target="mood", per_class=True, positive="good", free_text="text", model=model
    ).pick()
    rows = table[:3].assign(text=["The soup was SUPERB, really", "a very dreadful film", None])
    whole, split = choice.reasons(rows), choice.reasons(rows, words=True)
    assert split.sum(axis=1).tolist() == pytest.approx(whole.sum(axis=1).tolist())
    words = split.filter(like="text: ")
    assert (words.iloc[0].idxmax(), words.iloc[1].idxmin()) == ("text: superb", "text: dreadful")
    assert words.sum(axis=1).tolist() == pytest.approx(whole["text"].tolist(), abs=1e-9)
    said = choice.predict(rows, reasons=1)["reason.1"]
    assert said[0].startswith("text has “superb”") and said[0].endswith("raises the chance of good")
    assert said[1].startswith("text has “dreadful”") and {"superb", "dreadful"} < {
        *f"{GOOD} {BAD}".split()
    }


def test_a_bundle_and_a_model_from_before_an_update_give_the_same_reasons(tmp_path):
    study = lending("repaid", per_class=True, model="trees")
    (choice := study.pick({"no": 3, "yes": 1})).export(tmp_path / "bundle.zip")
    new = loans(60, 60, 2).drop(columns=["limit", "visits", "tier"])
    study.update(new, progress=False).save(tmp_path / "newer")
    for kept in (
        Choice.load(tmp_path / "bundle.zip"),
        Study.load(tmp_path / "newer").choice(choice.id),
    ):
        pd.testing.assert_frame_equal(kept.reasons(ROWS), choice.reasons(ROWS))
        pd.testing.assert_frame_equal(kept.predict(ROWS), choice.predict(ROWS))


def points(card, column, cell, kind="points"):
    """As the bundle's details tell a person to read them."""
    lines = card[card["column"] == column].set_index("value")
    if pd.isna(cell) or isinstance(cell, str | bool):
        name = "(empty)" if pd.isna(cell) else str(cell)
        return lines[kind][name if name in lines.index else "(any other, or empty)"]
    lines = lines.drop(index="(empty)", errors="ignore")
    read = pd.to_datetime if isinstance(cell, pd.Timestamp) else pd.to_numeric
    beyond = (cell - read(lines.index)) / (pd.Timedelta(days=1) if read is pd.to_datetime else 1)
    if not (beyond >= 0).any():
        return lines[kind].iloc[0]
    at = np.flatnonzero(beyond >= 0)[-1]
    return lines[kind].iloc[at] + beyond[at] * lines[kind.replace("points", "per_unit")].iloc[at]


def card_of(choice):
    card = pd.read_csv(bundle(choice).open("scorecard.csv"), dtype={"value": str})
    return card, card[card["column"] == "(decision)"].set_index("value")


@pytest.mark.parametrize("model", ["linear", "additive"])
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_person_gets_the_models_answer_and_its_reasons_from_the_scorecard(model, positive):
    study = lending("repaid", per_class=True, model=model, positive=positive, decreasing="debt")
    choice = study.choice(study.pick({"no": 2, "yes": 1}).id + "-at-0.4")
    rows = ROWS.assign(age=ROWS["age"] * 3 - 80, grade=ROWS["grade"].replace("top", "new"))
    (card, decision), pipeline = card_of(choice), choice.pipeline
    found = pd.DataFrame(
        {
            name: [points(card, name, cell) for cell in rows[name].tolist()]
            for name in rows.columns[:8]
        }
    )
    found["(base)"] = card["points"][0]
    with pytest.warns(UserWarning, match="does not know"):
        assert found.to_numpy() == pytest.approx(choice.reasons(rows).to_numpy(), abs=1e-4)
    named = found.sum(axis=1) >= decision["points"][f"{positive} from"]
    assert named.tolist() == (pipeline.predict(rows) == positive).tolist() and 0 < named.mean() < 1


def test_a_scorecard_has_the_trade_off_among_three_classes():
    choice = lending("tier", per_class=True, model="additive").pick(
        {"accept": 1, "deny": 1, "refer": 3}
    )
    (card, decision), totals = card_of(choice), {}
    for name in choice.pipeline.classes_:
        kind = f"points.{name}"
        each = (
            [points(card, c, cell, kind) for cell in ROWS[c].tolist()] for c in ROWS.columns[:8]
        )
        totals[name] = np.sum(list(each), axis=0) + card[kind][0] + decision[kind].item()
    assert pd.DataFrame(totals).idxmax(axis=1).tolist() == choice.pipeline.predict(ROWS).tolist()


def test_a_scorecard_has_a_dates_line_and_its_waves():
    days = np.random.default_rng(0).integers(0, 200, 400)
    table = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    table["y"] = days / 50 + (days % 7 == 5)
    choice = quick(
        table, target="y", loss="square", model="additive", time="none", method="supervised"
    ).pick()
    card = card_of(choice)[0]
    for day, expected in zip(table["day"][:9], choice.pipeline.predict(table[:9]), strict=True):
        angle = 2 * np.pi * (day - pd.Timestamp(0)).days / 7
        total = card["points"][0] + points(card, "day", day)
        total += points(card, "day: sine of the week", np.sin(angle))
        total += points(card, "day: cosine of the week", np.cos(angle))
        assert total == pytest.approx(expected, abs=1e-3)


def test_a_bundles_script_gives_reasons_without_the_product(tmp_path):
    choice, rows = lending("repaid", per_class=True, model="smooth").pick(), loans(0, 300, draw=3)
    (files := bundle(choice)).extractall(tmp_path)
    assert (
        "scorecard.csv" not in files.namelist()
        and "mol_core" not in (tmp_path / "reasons.py").read_text()
    )
    rows.to_csv(tmp_path / "new.csv", index=False)
    printed = subprocess.check_output([sys.executable, "reasons.py", "new.csv"], cwd=tmp_path)
    theirs, ours = pd.read_csv(io.BytesIO(printed)), choice.reasons(rows)
    assert theirs.sum(axis=1).tolist() == pytest.approx(ours.sum(axis=1).tolist())
    assert theirs[["income", "debt", "grade"]].corrwith(ours).min() > 0.95
