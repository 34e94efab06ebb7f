"""What an update takes a table's rows for: new, labeled, corrected or known."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Study
from mol_core.problem.preparing import pool
from mol_core.study.study import record_of
from tests.simulations import clinic, quick

ASKED = {"target": "sick", "per": "site"}


def counts(study):
    done = study.last_update
    return done.new, done.labeled, done.corrected, done.known


def rows_of(study):
    return record_of(study).problem.table


@pytest.fixture(scope="module")
def truth():
    return clinic(700, 700).assign(id=np.arange(700) + 1000)


def hidden(table, labels):
    return table.assign(sick=table["sick"].where(np.arange(len(table)) < labels))


@pytest.fixture(scope="module")
def study(truth):
    return quick(hidden(truth[:600], 150), **ASKED)


def flipped(rows):
    return rows.assign(sick=rows["sick"].map({"yes": "no", "no": "yes"}))


@pytest.mark.parametrize("way", ["cells", "cells without the id", "key", "csv", "excel"])
def test_an_update_gives_the_study_of_the_joined_table(study, truth, way, tmp_path):
    given = pd.concat([truth[10:20], flipped(truth[:3]), truth[150:200], truth[600:]])
    table = given.sample(frac=1, random_state=0).sort_values("id", key=lambda ids: ids.clip(1599))
    if way == "cells without the id":
        table = table.drop(columns="id")
    elif way == "csv":
        table.to_csv(table := tmp_path / "new.csv", index=False, sep=";", decimal=",")
    elif way == "excel":
        table.to_excel(table := tmp_path / "new.xlsx", index=False)
    newer = study.update(table, key="id" if way == "key" else None, progress=False)
    assert counts(newer) == (100, 50, 3, 10)
    joined = pd.concat([flipped(truth[:3]), hidden(truth[3:600], 197), truth[600:]])
    fresh = quick(joined, **ASKED)
    assert rows_of(newer)["sick"].equals(rows_of(fresh)["sick"])
    numbers = [each.front.select_dtypes(float) for each in (newer, fresh)]
    pd.testing.assert_frame_equal(*numbers, rtol=1e-6)
    assert rows_of(study)["sick"].count() == 150


def test_a_key_needs_only_the_labels_and_corrects_other_cells(study, truth):
    assert counts(study.update(truth[["id", "sick"]][140:170], key="id", progress=False)) == (
        0,
        20,
        0,
        10,
    )
    newer = study.update(
        pd.DataFrame({"id": [1000.0, 1001.0], "x": [9.0, None]}), key="ID", progress=False
    )
    assert counts(newer) == (0, 0, 1, 1)
    assert rows_of(newer)["x"][:2].tolist() == [9.0, truth["x"][1]]


def test_an_empty_label_erases_none(study, truth):
    newer = study.update(hidden(truth[:100], 0), progress=False)
    assert counts(newer) == (0, 0, 0, 100)
    assert newer.front.equals(study.front)


@pytest.mark.parametrize(
    ("change", "key", "cause"),
    [
        (lambda t: t[["id", "sick"]][590:610], "id", "10 of the table's rows .* lack 'x', 'z'"),
        (lambda t: t[["id", "sick"]][:9], None, "nor by a `key=`"),
        (lambda t: t[590:620].assign(z=None), None, "as new rows they lack 'z'"),
        (lambda t: t[600:].replace({"site": {"north": "north."}}), None, "differ only in a period"),
        (lambda t: t[:9], "site", "Several rows have"),
        (lambda t: t[:9].drop(columns="id"), "id", "has no 'id'"),
        (lambda t: t[:9], "nothing", "nothing"),
        (lambda t: pd.concat([t[:9], flipped(t[:1])]), "id", "twice, with different 'sick'"),
        (lambda t: t[200:209].assign(sick="maybe"), None, "include 'maybe'"),
        (lambda t: pd.DataFrame({"a": [1]}), None, "any of the study's columns"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(study, truth, change, key, cause):
    with pytest.raises(InputError, match=cause):
        study.update(change(truth), key=key, progress=False)


def test_a_misnamed_target_is_named(study, truth):
    newer = study.update(truth[600:].rename(columns={"sick": "label"}), progress=False)
    assert "no column 'label'" in str(newer.last_update)


def coarse(rows, levels, draw):
    table = clinic(rows, rows, draw)
    return table.assign(x=(table["x"] * levels).round(), z=(table["z"] * levels).round())


def test_look_alikes_among_new_rows_stay_new():
    study = quick(hidden(coarse(600, 6, 0), 200), **ASKED)
    newer = study.update(coarse(300, 6, 1), progress=False)
    assert counts(newer) == (300, 0, 0, 0)
    assert "no more than chance" in str(newer.last_update)
    assert counts(study.update(coarse(600, 6, 0)[200:300], progress=False)) == (0, 100, 0, 0)


def test_where_most_rows_look_alike_it_asks_unless_the_table_is_whole():
    table = coarse(600, 0.5, 0)
    study = quick(hidden(table, 300), **ASKED)
    with pytest.raises(InputError, match="key='none'"):
        study.update(coarse(100, 0.5, 1), progress=False)
    assert counts(study.update(coarse(100, 0.5, 1), key="none", progress=False)) == (100, 0, 0, 0)
    assert counts(study.update(hidden(table, 400), progress=False)) == (0, 100, 0, 500)


def test_test_rows_stay_test_rows(truth):
    study = quick(hidden(truth[:500], 100), test=truth[500:600], **ASKED)
    newer = study.update(pd.concat([truth[550:650], truth[100:120]]), progress=False)
    assert counts(newer) == (50, 20, 0, 50)
    test = record_of(newer).problem.rows.test
    assert rows_of(newer)["id"][test].astype(int).tolist() == truth["id"][500:600].tolist()


@pytest.mark.parametrize("without", [[], ["id"]])
def test_labeled_rows_that_the_unlabeled_table_repeats_count_once(truth, without):
    study = quick(truth[:150], unlabeled=truth.drop(columns=["sick", *without]), **ASKED)
    whole = quick(hidden(truth, 150), **ASKED)
    assert record_of(study).summary.pool_size == 700
    assert np.allclose(study.pick().estimated, whole.pick().estimated)
    assert any("150 rows of the unlabeled table" in each for each in study.warnings)


def test_look_alikes_in_the_unlabeled_table_all_count():
    pool_rows = coarse(500, 2, 1).drop(columns="sick")
    study = quick(coarse(150, 2, 0), unlabeled=pool_rows, **ASKED)
    assert record_of(study).summary.pool_size == 650


def test_a_sampled_pool_is_given_again_and_counts_once(truth, monkeypatch):
    monkeypatch.setattr(pool, "POOL_SAMPLE", 300)
    study = quick(hidden(truth, 100), **ASKED)
    sheet = study.to_label(40)
    sheet["sick"] = truth.set_index("id")["sick"][sheet["id"]].to_numpy()
    with pytest.raises(InputError, match=r"sample of its 700 rows.*unlabeled"):
        study.update(sheet, progress=False)
    newer = study.update(sheet, unlabeled=hidden(truth, 100), progress=False)
    assert record_of(newer).summary.pool_size == 700
    assert rows_of(newer)["sick"].count() == 140
    assert rows_of(newer)["id"].is_unique


def test_the_new_models_read_raw_cells_as_the_old_ones_did(tmp_path):
    rng, table = np.random.default_rng(0), clinic(150, 400)
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 300, 400), "D")
    table = table.assign(
        sick=table["sick"].map({"yes": "true", "no": "false"}),
        day=days.strftime("%d/%m/%Y"),
        hour=[f"{h}:{m:02}" for h, m in rng.integers(0, 24, (400, 2))],
        quarter=[f"2024-Q{q}" for q in rng.integers(1, 5, 400)],
        code=rng.choice(["007", "7", "12"], 400),
        dose=rng.choice([-999, 1, 2, 3], 400),
        smokes=rng.choice(["TRUE", "FALSE"], 400),
    )
    table.to_csv(path := tmp_path / "table.csv", sep=";", decimal=",", index=False)
    quick(path, **ASKED, text="code", missing="-999", time="none").save(tmp_path / "study")
    path.rename(path := tmp_path / "moved.csv")
    study = Study.load(tmp_path / "study")
    newer = study.update(progress=False)
    assert record_of(newer).problem.columns == record_of(study).problem.columns
    assert newer.front.equals(study.front)
    assert counts(study.update(path, progress=False)) == (0, 0, 0, 400)
    raw = pd.read_csv(path, sep=";", dtype=str)
    assert (
        newer.pick().pipeline.predict_proba(raw).tolist()
        == study.pick().pipeline.predict_proba(raw).tolist()
    )


def test_an_answer_can_be_changed_without_the_table(truth):
    table = hidden(truth, 200)
    study = quick(table, **ASKED, ignore="z")
    changed = {"per": "sex", "per_class": True, "ignore": "x", "max_models": 30}
    newer, fresh = study.update(progress=False, **changed), quick(table, target="sick", **changed)
    assert newer.names == fresh.names
    assert np.allclose(newer.pick().estimated, fresh.pick().estimated)
