import shutil

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError
from mol_core.analysis.preview import plan
from mol_core.problem.holding_out.twins import copied_test_rows
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from tests.simulations import groups


def prepared(table, **keywords):
    return prepare(Recipe(table, "y", "group", **keywords))


def rows(draw, count=2):
    return groups(count, labels=50, rows=50, classes=2, draw=draw)


@pytest.mark.parametrize("role", ["test", "unlabeled"])
@pytest.mark.parametrize("per_class", [False, True])
@pytest.mark.parametrize("spelled", [{"c0": 0, "c1": 1}, {"c0": "c0", "c1": "c-1"}])
def test_labels_that_are_spelled_otherwise_are_refused(role, per_class, spelled):
    second = rows(1).assign(y=lambda table: table["y"].map(spelled))
    with pytest.raises(InputError, match=f"in the {role} table include .* are 'c0', 'c1'"):
        prepared(rows(0), per_class=per_class, **{role: second})


def test_test_rows_that_are_left_out_are_counted():
    test = rows(1, count=3)
    test.loc[:6, "y"] = None
    assert prepared(rows(0), test=test).notices == (
        "In the test table, 7 of 150 rows have no label and were left out.",
        "In the test table, 50 of 150 rows belong to no objective and were left out: their "
        "'group' is 'g2'.",
    )


@pytest.mark.parametrize("role", ["test", "unlabeled"])
@pytest.mark.parametrize("late", [False, True])
def test_an_error_names_its_file(tmp_path, monkeypatch, role, late):
    monkeypatch.setattr("mol_core.tables.limits.CHUNK_ROWS", 20)
    second = rows(1).assign(x0=[1] * 99 + ["many"]) if late else rows(1).drop(columns="x0")
    second.to_csv(tmp_path / "june.csv", index=False)
    with pytest.raises(InputError, match=f"he {role} table 'june.csv'.*'x0'"):
        prepared(rows(0), **{role: tmp_path / "june.csv"})


def test_labels_in_the_unlabeled_table_are_mentioned():
    assert "100 rows have a label in 'y'" in prepared(rows(0), unlabeled=rows(1)).notices[0]
    assert prepared(rows(0), unlabeled=rows(1).drop(columns="y")).notices == ()


def test_respelled_categories_are_mentioned_and_rare_ones_are_not():
    rng = np.random.default_rng(0)
    table, test = (
        rows(draw).assign(shop=rng.zipf(1.5, 100).astype(str).astype(object) + "#")
        for draw in (0, 1)
    )
    assert prepared(table, test=test, text="shop").notices == ()
    (notice,) = prepared(table, test=test.assign(shop="no. " + test["shop"]), text="shop").notices
    assert "100 of 100 rows have a 'shop' that the main table lacks" in notice


def test_the_plan_counts_each_tables_rows_per_objective():
    second = {"unlabeled": rows(1).drop(columns="y")[20:], "test": rows(2)[:60]}
    planned = plan(Recipe(rows(0), "y", "group", **second)).objectives
    assert [list(objective.by_table.values()) for objective in planned] == [
        [50, 30, 50],
        [50, 50, 10],
    ]


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


def held_out(found):
    return found.problem.table["x0"][found.problem.rows.test].tolist()


@pytest.mark.parametrize("first", ["train", "2024"])
def test_each_table_has_its_own_sheet(tmp_path, first):
    sheets = {first: rows(0), "pool": rows(1).drop(columns="y"), "later": rows(2)}
    book = workbook(tmp_path / "a.xlsx", **sheets)
    copy = shutil.copy(book, tmp_path / "b.xlsx")
    found = prepared(book, sheet=first, test=copy)
    assert held_out(found) == pytest.approx(rows(2)["x0"].tolist())
    assert "Read the sheet 'later'" in found.notices[0]
    with pytest.raises(InputError, match=r"'pool', 'later'.*unlabeled_sheet="):
        prepared(book, sheet=first, unlabeled=book)
    found = prepared(book, sheet=first, unlabeled=book, unlabeled_sheet="pool")
    assert (found.problem.pool_size, found.problem.any_label.sum()) == (200, 100)
    with pytest.raises(InputError, match=r"'a.xlsx'.*no sheet 'other'.*test_sheet="):
        prepared(book, sheet=first, test=book, test_sheet="other")


def test_the_training_sheet_is_never_the_test_table_unasked(tmp_path):
    book = workbook(tmp_path / "a.xlsx", data=rows(0), pool=rows(1).drop(columns="y"))
    with pytest.raises(InputError, match=r"training sheet.*test_sheet="):
        prepared(book, test=book)


def test_another_workbook_is_read_from_the_sheet_of_the_same_name(tmp_path):
    first, second = (
        workbook(tmp_path / f"{draw}.xlsx", raw=rows(9), clean=rows(draw)) for draw in (0, 1)
    )
    assert held_out(prepared(first, sheet="clean", test=second)) == pytest.approx([*rows(1)["x0"]])


def people(seed, count, dummies):
    rng = np.random.default_rng(seed)
    codes = rng.geometric(0.55, size=(count, 7)).clip(max=5)
    table = pd.DataFrame(codes).add_prefix("x").astype(str) + "."
    table = pd.get_dummies(table, dtype=int) if dummies else table + "x"
    chance = codes.sum(axis=1) / 30
    return table.assign(group=rng.integers(2, size=count), y=rng.random(count) < chance)


@pytest.mark.parametrize("dummies", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_people_who_share_coarse_features_are_no_copies_but_copies_are(seed, dummies):
    table, test = people(seed, 1500, dummies), people(seed + 10, 1000, dummies)
    assert copied_test_rows(prepared(table, test=test).problem) == 0
    mixed = pd.concat([test[:500], table[:500]])
    assert copied_test_rows(prepared(table, test=mixed).problem) == pytest.approx(500, abs=80)


def test_one_copy_of_a_finely_measured_row_is_found_even_among_repeats():
    table = pd.concat([groups(labels=120)] * 3).assign(y=np.arange(720.0))
    test = pd.concat([groups(labels=120, draw=1), table[:1].assign(y=0.5)])
    assert copied_test_rows(prepared(table, test=test).problem) == 1
