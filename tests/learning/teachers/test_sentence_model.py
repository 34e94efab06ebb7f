"""Running a sentence model, and studies whose teachers read through one."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.analysis.advice.refits import TODAY, refit
from mol_core.analysis.card.rebuilding import recipe_text
from mol_core.learning.teachers.sentences import sentence_model as running
from mol_core.learning.teachers.sentences.sentence_model import open_model
from mol_core.problem.sentence_names import SUGGESTED
from mol_core.study.study import record_of
from tests.simulations import quick, reviews, sentence_model

TEXTS = ["great soup", "the plot was so poor", "fine", "it is a very very lovely day"]
REVIEWS = Path(__file__).parents[4] / "shared" / "data" / "review_sentences.csv"
MOOD = {"target": "mood", "per_class": True, "free_text": "text"}
POOLING = "1_Pooling/config.json"


@pytest.mark.parametrize(
    ("files", "pooled"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        (
            {POOLING: {"pooling_mode_cls_token": True, "include_prompt": True}},
            lambda tokens: tokens[0],
        ),
        ({POOLING: {"pooling_mode_max_tokens": True}}, lambda tokens: tokens.max(axis=0)),
        ({POOLING: {"pooling_mode": "lasttoken"}}, lambda tokens: tokens[-1]),
        (
            {POOLING: {"pooling_mode": "weightedmean"}},
            lambda tokens: np.arange(1, len(tokens) + 1) @ tokens,
        ),
        (
            {POOLING: {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]}},
            lambda tokens: np.r_[tokens.sum(axis=0) / np.sqrt(len(tokens)), tokens[0]],
        ),
        (
            {POOLING: {"pooling_mode_cls_token": True, "pooling_mode_mean_sqrt_len_tokens": True}},
            lambda tokens: np.r_[tokens[0], tokens.sum(axis=0) / np.sqrt(len(tokens))],
        ),
        (
            {"sentence_bert_config.json": {"max_seq_length": 3}},
            lambda tokens: tokens[:3].mean(axis=0),
        ),
        ({"config.json": {"max_position_embeddings": 2}}, lambda tokens: tokens[:2].mean(axis=0)),
    ],
)
def test_a_models_own_pooling_and_limit_are_followed_whatever_the_padding(tmp_path, files, pooled):
    words, states = sentence_model(tmp_path, **files)
    expected = np.array([pooled(states[list(map(words.index, text.split()))]) for text in TEXTS])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert open_model(str(tmp_path)).vectors(TEXTS) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize("include_prompt", [False, True])
@pytest.mark.parametrize("mode", ["mean", "cls", "weightedmean", "lasttoken"])
def test_a_prompt_is_pooled_unless_the_model_says_not_to(tmp_path, mode, include_prompt, framed):
    """`framed` texts start and end with a special token, as BERT's do."""
    files = {
        POOLING: {"pooling_mode": mode, "include_prompt": include_prompt},
        "config_sentence_transformers.json": {
            "prompts": {"query": "this film "},
            "default_prompt_name": "query",
        },
    }
    words, states = sentence_model(tmp_path, framed=framed, **files)
    frame, expected = ["[UNK]"] * framed, []
    for text in TEXTS:
        tokens = [*frame, "this", "film", *text.split(), *frame]
        own, first = states[list(map(words.index, tokens))], 0 if include_prompt else 2 + framed
        weighted = np.arange(first + 1, len(own) + 1) @ own[first:]
        pooled = {"mean": own[first:].sum(0), "cls": own[first], "lasttoken": own[-1]}
        expected.append((it := pooled.get(mode, weighted)) / np.linalg.norm(it))
    assert open_model(str(tmp_path)).vectors(TEXTS) == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("onnx/model.onnx", None, "lacks onnx/model.onnx"),
        ("tokenizer.json", None, "lacks tokenizer.json"),
        ("onnx/model.onnx", "half a download", "cannot be run"),
        ("tokenizer.json", "{", "cannot be run"),
        ("tokenizer.json", '{"model": 1}', "cannot be run"),
        ("modules.json", '[{"type": "models.Dense", "path": "2"}]', "lacks the Dense layer"),
    ],
)
def test_a_model_that_cannot_be_run_is_a_clear_error(tmp_path, file, content, said):
    sentence_model(tmp_path)
    (tmp_path / file).write_text(content) if content else (tmp_path / file).unlink()
    with pytest.raises(InputError, match=said):
        open_model(str(tmp_path))


def test_nothing_is_downloaded_unasked_and_a_failure_names_the_way_out(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network\nand a second line")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    table = reviews()[["text", "mood"]]
    assert record_of(quick(table, **MOOD)).summary.sentence_revision is None
    with pytest.raises(InputError, match=r"could not be downloaded .*\(no network\)\. Check"):
        quick(table, **MOOD, sentence_model="some/model")
    monkeypatch.setattr(running, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r"\[text\]"):
        quick(table, **MOOD, sentence_model="some/model")


def test_each_text_is_read_once_and_the_saved_study_needs_no_model(tmp_path, monkeypatch):
    sentence_model(folder := tmp_path / "tiny")
    table, read, shares = reviews(14)[["text", "mood"]], [], []
    table = pd.concat([table, table.tail(50), pd.DataFrame({"text": [None]})])
    run = running.SentenceModel._run
    monkeypatch.setattr(running.SentenceModel, "_run", lambda s, it: read.extend(it) or run(s, it))
    study = quick(table, **MOOD, sentence_model=folder, progress=lambda *it: shares.append(it))
    assert len(read) == table.text.nunique()
    assert sum(stage.startswith("Reading 500 texts") for stage, _ in shares) > 1
    assert [report[1] for report in shares] == sorted(report[1] for report in shares)

    fresh = reviews(500, draw=1)
    right = [
        (each.pick().pipeline.predict(fresh) == fresh.mood).mean()
        for each in (study, quick(table, **MOOD))
    ]
    assert right[0] > max(0.88, right[1])
    study.save(tmp_path / "study")
    shutil.rmtree(folder)
    loaded = Study.load(tmp_path / "study")
    loaded.pick({"good": 3, "bad": 1}, exact=True).export(tmp_path / "model.joblib")
    record = record_of(loaded)
    assert record.summary.sentence_revision.startswith("sha256:")
    assert tomllib.loads(recipe_text(record))["sentence_model"] == "tiny"
    again = refit(record, [], lambda *_: None).risks(TODAY)
    assert again.mean() == pytest.approx(loaded.pick().measured.mean(), rel=0.3)


@pytest.fixture(scope="module")
def real():
    try:
        return open_model(SUGGESTED)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def test_the_real_model_gives_its_published_similarities(real):
    """The figures are those that sentence-transformers' quickstart prints for this model."""
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = real.vectors([*texts, "word " * 5000, "天气很好"])
    assert (vectors @ vectors.T)[[0, 0, 1], [1, 2, 2]] == pytest.approx(
        [0.6660, 0.1046, 0.1411], abs=1e-3
    )
    assert len(real.revision) == 40
    assert open_model(f"{SUGGESTED}@{real.revision}").revision == real.revision


@pytest.mark.install
@pytest.mark.parametrize("version", ["0.22.0", "0.23.3"])
def test_these_tests_pass_with_the_tokenizers_that_transformers_needs(tmp_path, version):
    install = [Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--no-deps"]
    place = ["--python", sys.executable, "--target", tmp_path]
    subprocess.run([*install, *place, f"tokenizers=={version}"], check=True)
    script = (
        f"import sys, pytest, tokenizers; assert tokenizers.__version__ == {version!r}; "
        f"sys.exit(pytest.main(['-q', '-p', 'no:cacheprovider', {__file__!r}]))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@pytest.mark.slow
@pytest.mark.skipif(not REVIEWS.exists(), reason="needs the shared tables")
def test_a_hundred_labels_go_far_on_real_reviews(real):
    table = pd.read_csv(REVIEWS).drop_duplicates("sentence").sample(frac=1, random_state=0)
    train, test = table[:2200].copy(), table[2200:]
    train["sentiment"] = train.sentiment.where(np.arange(len(train)) < 100)
    keywords = {"target": "sentiment", "per": "topic", "per_class": True, "free_text": "sentence"}
    study = quick(train, **keywords, sentence_model=SUGGESTED)
    assert (study.pick().pipeline.predict(test) == test.sentiment).mean() > 0.76
    assert record_of(study).summary.sentence_revision == real.revision
