"""A model without its study's rows, in a shipment or a bundle, against the study's own answers."""

import io
import warnings
import zipfile
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mol_core import Choice, InputError, Study
from mol_core.deciding.spellings import as_keywords
from mol_core.export.formats import FORMATS, obstacle
from mol_core.study.choice import Use, to_bytes
from mol_core.study.shipped import Shipment, pack
from mol_core.study.study import evaluator_of, record_of
from tests.choices import model_of
from tests.simulations import clinic, groups, quick, reviews, stores

HERE = Path(__file__).parent
SICK = {"target": "sick", "per": "site", "max_models": 6}
RULED = {"rules": ["recall>=0.6 by sex", "selection_rate<=0.9 by z"], "best": "accuracy"}


def messy(draw):
    """Ages and days are ignored, and so kept as text. New rows spell the sites otherwise."""
    table, rng = clinic(300, 500, draw), np.random.default_rng(draw)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 500), "D")
    table = table.assign(age=rng.integers(18, 90, 500), day=days.strftime("%Y-%m-%d"))
    table["sick"] = table["sick"].replace({"yes": "Ill", "no": "Well"})
    return table.assign(site=table.site.str.upper(), sick=table.sick.str.lower()) if draw else table


def two_targets(draw):
    return groups(draw=draw).eval("w = y + x0").drop(columns="group")


def months(draw):
    """The first and the last are those of one row each."""
    month = np.r_[0, np.random.default_rng(draw).integers(5, 20, 238), 30]
    week = pd.period_range("2020-01-01", periods=31, freq="W")[month]
    return groups(draw=draw).assign(
        month=[f"{2020 + m // 12}.{m % 12 + 1:02}" for m in month], week=week
    )


def weeks(draw):
    table = stores(6, 90, walk=0.02)
    return table[(table.date >= "2022-12-01") == bool(draw)]


#: The table of each draw, the keywords of `learn`, and those of `pick`.
KINDS = {
    "rules": (lambda d: clinic(300, 500, d), SICK, RULED | {"costs": (5, 1)}),
    "trees": (lambda d: clinic(200, 300, d), SICK | {"model": "trees", "per_class": True}, {}),
    "messy": (
        messy,
        SICK | {"ignore": ["age", "day"], "time": "none"},
        {
            "rules": ["recall>=0.5 by age", "accuracy>=0.5 by day cut 2024-06-01 where sex=f|m"],
            "positive": "Ill",
        },
    ),
    "three classes": (
        lambda d: groups(labels=90, classes=3, draw=d),
        {"target": "y", "per": "group", "max_models": 4},
        {"rules": ["accuracy_gap<=0.6 by group"], "confidence": None},
    ),
    "sides": (
        lambda d: groups(1, 200, 300, draw=d),
        {"target": "y", "per_side": True},
        {"rules": ["coverage>=0.9"]},
    ),
    "time": (weeks, {"target": "sales", "per_side": True, "time": "date"}, {}),
    "months": (months, {"target": "y", "per": "group", "time": "none"}, {}),
    "text": (
        lambda d: reviews(draw=d),
        {"target": "mood", "per": "site", "free_text": "text", "teacher_only": "stars"},
        {},
    ),
    "test table": (
        lambda d: groups(draw=d),
        {"target": "y", "per": "group", "test": groups(labels=120, draw=5), "model": "smooth"},
        {"weights": {"g0": 0.37, "g1": 0.63}, "exact": True},
    ),
    "two targets": (two_targets, {"target": ["y", "w"]}, {"limits": {"y": 9}}),
    "own estimator": (lambda d: clinic(200, 300, d), SICK | {"model": LogisticRegression()}, {}),
}
OLD = ["format-1", "format-2"]


@cache
def case(kind):
    """A study, a choice of it, and new rows."""
    if kind in OLD:
        study = Study.load(HERE / kind / "study")
        return study, study.pick(), pd.read_csv(HERE / kind / "simulated.csv")
    table, options, asked = KINDS[kind]
    study = quick(table(0), **options)
    return study, study.pick(**asked), table(1)


def shipment(study, *choices, models=(), trust=True):
    decisions = [Use(choice).decision for choice in choices]
    return Shipment(pack(evaluator_of(study), decisions, models), trust=trust)


def said(choice, table):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return choice.predict(table), [str(own.message) for own in caught]


def variants(study, table):
    """As it is, without labels, and with a feature in another unit."""
    record = record_of(study)
    number = next(p.column.name for p in record.encoder.parts if p.column.kind == "number")
    bare = table.drop(columns=record.problem.targets)
    return table, bare, bare.assign(**{number: pd.to_numeric(bare[number], "coerce") * 9 + 30})


def same_check(own, other, table):
    first, second = Use(own).check(table), Use(other).check(table)
    pd.testing.assert_frame_equal(first.table(), second.table(), check_exact=True)
    assert [first.headline, *first.findings()] == [second.headline, *second.findings()]
    return first, second


def files(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    found = {name: archive.read(name) for name in archive.namelist()}
    return {k: files(v) if k.endswith((".zip", ".npz")) else v for k, v in found.items()}


@pytest.mark.parametrize("kind", [*KINDS, *OLD])
def test_a_packed_decision_gives_what_it_gave(kind):
    study, choice, table = case(kind)
    kept = shipment(study, choice).choice(choice.id)
    for name in ("id", "cutoff", "note", "warnings"):
        assert getattr(kept, name) == getattr(choice, name)
    for name in ("weights", "estimated", "measured", "low", "high", "rules"):
        assert getattr(kept, name).equals(getattr(choice, name))
    assert list(Use(kept).standing()) == list(Use(choice).standing())
    assert Use(kept).decision == Use(choice).decision and choice.id in kept._repr_html_()
    pd.testing.assert_frame_equal(kept.scores(), choice.scores(), check_exact=True)
    for rows in variants(study, table):
        (now, notes), (before, earlier_notes) = said(kept, rows), said(choice, rows)
        assert now.equals(before) and notes == earlier_notes
        first, second = same_check(choice, kept, rows)
        assert first.notes == second.notes
    np.testing.assert_array_equal(kept.pipeline.predict(table), choice.pipeline.predict(table))
    written = {
        suffix: [to_bytes(own, suffix, allow_rows=True) for own in (kept, choice)]
        for suffix in (*FORMATS, "zip")
        if suffix == "zip" or not obstacle(model_of(choice)[0], suffix, allow_rows=True)
    }
    assert len(set(written.get("onnx", [0]))) == 1
    now, before = (joblib.load(io.BytesIO(data)).predict(table) for data in written["joblib"])
    np.testing.assert_array_equal(now, before)
    now, before = map(files, written["zip"])
    assert now.keys() == before.keys()
    # Pickles differ in their objects' addresses.
    for name in now.keys() - {f"model-{choice.id}.joblib", "decision.zip" * ("own" in kind)}:
        assert now[name] == before[name], name


@pytest.mark.parametrize("kind", [*KINDS, *OLD])
def test_a_bundle_is_checked_as_its_study_is(kind, tmp_path):
    study, choice, table = case(kind)
    choice.export(tmp_path / "bundle.zip", allow_rows=True)
    loaded = Choice.load(tmp_path / "bundle.zip", trust=kind == "own estimator")
    verdicts = [same_check(choice, loaded, rows)[1].verdict for rows in variants(study, table)]
    assert kind in (*OLD, "text", "time") or verdicts[1:] == ["holds", "fails"]
    assert said(loaded, table)[0].equals(said(choice, table)[0])
    loaded.export(tmp_path / "again.joblib", allow_rows=True)


@pytest.mark.parametrize("kind", [*KINDS, *OLD])
def test_any_other_model_keeps_its_risks_its_predictions_and_a_check(kind):
    study, _, table = case(kind)
    ids = record_of(study).models.ids
    kept = shipment(study, models=ids)
    assert list(kept.ids) == ids
    # With sides, the last is shifted.
    for id in (ids[0], ids[-1]):
        old, own = kept.choice(id), study.choice(id)
        for name in ("weights", "estimated", "measured", "low", "high"):
            assert getattr(old, name).equals(getattr(own, name))
        assert old.note == own.note and said(old, table)[0].equals(said(own, table)[0])
        frame = record_of(study).probe
        store, model = model_of(own)
        np.testing.assert_array_equal(
            kept.evaluator.store.predict([model_of(old)[1]], frame), store.predict([model], frame)
        )
        to_bytes(old, "joblib", allow_rows=True)
        now, before = (each.check(table).query("measure == 'risk'") for each in (old, own))
        columns = ["group", "value", "promised", "promised_high"]
        pd.testing.assert_frame_equal(now[columns], before[columns])
        # In time, less is known of it, and so less may be settled.
        unsettled = ~now["state"].isin(["holds", "worse"]) & (kind == "time")
        assert (unsettled | (now["state"] == before["state"])).all()


def test_each_decision_of_a_model_is_found_by_its_keywords_and_the_last_without():
    study, first, _ = case("rules")
    plain = study.choice(first.id, costs=(2, 1))
    last = study.choice(first.id, rules=["accuracy>=0.5"], confidence=None)
    kept = shipment(study, first, plain, last)
    assert Use(kept.choice(first.id)).decision == Use(last).decision
    for choice in (first, plain, last):
        keywords = as_keywords(kept.record, Use(choice).decision)
        assert kept.choice(**keywords).scores().equals(choice.scores())
    # As they were typed, with the class and the quarters left open.
    assert kept.choice(first.id, rules=RULED["rules"]).rules.equals(first.rules)
    assert kept.choice(first.id, rules=[]).rules.empty


def test_what_was_not_vouched_for_is_not_and_new_labels_can_still_judge_it():
    study, choice, _ = case("rules")
    kept, table = shipment(study, choice), clinic(3000, 3000, 2)
    other_cutoff = choice.id.partition("-at-")[0] + "-at-0.45"
    for id, asked in (
        (choice.id, {"rules": RULED["rules"], "confidence": 0.99}),
        (choice.id, {"rules": ["accuracy>=0.6 by x", "recall>=0.5 where sex=f"]}),
        (other_cutoff, {"rules": RULED["rules"]}),
    ):
        old = kept.choice(id, **asked)
        assert set(old.rules["state"]) == {"cannot be measured"} and old.warnings
        with pytest.raises(InputError, match=r"does not keep its rules.*check on new labels"):
            old.predict(table)
        assert old.check(table)["verdict"][0] == "holds"
        assert old.check(table.drop(columns="sick"))["verdict"][0] == "cannot be judged"
    rule = {"rules": ["recall>=0.99 by sex"]}
    now, before = (
        own.choice(other_cutoff, **rule).check(table).query("state == 'broken'")
        for own in (kept, study)
    )
    assert len(now) == 3 and now.equals(before)
    assert (
        kept.choice(other_cutoff).predict(table).equals(study.choice(other_cutoff).predict(table))
    )


def test_what_needs_the_rows_says_so():
    study, choice, _ = case("rules")
    kept = shipment(study, choice, models=[corner := record_of(study).models.ids[0]])
    for work in (
        lambda: kept.choice(choice.id).scores(by="site"),
        lambda: to_bytes(kept.choice(choice.id), "html"),
        lambda: kept.choice(corner + "-at-0.123").scores(),
        lambda: to_bytes(kept.choice(corner + "-at-0.123"), "zip"),
    ):
        with pytest.raises(InputError, match="kept without"):
            work()


def test_a_decision_that_cannot_be_written_up_keeps_its_model(monkeypatch):
    study, choice, table = case("rules")
    with monkeypatch.context() as broken, pytest.warns(match="without its numbers: ZeroDivision"):
        broken.setattr("mol_core.analysis.shipping.findings.score_rows", lambda *_: 1 / 0)
        kept = shipment(study, choice)
    assert set(kept.choice(choice.id).rules["state"]) == {"cannot be measured"}
    assert kept.choice(choice.id, rules=[]).predict(table).equals(choice.predict(table))


def test_packing_an_own_estimator_needs_no_trust_and_running_it_does(tmp_path, monkeypatch):
    study, choice, table = case("own estimator")
    study.save(tmp_path / "study")
    loaded = Study.load(tmp_path / "study")
    with monkeypatch.context() as wary:
        wary.setattr("skops.io.loads", lambda *_, **__: pytest.exit("It was loaded."))
        data = pack(evaluator_of(loaded), [Use(choice).decision])
        kept = Shipment(data).choice(choice.id)
        assert kept.scores().equals(choice.scores())
        with pytest.raises(InputError, match="trust=True"):
            kept.predict(table)
    trusted = Shipment(data, trust=True).choice(choice.id)
    same_check(choice, trusted, table)
    assert "MODEL_CARD.md" in files(to_bytes(trusted, "zip"))


def test_a_shipment_is_small_and_does_not_grow_with_the_rows():
    studies = (quick(groups(2, 100, rows), target="y", per="group") for rows in (2000, 20_000))
    small, large = (len(pack(evaluator_of(own), [Use(own.pick()).decision])) for own in studies)
    assert small < 20_000 and large < 1.2 * small


def test_the_scores_of_the_pools_texts_stay_behind():
    study, choice, _ = case("text")
    (part,), (own,) = shipment(study, choice).record.encoder.words, record_of(study).encoder.words
    assert len(own.crossed) and not len(part.crossed) and not len(part.rows)
