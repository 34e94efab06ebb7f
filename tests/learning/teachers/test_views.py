"""Columns that the teachers see and the model does not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from mol_core import InputError, Study
from mol_core.study.study import record_of
from tests.simulations import quick, reviews

PER_SITE = {"target": "y", "per": "site"}
WIDTH = 12


def patients(labels=40, rows=3000, draw=0):
    """`lab` is nearly the target. The features tell a part of it: their sum over the root."""
    rng = np.random.default_rng(draw)
    x = rng.normal(size=(rows, WIDTH))
    lab = x.sum(axis=1) / np.sqrt(WIDTH) + rng.normal(size=rows)
    table = pd.DataFrame(x).add_prefix("x").assign(lab=lab, site=rng.choice(["a", "b"], rows))
    y = pd.Series(lab + rng.normal(0, 0.2, rows))
    return table.assign(y=y.where(np.arange(rows) < labels))


def excess(study):
    fresh = patients(draw=9).filter(like="x")
    truth = fresh.sum(axis=1) / np.sqrt(WIDTH)
    return ((study.pick().pipeline.predict(fresh) - truth) ** 2).mean()


@pytest.mark.parametrize("teacher", ["linear", "auto", Ridge()])
def test_a_late_column_teaches_a_model_that_does_not_need_it(teacher):
    table = patients(60)
    informed = quick(table, **PER_SITE, teacher_only="lab", teacher=teacher)
    assert excess(informed) < 0.3 * excess(quick(table, **PER_SITE, ignore="lab", teacher=teacher))
    # The best risk is the variance of what the features do not tell.
    assert informed.pick().estimated.to_numpy() == pytest.approx(1.04, abs=0.25)
    assert "lab" not in record_of(informed).summary.features


def test_rows_that_lack_it_are_taught_as_if_it_were_left_out(tmp_path):
    table = patients(400)
    labeled, pool = table[:400], table[400:].drop(columns=["lab", "y"])
    study = quick(
        labeled,
        **PER_SITE,
        teacher_only="lab",
        unlabeled=pool,
        test=patients(200, 200, 1).drop(columns="lab"),
    )
    plain = quick(labeled, **PER_SITE, ignore="lab", unlabeled=pool)
    taught = [record_of(each).pool().label[400:] for each in (study, plain)]
    assert taught[0] == pytest.approx(taught[1])
    assert study.pick().estimated.to_numpy() == pytest.approx(1.04, abs=0.25)
    study.save(tmp_path)
    Study.load(tmp_path).pick({"a": 1, "b": 3}, exact=True).export(tmp_path.parent / "model.onnx")


def test_each_common_pattern_of_gaps_has_its_own_teacher():
    table = patients(60).assign(coin=np.random.default_rng(1).normal(size=3000))
    table.loc[1500:, "lab"] = np.nan
    study = quick(table, **PER_SITE, teacher_only=["lab", "coin"])
    pool = record_of(study).pool()
    taught = pool.label[np.arange(3000), pool.mass.argmax(axis=1), 0]
    truth = table.filter(like="x").sum(axis=1) / np.sqrt(WIDTH)
    assert np.corrcoef(taught[60:1500], table.lab[60:1500])[0, 1] > 0.95
    assert np.corrcoef(taught[1500:], truth[1500:])[0, 1] > 0.5


def test_free_text_can_be_for_teachers_only():
    table = reviews()[["text", "x", "site", "stars"]]
    study = quick(table, target="stars", per="site", free_text="text", teacher_only="text")
    assert study.pick().pipeline.predict(table[["x"]]).shape == (len(table),)
    assert record_of(study).pool().floor.max() < 0.7 < study.pick().measured.min()
    with pytest.raises(InputError, match="add free_text='text'"):
        quick(table, target="stars", per="site", teacher_only="text")


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"teacher_only": "y"}, "is a target"),
        ({"teacher_only": "lab", "ignore": "lab"}, "is left out by"),
        ({"teacher_only": "lba"}, "no column"),
        ({"teacher_only": ["lab", *(f"x{n}" for n in range(WIDTH))]}, "left for the model"),
    ],
)
def test_contradictions_are_refused(keywords, said):
    with pytest.raises(InputError, match=said):
        quick(patients(), **PER_SITE, **keywords)


@pytest.mark.parametrize("form", ["frame", "parquet", "csv"])
def test_a_column_of_lists_is_read_as_vectors(form, tmp_path):
    rng = np.random.default_rng(0)
    good = rng.random(400) < 0.5
    vectors = rng.normal(size=(400, 1100)).astype(np.float32)
    vectors[:, 500:600] += good[:, None]
    table = pd.DataFrame({"x": good + rng.normal(size=400), "v": list(vectors)})
    table["y"], table.loc[399, "v"] = pd.Series(np.where(good, "good", "bad"))[:30], None
    source = table if form == "frame" else tmp_path / f"rows.{form}"
    if form == "parquet":
        table.to_parquet(source)
    elif form == "csv":
        table.assign(v=table.v.map(np.ndarray.tolist, "ignore")).to_csv(source, index=False)
    quick(source, target="y", per_class=True, teacher_only="v").save(tmp_path / "study")
    record = record_of(Study.load(tmp_path / "study"))
    assert (record.pool().mass.argmax(axis=1) == good).mean() > 0.97
    assert record.with_vectors().vectors["v"][:399] == pytest.approx(vectors[:399], abs=1e-5)


def test_lists_of_different_lengths_are_refused():
    table = patients(rows=200).assign(lab=lambda rows: [[x] * (2 + (x > 1)) for x in rows.lab])
    assert any("teacher_only='lab'" in warning for warning in quick(table, **PER_SITE).warnings)
    with pytest.raises(InputError, match="equally many finite numbers"):
        quick(table, **PER_SITE, teacher_only="lab")
