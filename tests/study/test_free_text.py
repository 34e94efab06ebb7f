"""Free text as a feature, and where it meets the other features."""

import io
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.internals import store_of
from mol_core import InputError, Objective, Study
from mol_core.analysis.words import top_words
from mol_core.cli import main
from mol_core.errors import GRAVE, NOTE
from mol_core.learning.features.terms import count_terms
from mol_core.study.study import record_of
from mol_core.tables.columns import Column
from tests.choices import bundle, model_of
from tests.simulations import BAD, GOOD, quick, reviews

MOOD = {"target": "mood", "per_class": True, "free_text": "text"}
STARS = {"target": "stars", "per": "site", "free_text": "text", "ignore": "mood"}
ODD = [
    "",
    None,
    np.nan,
    " N/A ",
    "zzz qqq",
    "GREAT\xa0Soup!",
    "great " * 20_000,
    "很好 😀",
    7,
    "a\nb",
]


def moods(*arguments, **keywords):
    return reviews(*arguments, **keywords)[["text", "mood"]]


def accuracy(study, fresh):
    return (study.pick().pipeline.predict(fresh) == fresh.mood).mean()


@pytest.fixture(scope="module")
def study():
    return quick(moods(), **MOOD)


def test_counting_once_gives_scikit_learns_tfidf_on_a_fits_own_vocabulary():
    cells = pd.concat([reviews().text, pd.Series(["ΟΔΟΣ İx नमस्ते don't 很好!"] * 60 + [None])])
    cells = cells.reset_index(drop=True).astype("str")
    text = count_terms(cells, Column("text", "text")).text(np.arange(len(cells)) % 5 > 0, 1)
    assert abs(text.tfidf - text.vocabulary.transform(cells)).max() < 1e-6
    assert {"नमस्ते", "don't", "很 好", "!"} <= set(text.vocabulary.terms["words"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("好\uff01坏\uff1f", ["好", "\uff01", "坏", "\uff1f"]),
        ("བཀྲ་ཤིས་བདེ་ལེགས།", ["བཀྲ", "ཤིས", "བདེ", "ལེགས"]),
        ("ދިވެހި ބަސް", ["ދިވެހި", "ބަސް"]),
        ("ไม่ \u2764\ufe0fok", ["ไ", "ม", "\u0e48", "\u2764", "ok"]),
    ],
)
def test_words_end_where_their_script_ends_them(text, words, tmp_path):
    table = moods().assign(text=lambda it: it.text.mask(it.mood == "good", it.text + " " + text))
    quick(table, **MOOD, max_models=2).save(tmp_path)
    study = Study.load(tmp_path)
    vectorizer = record_of(study).encoder.words[0].vocabulary.vectorizers()["words"]
    assert vectorizer.build_tokenizer()(text) == words
    assert set(words) <= vectorizer.vocabulary.keys()
    assert study.pick().pipeline.predict(pd.DataFrame({"text": [text]})) == ["good"]


def test_words_are_learned_and_the_estimate_is_not_flattered(study):
    assert accuracy(study, moods(2000, 2000, draw=1)) > 0.88
    choice = study.pick()
    assert choice.estimated.mean() == pytest.approx(choice.measured.mean(), rel=0.3)
    (found,) = top_words(store_of(study), [model_of(choice)[1]], 4)
    top = [{found.words[at] for at in side} for side in found.top[0]]
    assert top == [set(BAD.split()), set(GOOD.split())] and found.sides == ["bad", "good"]


@pytest.mark.parametrize(
    "keywords",
    [
        STARS | {"model": "trees", "teacher": "auto"},
        STARS | {"model": "smooth", "loss": "poisson"},
        STARS | {"model": "polynomial", "loss": "gamma", "degree": 2},
        STARS | {"method": "supervised", "model": "auto"},
        STARS | {"time": "x"},
        STARS | {"test": reviews(100, 100, draw=2), "keep_together": "x", "use_group": True},
        {"target": ["stars", "x"], "free_text": "text", "ignore": ["mood", "site"]},
    ],
)
def test_every_class_and_loss_exports_what_it_measures(keywords, tmp_path):
    quick(reviews(), **keywords).save(tmp_path / "study")
    study = Study.load(tmp_path / "study")
    choice = study.pick(dict(zip(study.names, (0.62, 0.38), strict=True)), exact=True)
    store, model = model_of(choice)
    choice.export(tmp_path / "model.joblib")
    fresh = reviews(300, 300, draw=1)
    predicted = joblib.load(tmp_path / "model.joblib").predict(fresh)
    assert predicted == pytest.approx(store.record.link.mean(store.predict([model], fresh)).ravel())
    words = fresh.text.str.contains(GOOD.replace(" ", "|"))
    assert predicted[words].mean() - predicted[~words].mean() > 0.6
    # An exact solve works on the stored scores, and must land on the cached front.
    cached = study.pick(dict(zip(study.names, (0.62, 0.38), strict=True)))
    assert choice.estimated.to_numpy() == pytest.approx(cached.estimated.to_numpy(), rel=0.05)


def test_the_targets_unit_changes_nothing():
    table = reviews()
    small, large = (quick(table.assign(stars=table.stars * it + it), **STARS) for it in (1e-3, 1e6))
    assert small.pick().measured.to_numpy() * 1e18 == pytest.approx(large.pick().measured, rel=0.02)


def test_groups_can_read_one_word_differently():
    table = reviews(600, 900).drop(columns=["x", "stars"])
    objectives = [Objective(it, "mood", rows={"site": it}) for it in ("north", "south")]
    study, wicked = (
        quick(table, objectives=objectives, free_text="text"),
        pd.DataFrame({"text": ["it was wicked"]}),
    )
    said = [study.pick({it: 1}).pipeline.predict_proba(wicked)[0, 1] for it in study.names]
    assert said[0] > 0.7 and said[1] < 0.3


def test_many_classes_and_two_texts():
    table = reviews(200, 600)
    table = table.assign(
        note=reviews(600, 600, draw=1).text, y=table.mood + reviews(600, 600, draw=1).mood
    )
    study = quick(
        table[["text", "note", "y"]],
        target="y",
        per_class=True,
        free_text=["note", "text"],
        max_models=40,
    )
    truth = reviews(600, 600).mood + reviews(600, 600, draw=1).mood
    assert (study.pick().pipeline.predict(table) == truth)[200:].mean() > 0.75


def test_odd_cells_get_one_answer_from_every_export_and_the_command(study, tmp_path, capsys):
    fresh = pd.DataFrame({"text": pd.Series(ODD, dtype=object), "n": 1})
    study.save(tmp_path / "study")
    fresh.to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(tmp_path / "study"), str(tmp_path / "new.csv")]) == 0
    said = capsys.readouterr()
    expected = pd.read_csv(io.StringIO(said.out))["probability.good"].to_numpy()
    assert "knows no word" in said.err and np.ptp(expected[:4]) == 0 < expected[5] - expected[0]
    study.pick().export(file := tmp_path / "model.skops")
    untrusted = skops.io.get_untrusted_types(file=file)
    assert not any("mol_core" in it or "methodcaller" in it for it in untrusted)
    for pipeline in (study.pick().pipeline, skops.io.load(file, trusted=untrusted)):
        for table in (fresh, pd.read_csv(tmp_path / "new.csv")):
            with config_context(transform_output="pandas"):
                assert pipeline.predict_proba(table)[:, 1] == pytest.approx(expected)
        assert pipeline.predict_proba(pd.DataFrame({"text": [np.nan]}))[0, 1] == pytest.approx(
            expected[0]
        )
    with pytest.raises(InputError, match="ONNX cannot split free text"):
        study.pick().export(tmp_path / "model.onnx")

    with bundle(study.pick()) as files:
        files.extractall(tmp_path)
    assert "holds a **vocabulary** of `text`" in (tmp_path / "DETAILS.md").read_text()
    printed = subprocess.check_output(
        [sys.executable, "predict.py", "new.csv"], cwd=tmp_path, text=True
    )
    assert printed.split() == study.pick().pipeline.predict(fresh).tolist()


@pytest.mark.parametrize("first", [0x4E00, 0x0E01, 0x0915, 0x0430, 0x0627])
def test_any_script_is_recognized_and_learned(first):
    gap = "" if first in (0x4E00, 0x0E01) else " "
    letters = {ord("a") + at: first + at for at in range(26)} | {ord(" "): gap}
    table, fresh = (
        it.assign(text=it.text.str.translate(letters)) for it in (moods(), moods(500, draw=1))
    )
    assert accuracy(quick(table, **MOOD), fresh) > 0.8
    with pytest.raises(InputError, match="add free_text='text'"):
        quick(table, target="mood", per_class=True)


def test_rare_words_stay_out_and_each_fold_has_its_own_vocabulary(tmp_path):
    table = moods()
    table.loc[:3, "text"] += " Xylophonist"
    table.loc[4:8, "text"] += " quokka"
    table.loc[9:16, "text"] = "a copied ticket from Bjørkqvist"
    study = quick(table, **MOOD)
    joblib.dump(study.pick().pipeline, tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert b"quokka" in content and b"xyl" not in content and b"qvi" not in content
    record = record_of(study)
    for split in record.problem.splits:
        known = record.encoder_of(split.name).words[0].vocabulary.words
        assert ("quokka" in known) == split.training[4:9].all()


def test_repeated_texts_stay_together_so_noise_measures_as_noise():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{it}" for it in rng.integers(60, size=8)) for _ in range(100)]
    table = pd.DataFrame({"text": texts, "mood": rng.choice(["good", "bad"], 100)})
    table = pd.concat([table, table.assign(text=table.text.str.upper())] * 2, ignore_index=True)
    study = quick(table.assign(x=rng.normal(size=400)), **MOOD)
    assert (np.ptp(record_of(study).problem.rows.fold.reshape(4, 100), axis=0) == 0).all()
    assert study.pick().measured.mean() > 0.66


def test_empty_cells_and_stock_phrases_do_not_tie_rows_together():
    table = reviews()[["text", "x", "mood"]]
    table.loc[::4, "text"], table.loc[1::4, "text"] = None, "no comment"
    assert np.bincount(record_of(quick(table, **MOOD)).problem.rows.unit).max() <= 2


def test_own_estimators_get_scores_or_the_text_itself():
    reading = make_column_transformer((TfidfVectorizer(), "text"))
    table, fresh = moods(), moods(300, 300, draw=1)
    table.loc[5, "text"] = fresh.loc[5, "text"] = None
    for own in (LogisticRegression(), make_pipeline(reading, LogisticRegression())):
        assert accuracy(quick(table, **MOOD, model=own, teacher=own, max_models=3), fresh) > 0.8


def test_check_passes_like_texts_and_notices_others(study, tmp_path):
    study.save(tmp_path / "study")
    like = moods(600, 600, draw=3)[["text"]]
    for table, status in ((like, 0), (like.assign(text=like.text.str[::-1]), 1)):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert main(["check", str(tmp_path / "study"), str(tmp_path / "new.csv")]) == status


def test_text_is_left_out_unless_asked_for_and_the_notice_names_the_option():
    def said(table, **keywords):
        warnings = record_of(quick(table, target="stars", per="site", **keywords)).warnings
        return [it.severity for it in warnings if "free_text='text'" in it]

    table = reviews().drop(columns="mood")
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(table), 4))).add_prefix("z")
    assert said(table) == said(table.drop(columns="x").join(noise)) == [GRAVE]
    assert said(table.join(noise)) == [NOTE]
    assert len(said(table, text="text")) == 1
    assert said(table, ignore="text") == []


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"free_text": "mood"}, "is a target"),
        ({"free_text": "text", "text": "text"}, "is read by"),
        ({"free_text": "txet"}, "no column"),
        ({"sentence_model": "some/model"}, "name such a column"),
        ({"free_text": "code"}, "No word of 'code' occurs in 5"),
    ],
)
def test_what_cannot_work_is_refused(keywords, said):
    table = moods().assign(code=[chr(0x4E00 + at) for at in range(500)])
    with pytest.raises(InputError, match=said):
        quick(table, target="mood", per_class=True, **keywords)


def test_an_export_takes_an_accent_as_one_character_or_two():
    table = moods().replace({"great": "g\u00e9nial", "superb": "\u00e9\u00e9"}, regex=True)
    pipeline = quick(table, **MOOD).pick().pipeline
    apart = table.assign(text=table.text.str.normalize("NFD"))
    assert pipeline.predict_proba(apart) == pytest.approx(pipeline.predict_proba(table))


def test_a_few_late_texts_are_spread_over_the_inner_folds():
    """Were they all in one, the model would learn from scores far smaller than new rows get."""
    table = moods().assign(day=np.arange(500))
    table["text"] = table.text.where(table.day > 110)
    record = record_of(quick(table, **MOOD, time="day", ignore="day"))
    for split in record.problem.splits:
        encoder, rows = record.encoder_of(split.name), record.problem.table[split.training]
        assert encoder.transform(rows).std() <= 3 * encoder.on_pool.transform(rows).std()
