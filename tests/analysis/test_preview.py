"""What a table holds, and what a recipe would make of it."""

import pandas as pd
import pytest

from mol_core import InputError
from mol_core.analysis.preview import column_names, column_table, open_preview, plan
from mol_core.problem.recipe import Recipe
from mol_core.tables.columns import ReadOptions

TABLE = pd.DataFrame(
    {
        "patient_id": range(40),
        "age": [20.5 + n for n in range(40)],
        "note": ["a", "b"] * 20,
        "site": ["north"] * 24 + ["south"] * 16,
        "sick": ["yes", "no", "no", None] * 10,
    }
)


def test_columns_get_a_type_a_use_and_a_count_of_empty_cells():
    found = open_preview(TABLE, ReadOptions(), ignored=["note"])
    planned = plan(Recipe(TABLE, "sick", per="site", ignore="note"))
    assert column_table(found, planned).iloc[:, :4].to_numpy().tolist() == [
        ["patient_id", "", "Left out: looks like an id", 0],
        ["age", "Number", "Input", 0],
        ["note", "", "Left out", 0],
        ["site", "Category", "Groups", 0],
        ["sick", "Category", "To predict", 10],
    ]
    assert (found.classes("SICK"), found.classes("age")) == (("no", "yes"), ())
    assert found.groupings() == ["note", "site", "sick"]


def test_a_plan_counts_labeled_and_unlabeled_rows_of_both_tables():
    more = TABLE.tail(5).drop(columns="sick").assign(age=70.5)
    planned = plan(Recipe(TABLE, "sick", per="site", per_class=True, unlabeled=more))
    assert (planned.labeled, planned.unlabeled) == (30, 15)
    assert [(row.title, row.labeled, row.unlabeled) for row in planned.objectives] == [
        ("north, sick = no", 12, 6),
        ("north, sick = yes", 6, 6),
        ("south, sick = no", 8, 9),
        ("south, sick = yes", 4, 9),
    ]


def test_the_names_are_known_even_when_a_cell_is_refused(tmp_path):
    path = tmp_path / "table.csv"
    TABLE.assign(age=[*range(39), "old"]).to_csv(path, index=False)
    with pytest.raises(InputError, match="'old'"):
        open_preview(path, ReadOptions())
    assert column_names(path, ReadOptions()) == tuple(TABLE.columns)


def test_a_table_without_rows_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="no rows"):
        open_preview(tmp_path / "table.csv", ReadOptions())
