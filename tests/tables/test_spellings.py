"""Which cells are one category, and which are codes."""

import pandas as pd
import pytest


def table_of(counts):
    return pd.DataFrame({"x": [cell for cell, count in counts.items() for _ in range(count)]})


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"male": 20, "Male": 21, "MALE": 1, "Female": 9}, {"Male": 42, "Female": 9}),
        ({"NewYork": 2, "New York": 9, "new  york": 1}, {"New York": 12}),
        ({"STRASSE": 2, "Straße": 9}, {"Straße": 11}),
        # A slip among grades.
        ({"A": 50, "a": 3, "B": 50}, {"A": 53, "B": 50}),
        # Two sources, each with its habit.
        ({"M": 30, "F": 30, "m": 20, "f": 20}, {"M": 50, "F": 50}),
        ({"NY": 30, "CA": 30, "ny": 20, "ca": 20}, {"NY": 50, "CA": 50}),
        ({"No": 30, "no": 20, "Yes": 40, "yes": 30}, {"No": 50, "Yes": 70}),
        ({"P001": 9, "p001": 8}, {"P001": 17}),
        ({"A 1": 20, "A1": 21}, {"A1": 41}),
        ({"FedEx": 30, "FedEX": 1}, {"FedEx": 31}),
    ],
)
def test_spellings_are_one_category_under_the_commonest(read, counts, expected):
    table = read(table_of(counts), ["x"])
    assert table.frame()["x"].value_counts().to_dict() == expected
    assert "as one. To keep them apart, use text='x'" in table.notices[0]
    assert read(table_of(counts), text=("x",)).frame()["x"].value_counts().to_dict() == counts


@pytest.mark.parametrize(
    "counts",
    [
        {"a": 30, "A": 40, "b": 20, "B": 25, "c": 1, "C": 30},
        {"AA": 25, "Aa": 50, "aa": 25},
        {"mW": 20, "MW": 30, "kW": 30},
        {"001A0xBcD": 2, "001A0xBcd": 3, "001A0yQrs": 2},
    ],
)
def test_codes_stay_apart(read, counts):
    table = read(table_of(counts), ["x"])
    assert table.frame()["x"].value_counts().to_dict() == counts
    assert "as two codes" in table.notices[0]


def test_the_commonest_spelling_is_of_all_chunks(read, small_chunks):
    text = "x,y\n" + "red,1\n" * 30 + "Red,1\n" * 40
    assert set(read(text, ["x"]).frame()["x"]) == {"Red"}
