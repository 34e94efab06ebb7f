"""Sheets of rows to label, and the weights of the labels that come back."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mol_core import InputError, Study
from mol_core.study.study import record_of
from mol_core.tables.safe_csv import to_csv
from tests.simulations import clinic, quick

RULE = "recall>=0.8 by sex"


def simulated(rows, draw=0):
    """A third are women, of whom few are sick."""
    rng = np.random.default_rng(draw)
    woman, x = rng.random(rows) < 1 / 3, rng.normal(size=rows)
    sick = rng.logistic(size=rows) < 2 * x - 3 * woman
    cells = {"id": np.arange(rows), "x": x, "sex": np.where(woman, "f", "m")}
    return pd.DataFrame(cells | {"sick": np.where(sick, "yes", "no")})


def learned(truth, labeled, **keys):
    table = truth.assign(sick=truth["sick"].where(labeled))
    return quick(table, target="sick", per_class=True, max_models=20, **keys)


def filled(sheet, truth):
    return sheet.assign(sick=truth["sick"][sheet["id"]].to_numpy())


def weights_of(study):
    problem = record_of(study).problem
    labeled = problem.any_label
    return problem.table[labeled].assign(weight=problem.stands_for(0, labeled)[labeled])


@pytest.fixture(scope="module")
def truth():
    return simulated(4000)


@pytest.fixture(scope="module")
def study(truth):
    return learned(truth, truth["id"] < 200)


def test_a_sheet_has_the_studys_own_unlabeled_rows_as_the_table_had_them(study, truth):
    sheet = study.to_label(300, rules=[RULE])
    assert list(sheet) == ["study_row", "id", "x", "sex", "sick"]
    assert sheet["id"].is_unique and sheet["id"].min() >= 200 and sheet["sick"].isna().all()
    own = truth.loc[sheet["id"], ["id", "x", "sex"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(sheet[["id", "x", "sex"]], own)
    assert sheet.equals(study.to_label(300, rules=[RULE]))


def test_labels_go_where_the_measure_has_the_fewest_cases(study, truth):
    def women(**asked):
        return (study.to_label(300, **asked)["sex"] == "f").mean()

    assert women(rules=[RULE]) > 0.8
    assert 0.45 < women(rules=["accuracy>=0.6 by sex"]) < 0.7
    assert women(rules=["accuracy>=0.6 where sex=m"]) == 0
    assert women() == pytest.approx(1 / 3, abs=0.08)


def test_within_a_group_the_draw_is_random(study, truth):

    sheet = study.to_label(400, rules=[RULE])
    own, rest = (each[each["sex"] == "f"] for each in (sheet, truth[200:]))
    assert all(stats.ks_2samp(own[name], rest[name]).pvalue > 0.01 for name in ("x", "id"))


def test_a_sheet_of_the_advised_size_has_the_advised_rows():
    truth = clinic(3000, 3000).assign(id=np.arange(3000))
    study, rule = learned(truth, truth["id"] < 120), "accuracy>=0.7 by site"
    with pytest.raises(InputError, match="would settle it") as refused:
        study.pick(rules=[rule])

    advised = {
        site: int(count)
        for count, site in re.findall(r"(\d+) more labels of '(\w+)'", str(refused.value))
    }
    assert f"to_label({sum(advised.values())})" in str(refused.value)
    drawn = study.to_label(sum(advised.values()), rules=[rule])["site"].value_counts()
    assert drawn.to_dict() == pytest.approx(advised, rel=0.06)


@pytest.mark.parametrize(
    "back", ["whole", "two columns", "without its row", "mangled", "first half"]
)
def test_labels_from_a_sheet_are_weighted_by_how_they_were_drawn(study, truth, back, tmp_path):
    study.save(tmp_path / "study")
    sheet = filled(Study.load(tmp_path / "study").to_label(300, rules=[RULE]), truth)
    sheet = {
        "two columns": sheet[["study_row", "sick"]],
        "without its row": sheet.drop(columns="study_row"),
        "mangled": sheet.assign(x="1.23E+11"),
        "first half": sheet.assign(sick=sheet["sick"][:150]),
    }.get(back, sheet)
    (tmp_path / "sheet.csv").write_text(to_csv(sheet))
    newer = Study.load(tmp_path / "study").update(tmp_path / "sheet.csv", progress=False)
    assert (newer.last_update.new, newer.last_update.labeled) == (0, sheet["sick"].count())
    assert record_of(newer).summary.pool_size == len(truth)
    rows = weights_of(newer)
    assert rows["sick"].tolist() == truth["sick"][rows["id"].astype(int)].tolist()
    expected = truth["sex"].value_counts(normalize=True) / rows["sex"].value_counts(normalize=True)
    assert np.allclose(rows["weight"], rows["sex"].map(expected))
    assert not record_of(newer).doubts


def test_the_draw_is_remembered_through_later_updates(study, truth):
    once = study.update(filled(study.to_label(200, rules=[RULE]), truth), progress=False)
    sheet = filled(once.to_label(200, rules=["accuracy>=0.7 by x cut 1.5"]), truth)
    more = simulated(500, 1).assign(id=np.arange(4000, 4500), sick=None)
    rows = weights_of(once.update(more, progress=False).update(sheet, progress=False))
    pool = pd.concat([truth, more])
    shares = pool.groupby(["sex", pool["x"] >= 1.5]).size() / len(pool)
    found = rows.groupby(["sex", rows["x"] >= 1.5])["weight"].sum() / rows["weight"].sum()
    assert np.allclose(found, shares)


def test_a_sheet_beside_labels_that_were_drawn_by_class_gives_each_groups_true_share(truth):
    place = truth.groupby("sick").cumcount()
    shares = truth["sick"].value_counts(normalize=True).to_dict()
    study = learned(truth, place < 150, class_shares=shares)
    rows = weights_of(
        study.update(filled(study.to_label(500, rules=[RULE]), truth), progress=False)
    )
    for sex, own in rows.groupby("sex"):
        true = (truth["sick"][truth["sex"] == sex] == "yes").mean()
        assert np.average(own["sick"] == "yes", weights=own["weight"]) == pytest.approx(
            true, abs=0.025
        )


def test_a_sheet_on_which_only_one_kind_of_row_was_labeled_is_not_taken_for_random(study, truth):
    sheet = filled(study.to_label(1000), truth)
    newer = study.update(sheet[sheet["x"] > 0], progress=False)
    assert "next to no row is labeled" in record_of(newer).doubts[0]


def test_a_sheet_of_another_study_is_refused_without_its_cells(study):
    other = learned(truth := simulated(600, 2), truth["id"] < 100)
    sheet = filled(other.to_label(30), truth)
    with pytest.raises(InputError, match="Give a sheet of this study"):
        study.update(sheet[["study_row", "sick"]], progress=False)


def test_text_that_looks_like_a_formula_comes_back(truth):
    table = truth[:500].assign(sex=truth["sex"].map({"f": "=f", "m": "+1+m"}))
    study = learned(table, table["id"] < 100)
    sheet = pd.read_csv(io.StringIO(to_csv(study.to_label(40))))
    assert study.update(filled(sheet, truth), progress=False).last_update.labeled == 40


@pytest.mark.parametrize("rows", [0, -1, 2.5, "9", True])
def test_a_bad_number_of_rows_is_refused(study, rows):
    with pytest.raises(InputError, match="whole number"):
        study.to_label(rows)


def test_a_sheet_ends_with_the_unlabeled_rows(truth):
    study = learned(truth[:130], truth["id"][:130] < 100)
    sheet = filled(study.to_label(500, rules=[RULE]), truth)
    assert sorted(sheet["id"]) == list(range(100, 130))
    with pytest.raises(InputError, match="Every row"):
        study.update(sheet, progress=False).to_label(5)
