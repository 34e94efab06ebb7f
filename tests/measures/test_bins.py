"""What `by` makes of numbers and dates, on simulated stores."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Rule
from mol_core.cli import build_parser
from mol_core.deciding.rules import one_sided, rule_from
from mol_core.deciding.spellings import as_flags, as_keywords, as_query, from_flags, from_query
from mol_core.measures.quantity import By
from mol_core.study.choice import assessment_of
from tests.choices import bundle
from tests.simulations import quick

NOISY = 7


def stores(rows, draw=0):
    """Sales of stores 1 to 20, one of which is far noisier than the others."""
    rng = np.random.default_rng(draw)
    store, x = rng.integers(1, 21, rows), rng.normal(size=rows)
    age, hour = rng.integers(18, 91, rows), rng.integers(6, 22, rows)
    return pd.DataFrame(
        {
            "store": store,
            "x": x,
            "age": age,
            "sixty": rng.integers(0, 60, rows),
            "tax cut 2020": rng.choice(["had", "none"], rows),
            "day": (pd.Timestamp("2024-01-01") + pd.to_timedelta(age, "D")).astype(str),
            "opens": [f"{own}:{minute:02}" for own, minute in zip(hour, age % 60, strict=True)],
            "sold": 50 + 3 * x + np.where(store == NOISY, 6, 1) * rng.normal(size=rows),
        }
    )


TABLE, FRESH = stores(3000), stores(40_000, 1)


@pytest.fixture(scope="module", params=[(), ("age", "day", "opens", "store")], ids=str)
def study(request):
    return quick(TABLE, target="sold", per_side=True, ignore=request.param, time="none")


def sizes(table):
    return dict(table[table["measure"] == "mae"][["group", "cases"]].to_numpy()[1:].tolist())


def test_each_numbered_store_is_held_to_the_rule(study):
    def covered(choice):
        return (choice.pipeline.predict(FRESH) >= FRESH["sold"]).groupby(FRESH["store"]).mean()

    hiding = study.pick(rules="coverage>=0.85 by store in quarters", confidence=None)
    held = study.choice(hiding.id, rules="coverage>=0.85 by store").rules.iloc[0]
    assert (held["state"], held["group"]) == ("broken", str(NOISY))
    assert covered(hiding)[NOISY] < 0.65
    choice = study.pick(rules="coverage>=0.7 by store", confidence=None)
    assert choice.rules["rule"][0] == "coverage>=0.7 by store" and covered(choice).min() > 0.65
    assert len(sizes(choice.scores("sixty"))) == 60


@pytest.mark.parametrize(
    ("by", "column", "edges", "labels"),
    [
        ("age cut 25, 60", "age", [25, 60], ["under 25", "25 to under 60", "from 60"]),
        ("store cut 10.5", "store", [10.5], ["under 10.5", "from 10.5"]),
        ("x cut -1,1e0", "x", [-1, 1], ["under -1", "-1 to under 1e0", "from 1e0"]),
        ("day cut 2024-02-01", "age", [31], ["before 2024-02-01", "from 2024-02-01"]),
    ],
)
def test_an_edge_starts_a_group_in_scores_the_audit_and_a_check(study, by, column, edges, labels):
    def expected(table):
        ranges = pd.cut(table[column], [-np.inf, *edges, np.inf], right=False, labels=labels)
        return ranges.value_counts().to_dict()

    choice = study.choice(study.pick().id, rules=Rule("mae", at_most=9, by=by))
    assert sizes(choice.scores()) == sizes(study.pick().scores(by)) == expected(TABLE)
    audit = study.audit(choice, by).query("measure == 'MAE' and statistic == 'value'")
    assert dict(zip(audit["group"], audit["rows"], strict=True)) == expected(TABLE)
    assert sizes(choice.check(FRESH[:2000])) == expected(FRESH[:2000])


def test_a_check_names_a_stray_cell_of_a_column_that_is_cut(study):
    choice = study.choice(study.pick().id, rules="mae<=9 by age cut 40")
    with pytest.raises(InputError, match="'age' holds numbers, but also 'old'"):
        choice.check(FRESH[:50].assign(age=[*map(str, range(49)), "old"]))


def test_times_of_day_are_cut_at_a_time(study):
    early = int((TABLE["opens"].str.partition(":")[0].astype(int) < 9).sum())
    found = sizes(study.pick().scores("opens cut 9:00"))
    assert found == {"before 9:00": early, "from 9:00": len(TABLE) - early}


def test_an_automatic_cut_is_spelled_out_and_new_rows_keep_its_edges(study):
    choice = study.pick(rules="mae<=9 by age")
    edges = np.quantile(TABLE["age"], [0.25, 0.5, 0.75], method="lower")
    ranges = [f"{low + 1} to {high}" for low, high in zip([17, *edges], [*edges, 90], strict=True)]
    note = f"are {'; '.join(ranges)}."
    (line,), card = assessment_of(choice).standing(), bundle(choice).read("MODEL_CARD.md").decode()
    for text in (line, card):
        assert "mae<=9 by age in quarters" in text and note in text
    old = FRESH[FRESH["age"] > edges[1]][:2000]
    last = int((old["age"] > edges[2]).sum())
    assert sizes(choice.check(old)) == {ranges[2]: len(old) - last, ranges[3]: last}
    assert len(sizes(choice.scores("store in quarters"))) == 4


def test_bins_come_back_whole_through_every_spelling(study):
    rules = ["mae<=9 by age cut 25,60", "mae_gap<=9 by age cut 25,60 where store=1|2"]
    chosen = assessment_of(study.pick(rules=rules, best="coverage_gap"))
    record, decision = chosen.record, chosen.decision
    assert list(map(str, decision.rules)) == rules
    assert str(decision.best) == "coverage_gap by age cut 25,60"
    flags = build_parser().parse_args(["scores", "s", *as_flags(record, decision)])
    assert from_flags(record, vars(flags)) == decision
    assert from_query(record, as_query(record, decision)) == decision
    assert assessment_of(study.choice(**as_keywords(record, decision))).decision == decision


@pytest.mark.parametrize("bins", ["", "in quarters", "cut 1,2"])
@pytest.mark.parametrize("name", ["age", "a cut 5", "sales in quarters", "a where b", 'a"', "cut"])
def test_any_name_and_its_bins_read_back(name, bins):
    text = f"mae<=1 by {By(name, bins)} where a=b"
    assert one_sided(text)[0].quantity.split == (name, bins) and str(rule_from(text)) == text


def test_a_name_that_ends_as_bins_do_is_still_a_column(study):
    for rule in ("mae<=9 by tax cut 2020", Rule("mae", at_most=9, by="tax cut 2020")):
        choice = study.pick(rules=rule)
        assert choice.rules["rule"][0] == 'mae<=9 by "tax cut 2020"'
        assert set(sizes(choice.scores())) == {"had", "none"}
    assert set(study.audit(choice, "tax cut 2020")["group"].dropna()) == {"had", "none"}


@pytest.mark.parametrize(
    ("by", "said"),
    [
        ("age cut 60,25", "rising values"),
        ("age cut 1,000", "commas only between them"),
        ("age cut 250", "all rows in one group; cut within 18 to 90"),
        ("age cut 1e999", "Cannot cut 'age' at '1e999'"),
        ("age cut old", "for bins, write 'age in quarters' or as in 'age cut 25,60'"),
        ("age in thirds", "for bins, write"),
        ("day cut 01/02/2024", "write as in 'cut 2024-07-01'"),
        ('"tax cut 2020" in quarters', "holds categories"),
        ("objective in quarters", "The objectives have no ranges"),
        ("store in quarters where store=3", "no two values on these rows"),
    ],
)
def test_bins_that_cannot_be_made_say_why(study, by, said):
    with pytest.raises(InputError, match=said):
        study.pick(rules=f"mae<=9 by {by}")


def test_an_ignored_column_is_read_with_the_studys_options():
    table = TABLE[:600].assign(odd=TABLE["age"].astype(str).mask(TABLE.index == 5, "old"))
    study = quick(table, target="sold", per_side=True, ignore=["odd", "age"], text="age")
    with pytest.raises(InputError, match="'odd' holds numbers, but also 'old'"):
        study.pick().scores("odd in quarters")
    with pytest.raises(InputError, match="holds categories"):
        study.pick().scores("age in quarters")
    study = quick(table, target="sold", per_side=True, ignore="odd", missing="old")
    assert list(sizes(study.pick().scores("odd")).values())[4:] == [1]
