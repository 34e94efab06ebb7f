"""Hundreds of classes, some with a single label."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from mol_core import InputError, Study
from mol_core.problem.links import LINKS
from mol_core.problem.preparing import labels
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from tests.simulations import quick


def blobs(classes, rows, labeled, draw=0):
    """Simulated. The first rows have one class each, and the last tenth of the classes no other."""
    centers, rng = np.random.default_rng(0).normal(size=(classes, 12)), np.random.default_rng(draw)
    truth = np.r_[np.arange(classes), rng.integers(classes - classes // 10, size=rows - classes)]
    table = pd.DataFrame(centers[truth] + 0.7 * rng.normal(size=(rows, 12))).add_prefix("x")
    return table.assign(y=pd.Series(truth).map("c{}".format).where(np.arange(rows) < labeled))


def requests(classes, rows, labeled, draw=0):
    """Simulated. A text has three of its class's six words, and four of any class."""
    rng, truth = np.random.default_rng(draw), np.arange(rows) % classes
    own = 6 * truth[:, None] + rng.integers(6, size=(rows, 3))
    words = np.hstack([own, rng.integers(6 * classes, size=(rows, 4))])
    spelled = np.random.default_rng(0).choice(list("abcdefghiklmnoprstuv"), (6 * classes, 5))
    texts = [" ".join(map("".join, spelled[row])) for row in words]
    label = pd.Series(truth).map("c{}".format).where(np.arange(rows) < labeled)
    return pd.DataFrame({"text": texts, "y": label})


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    table, folder = blobs(200, 1800, 1200), tmp_path_factory.mktemp("many") / "study"
    quick(table, target="y").save(folder)
    return Study.load(folder), table


def test_200_classes_are_learned_as_well_as_by_logistic_regression(many):
    (study, table), fresh = many, blobs(200, 3000, 3000, draw=1)[200:]
    known, pipeline = table.dropna(), study.pick().pipeline
    peers = [LogisticRegression(C=c, max_iter=300) for c in (0.3, 1, 3)]
    best = max(
        peer.fit(known.drop(columns="y"), known["y"]).score(fresh.drop(columns="y"), fresh["y"])
        for peer in peers
    )
    assert len(pipeline.classes_) == 200
    assert (accuracy := pipeline.score(fresh, fresh["y"])) > best - 0.02
    # The 20 classes with one label are missed in their folds, and are not among the fresh rows.
    measured = study.pick().scores().query("measure == 'accuracy'")["value"].item()
    assert accuracy - 0.1 < measured < accuracy + 0.02
    assert np.isfinite(study.front.iloc[0, 1:].astype(float)).all()


def test_rare_classes_are_counted_in_one_short_warning(many):
    [said] = [warning for warning in many[0].warnings if "Too few labels" in warning]
    rare = (many[1]["y"].value_counts() < 10).sum()
    assert f"of each of {rare} classes" in said
    assert len(said) < 300


def test_a_rule_and_an_audit_take_no_memory_per_pair_of_classes(many):
    tracemalloc.start()
    many[0].pick(rules=["false_alarm_rate<=0.5 of c3"], best="accuracy")
    many[0].audit("Balanced", by="x0 cut 0", of_class="c3")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1200 * 200 * 200 * 8 / 4


def test_free_text_of_many_classes_matches_tfidf_and_survives_a_reload(tmp_path):
    table, fresh = requests(30, 900, 240), requests(30, 900, 900, draw=1)
    study = quick(table, target="y", free_text="text", model="auto", teacher="auto")
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))
    peer.fit(table.dropna()["text"], table.dropna()["y"])
    chances = study.pick().pipeline.predict_proba(fresh)
    assert log_loss(fresh["y"], chances) < log_loss(fresh["y"], peer.predict_proba(fresh["text"]))
    study.save(tmp_path / "study")
    again = Study.load(tmp_path / "study")
    assert again.pick().pipeline.predict_proba(fresh) == pytest.approx(chances)
    assert again.pick(exact=True).measured["y"] == pytest.approx(study.pick().measured["y"], 0.02)


def test_free_text_of_many_classes_works_beside_columns_and_groups():
    table = requests(15, 450, 225).assign(site=np.arange(450) // 15 % 2, x=np.arange(450) % 7)
    study = quick(table, target="y", per="site", free_text="text", max_models=8)
    fresh = requests(15, 300, 300, draw=1).assign(site=0, x=3)
    assert study.pick().pipeline.score(fresh, fresh["y"]) > 0.85


def test_trees_of_many_classes_are_exported_alike(tmp_path):
    runtime, table = pytest.importorskip("onnxruntime"), blobs(14, 400, 300)
    choice = quick(table, target="y", model="trees", test=blobs(14, 100, 100, draw=1)).pick()
    choice.export(tmp_path / "model.onnx")
    cells = {name: table[name].to_numpy() for name in table.drop(columns="y")}
    chances = runtime.InferenceSession(tmp_path / "model.onnx").run(None, cells)[1]
    assert "trees" in choice.pipeline["features"].named_transformers
    assert chances == pytest.approx(choice.pipeline.predict_proba(table), abs=1e-6)


def test_a_teacher_keeps_its_likeliest_classes_apart():
    raw = np.array([[30.0, 25.0, 13.0, -68.0], [3.0, 1.0, -1.0, -3.0]])
    link = LINKS["softmax"]
    assert link.mean(link.within(raw, (-12, 12))) == pytest.approx(link.mean(raw), abs=1e-9)


def test_labels_drawn_at_random_from_many_classes_are_not_reweighted():
    def shuffled(draw):
        table = blobs(150, 4000, 4000, draw).sample(frac=1, random_state=draw, ignore_index=True)
        return table.assign(y=table["y"].where(table.index < 1500))

    found = [prepare(Recipe(shuffled(draw), "y")).problem.weighting for draw in range(4)]
    assert not any(weighting.by_class or weighting.doubts for weighting in found)


@pytest.mark.parametrize(
    ("target", "keywords", "cause"),
    [
        ([f"T-{row}" for row in range(300)], {}, "only once, as identifiers do"),
        (np.arange(300) * 7, {"loss": "log"}, "only once.*loss='square'"),
        (np.arange(300) % 60 / 7, {"loss": "log"}, "numbers with decimals.*loss='square'"),
        ([f"c{row % 501}" for row in range(1503)], {}, "501 classes, and the limit is 500"),
        ([f"c{row % 20}" for row in range(300)], {"per_class": True}, "drop per_class=True"),
    ],
)
def test_what_is_no_set_of_classes_is_refused(target, keywords, cause):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(target)), "y": target})
    with pytest.raises(InputError, match=cause):
        quick(table, target="y", **keywords)


def test_too_many_rows_for_the_classes_are_refused(monkeypatch):
    monkeypatch.setattr(labels, "MAX_CLASS_CELLS", 60 * 299)
    with pytest.raises(InputError, match="at most 299 rows fit"):
        quick(blobs(60, 300, 300), target="y")
