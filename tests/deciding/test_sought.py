"""The class that is sought, on simulated payments."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.analysis.explore.scorecard import Scorecard
from mol_core.cli import main
from mol_core.measures.policies import Candidates
from mol_core.page.payload import About, payload_of
from mol_core.page.view import View
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.sought import sought_class
from mol_core.study.choice import assessment_of
from mol_core.study.study import evaluator_of
from tests.choices import bundle
from tests.simulations import quick


def payments(rows, labels=None, draw=0):
    """About one in nine is fraud, which is first in the alphabet."""
    rng = np.random.default_rng(draw)
    x, z = rng.normal(size=(2, rows))
    kind = pd.Series(np.where(rng.logistic(size=rows) < 1.8 * x - 3, "fraud", "legit"))
    table = pd.DataFrame({"x": x, "z": z, "shop": rng.choice(["web", "till"], rows)})
    return table.assign(kind=kind.where(np.arange(rows) < (labels or rows)))


TABLE, FRESH = payments(3000, 2000), payments(40_000, draw=1)
FRAUD = (FRESH["kind"] == "fraud").to_numpy()


@pytest.fixture(scope="module")
def open_study():
    return quick(TABLE, target="kind", per_class=True)


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    """Through the command, and so through a file."""
    folder = tmp_path_factory.mktemp("told")
    TABLE.to_csv(folder / "table.csv", index=False)
    flags = "--target kind --per-class --positive fraud --model linear --teacher linear --jobs 1"
    assert main(["fit", str(folder / "table.csv"), *flags.split(), "--out", str(folder / "s")]) == 0
    return Study.load(folder / "s"), str(folder / "s")


def sought(first, second, share, **keywords):
    """Of a table whose `second` class has this share of 100 labels."""
    cells = [second if at < 100 * share else first for at in range(100)]
    table = pd.DataFrame({"x": np.sin(np.arange(100)), "y": cells})
    problem = prepare(Recipe(table, target="y", per_class=True, **keywords)).problem
    return None if (at := sought_class(problem)) is None else problem.classes[at]


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("no", "yes"), ("no", "YES"), ("n", "Y"), (False, True), (0, 1), (-1, 1), ("neg", "Pos")],
)
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_conventional_pair_has_its_positive_however_common(negative, positive, share):
    assert sought(negative, positive, share) == positive


@pytest.mark.parametrize(("share", "expected"), [(0.39, "b"), (0.4, None), (0.9, None)])
def test_the_second_class_stands_only_if_it_is_rare(share, expected):
    assert sought("a", "b", share) == expected


def test_true_shares_count_in_place_of_the_labels_shares():
    assert sought("a", "b", 0.5, class_shares={"b": 0.05}) == "b"
    assert sought("a", "b", 0.2, class_shares={"b": 0.4}) is None


def test_the_studys_class_comes_before_a_convention_and_is_checked():
    assert sought("no", "yes", 0.2, positive="no") == "no"
    assert sought(0, 1, 0.2, positive=0) == sought(0, 1, 0.2, positive="0") == 0
    with pytest.raises(InputError, match="'c' is not a class of 'y'; use one of 'a', 'b'"):
        sought("a", "b", 0.2, positive="c")
    with pytest.raises(InputError, match="predicts a number, so it has no class 'a'"):
        prepare(Recipe(TABLE, target="x", per="shop", positive="a"))


@pytest.mark.parametrize(
    "asked",
    [{"rules": "recall>=0.9"}, {"best": "money(20,1)"}, {"rules": "recall>=0.9 by objective"}],
)
def test_a_measure_that_needs_a_class_asks_for_it(open_study, asked):
    with pytest.raises(InputError, match=r"Say which class .* positive='fraud' or 'of fraud'"):
        open_study.pick(**asked)


def test_costs_ask_too_and_what_is_the_same_for_both_classes_does_not(open_study):
    with pytest.raises(InputError, match="the costs are about, as in positive='fraud';"):
        open_study.pick(costs=(20, 1))
    states = open_study.pick(rules=["auc>=0.6", "accuracy>=0.6"]).rules["state"]
    assert set(states) == {"holds with confidence"}


def test_each_way_to_say_it_finds_the_fraud_in_fresh_rows(open_study, told):
    choices = [
        open_study.pick(rules="recall>=0.9 of fraud", best="accuracy"),
        open_study.pick(rules="recall>=0.9", best="accuracy", positive="fraud"),
        told[0].pick(rules="recall>=0.9", best="accuracy"),
    ]
    for choice in choices:
        assert choice.rules["rule"][0] == "recall>=0.9 of fraud"
        assert (choice.pipeline.predict(FRESH)[FRAUD] == "fraud").mean() >= 0.9
    flagged = told[0].pick(best="money(20,1)").pipeline.predict(FRESH) == "fraud"
    best = 1.8 * FRESH["x"].to_numpy() - 3 > np.log(1 / 20)
    cost, least = ((20 * (FRAUD & ~own) + (own & ~FRAUD)).mean() for own in (flagged, best))
    assert cost < 1.05 * least


def test_a_measures_class_beats_the_decisions_which_beats_the_studys(told):
    choice = told[0].pick(rules=["recall>=0.1", "precision>=0.1 of fraud"], positive="legit")
    assert list(choice.rules["rule"]) == ["recall>=0.1 of legit", "precision>=0.1 of fraud"]


def test_what_lists_measures_unasked_gives_both_classes(open_study):
    choice, both = open_study.pick(), {"fraud", "legit"}
    scores, checked = choice.scores().set_index("measure"), choice.check(FRESH[:3000])
    right = scores["value"]["fraud predicted as fraud"]
    assert scores["value"]["recall of fraud"] == pytest.approx(
        right / (TABLE.kind == "fraud").sum()
    )
    assert "true_positives" not in scores.index and "recall" not in scores.index
    compared, audited = open_study.compare(["Pooled", choice]), open_study.audit(choice, "shop")
    for table in (scores.reset_index(), checked, compared, audited):
        for measure in ("recall", "precision", "selection"):
            assert set(table["class"][table["measure"].str.lower().str.startswith(measure)]) == both
    card = bundle(choice).read("MODEL_CARD.md").decode()
    assert "`recall of fraud`" in card and "`recall of legit`" in card
    front = payload_of(evaluator_of(open_study)).shared(About(""), View())
    units = [axis["unit"] for axis in front["sheets"]["recall"]]
    assert units == ["recall of “fraud”", "recall of “legit”"] and front["positive"] is None


def test_counts_and_sheets_are_of_the_class_sought(told, open_study):
    scores = told[0].choice(told[0].presets["Pooled"]).scores().set_index("measure")
    hits, missed = scores["value"][["true_positives", "false_negatives"]]
    assert hits + missed == (TABLE["kind"] == "fraud").sum()
    assert scores.loc["recall", ["value", "class"]].tolist() == [hits / (hits + missed), "fraud"]
    for study, positive in ((told[0], None), (open_study, "fraud")):
        pooled = assessment_of(study.choice(study.presets["Pooled"])).candidate
        card = Scorecard(evaluator_of(study), Candidates.of([pooled]), positive)
        recall, _ = card.scores("recall")
        assert recall.measured.value[0] == pytest.approx(hits / (hits + missed))
        units = {score.title: score.unit for score in card.scores("error_rate")}
        assert units == {"fraud": "miss rate", "legit": "false-alarm rate"}


def test_a_link_and_a_cards_command_keep_their_class_in_a_study_that_seeks_another(told):
    choice = told[0].pick(rules="recall>=0.5", costs=(20, 1))
    other = quick(TABLE, target="kind", per_class=True, positive="legit")
    view = View.of(assessment_of(choice))
    assert view.asked(evaluator_of(other).record) == view.asked(evaluator_of(told[0]).record)
    card = bundle(choice).read("MODEL_CARD.md").decode()
    flags = shlex.split(re.search("paretoscope check STUDY .*", card)[0])
    assert {"--rule=recall>=0.5 of fraud", "--positive=fraud"} <= set(flags)
    assert "`money(20,1) of fraud`" in card


def test_a_cutoff_is_of_the_studys_class_and_an_id_means_what_it_did(told, open_study):
    choice = told[0].at_cutoff(0.07)
    fraud = choice.pipeline.predict_proba(FRESH)[:, 0]
    assert choice.cutoff == 0.07 and choice.id.endswith("-at-0.93")
    assert ((choice.pipeline.predict(FRESH) == "fraud") == (fraud > 0.07)).all()
    assert (
        told[0].choice(choice.id).pipeline.predict(FRESH) == choice.pipeline.predict(FRESH)
    ).all()
    assert (
        "predicts `fraud` above a probability of 0.07"
        in bundle(choice).read("MODEL_CARD.md").decode()
    )
    assert open_study.at_cutoff(0.93).id.endswith("-at-0.93")


def test_the_commands_name_the_class(told, open_study, tmp_path, capsys):
    assert main(["front", told[1], "--measure", "recall", "precision of legit"]) == 0
    front = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert {"recall", "precision of legit"} < set(front) and set(front["class"]) == {"fraud"}
    assert main(["scores", told[1], "--rule", "precision>=0.999"]) == 2
    assert re.search(r"Within reach: 'precision>=[\d.]+ of fraud'", capsys.readouterr().err)
    open_study.save(tmp_path / "open")
    assert main(["scores", str(tmp_path / "open"), "--rule", "recall>=0.9"]) == 2
    assert "--positive fraud or 'of fraud'" in capsys.readouterr().err
    cut = ["--cutoff", "0.07", "--positive", "fraud", "--out", str(tmp_path / "m.joblib")]
    assert main(["export", str(tmp_path / "open"), *cut]) == 0
    assert "-at-0.93" in capsys.readouterr().err
