"""Labels that were not drawn at random stand for the pool, or nothing is vouched for."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError, Objective, Study
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.record.record import Record
from mol_core.study.study import evaluator_of, record_of
from tests.simulations import quick, reviews

KEYS = {"target": "sick", "per": "site", "per_class": True}


def people(rows, draw=0):
    """A quarter are sick. The south is a third of the rows, and far easier than the north."""
    rng = np.random.default_rng(draw)
    south, sick = rng.random(rows) < 1 / 3, rng.random(rows) < 0.25
    signs = rng.normal((np.where(south, 2.0, 0.7) * sick)[:, None], size=(rows, 4))
    table = pd.DataFrame(signs).add_prefix("sign").assign(age=rng.integers(20, 80, rows))
    return table.assign(site=np.where(south, "south", "north"), sick=np.where(sick, "yes", "no"))


def only(table, labeled, target="sick"):
    return table.assign(**{target: table[target].where(np.asarray(labeled))})


def by_class(draw=0, each=200):
    labeled = people(2000, 1000 + draw).groupby("sick").head(each)
    return pd.concat([labeled, people(3000, draw).drop(columns="sick")], ignore_index=True)


def prepared(table, **keys):
    return prepare(Recipe(table, **KEYS | keys))


def weights(problem, t=0):
    return problem.stands_for(t, problem.full.training) * problem.labeled(problem.tasks[t].target)


def measured(choice, measure):
    scores = choice.scores()
    row = scores[scores.measure.str.startswith(measure) & (scores.group == "(all)")].iloc[0]
    return row.value, row.low, row.high


def test_a_group_that_is_labeled_in_full_counts_by_its_share_of_the_pool(tmp_path):
    table, fresh = people(3000), people(20_000, 1)
    table = only(table, (table.index < 600) | (table.site == "south"))
    quick(table, max_models=20, **KEYS).save(tmp_path / "s")
    choice = Study.load(tmp_path / "s").pick()
    by_site = choice.scores(by="site").set_index(["measure", "group"]).value["accuracy"]
    mix = table.site.value_counts(normalize=True)
    assert by_site["(all)"] == pytest.approx(mix @ by_site[mix.index])
    _, low, high = measured(choice, "accuracy")
    labels = table.dropna().site.value_counts(normalize=True)
    assert low < (choice.pipeline.predict(fresh) == fresh.sick).mean() < high
    assert labels @ by_site[labels.index] > high


def test_an_objective_over_all_groups_has_their_mix_too():
    table = people(3000)
    table = only(table, (table.index < 300) | (table.site == "south"))
    objectives = [Objective("all", "sick"), Objective("south", "sick", rows={"site": "south"})]
    problem = prepare(Recipe(table, objectives=objectives)).problem
    own, south = problem.label_weights(0, problem.full.training), problem.table.site == "south"
    assert np.average(south, weights=own) == pytest.approx(south.mean())


def test_class_shares_are_estimated_with_an_error_that_covers_the_truth():
    scores, shares = [], []
    for draw in range(20):
        problem = prepared(by_class(draw)).problem
        own, sick = weights(problem), np.nan_to_num(problem.labels["sick"][:, 0])
        share = np.average(sick, weights=own)
        shifts = problem.label_shifts(0, np.arange(len(own))) @ (own * (sick - share)) / own.sum()
        scores.append((share - 0.25) / np.linalg.norm(shifts))
        shares.append(share)
    assert np.mean(shares) == pytest.approx(0.25, abs=0.03)
    assert 0.3 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_precision_of_labels_by_class_is_that_of_fresh_rows(tmp_path):
    quick(by_class(), max_models=20, **KEYS).save(tmp_path / "s")
    study, fresh = Study.load(tmp_path / "s"), people(20_000, 1)
    assert any("drawn by class: 'yes' is 50% of them" in said for said in study.warnings)
    choice = study.pick(rules="precision>=0.7", best="recall")
    truth = (fresh.sick[choice.pipeline.predict(fresh) == "yes"] == "yes").mean()
    value, low, high = measured(choice, "precision")
    assert max(low, 0.7) < truth < high
    assert value == pytest.approx(choice.rules.value[0])
    # Known shares leave less doubt.
    told = quick(by_class(), max_models=20, class_shares={"yes": 0.25}, **KEYS)
    spans = [np.ptp(measured(each.at_cutoff(0.3), "precision")[1:]) for each in (told, study)]
    assert spans[0] < spans[1]


def test_the_band_allows_for_estimated_shares_as_a_measures_interval_does():
    def widths(**keys):
        study = quick(by_class(), target="sick", per="site", max_models=6, **keys)
        choice, evaluator = study.pick(), evaluator_of(study)
        model = evaluator.record.models.index[choice.id]
        risk = evaluator.table(
            Quantity("risk", by="objective"), Candidates.product(np.array([model]))
        )
        errors = evaluator.record.by_model("measured", "errors", [model])[0]
        assert errors == pytest.approx(
            (np.sqrt(risk.measured.variance) / risk.measured.value)[:, 0]
        )
        return np.log(choice.high / choice.low)

    factors = widths() / widths(class_shares={"north/yes": 0.25, "south/yes": 0.25})
    # The north has a weak sign, which says little about its shares.
    assert 1.3 < factors["north"] < 4


def test_a_tie_alone_widens_the_intervals_and_leaves_the_teachers_be():
    table = people(8000).groupby("sick").head(1000)
    found = prepared(only(table, table.groupby("sick").cumcount() < 100))
    assert found.problem.class_shares is None and len(found.problem.weighting.shifts)
    assert any("equally many labels" in notice for notice in found.notices)


def test_given_shares_override_the_estimate_and_keep_the_mix_of_groups():
    table = by_class()
    table = only(table, (table.site == "south") | (table.index % 2 == 0))
    found = prepared(table, class_shares={"yes": 0.1})
    own, frame = weights(found.problem), found.problem.table
    assert np.average(frame.sick == "yes", weights=own) == pytest.approx(0.1)
    assert np.average(frame.site == "south", weights=own) == pytest.approx(
        (frame.site == "south").mean()
    )
    assert not found.notices


@pytest.mark.parametrize("keys", [{}, {"ignore": "age"}, {"teacher_only": "age"}])
def test_labels_by_a_column_are_weighted_by_the_inverse_of_their_chance(keys):
    table = people(4000)
    chance = np.where(table.age >= 60, 0.5, 0.1)
    found = prepared(only(table, np.random.default_rng(1).random(4000) < chance), **keys)
    own, old = weights(found.problem), table.age >= 60
    assert own[old & (own > 0)].mean() / own[~old & (own > 0)].mean() == pytest.approx(0.2, rel=0.2)
    assert any("not drawn evenly over 'age'" in notice for notice in found.notices)


def test_a_smooth_chance_and_a_corner_of_two_columns_are_followed():
    table, luck = people(6000), np.random.default_rng(1).random(6000)
    own = weights(prepared(only(table, luck < 0.03 + ((table.age - 20) / 70) ** 2)).problem)
    assert np.average(table.age, weights=own) == pytest.approx(table.age.mean(), abs=1.5)
    corner = (table.age > 50) & (table.sign0 < 0)
    own = weights(prepared(only(table, luck < np.where(corner, 0.8, 0.1))).problem)
    assert np.average(corner, weights=own) == pytest.approx(corner.mean(), abs=0.02)


def test_rows_with_no_labels_like_them_end_the_vouching(tmp_path):
    table = people(2000)
    quick(only(table, table.age < 35), max_models=10, **KEYS).save(tmp_path / "s")
    study = Study.load(tmp_path / "s")
    assert study.warnings[0].severity == "grave"
    with pytest.raises(InputError, match=r"values of 'age', next to no row is labeled: 7\d%"):
        study.pick(rules="recall>=0.5")
    choice = study.pick(rules="recall>=0.5", confidence=None)
    assert list(study.choice(choice.id, rules="recall>=0.2").rules.state) == ["holds as measured"]


def test_a_number_that_was_labeled_by_its_value_is_a_doubt():
    table = people(4000).drop(columns="sick")
    table["cost"] = table.filter(like="sign").sum(axis=1) + np.random.default_rng(1).normal(
        size=4000
    )
    luck = np.random.default_rng(2).random(4000)
    table = only(table, luck < np.where(table.cost > table.cost.median(), 0.3, 0.04), "cost")
    (doubt,) = prepare(Recipe(table, target="cost", per="site")).problem.weighting.doubts
    assert "test=" in doubt


def test_random_labels_are_seldom_doubted_or_reweighted():
    found = [prepared(only(people(1500, draw), np.arange(1500) < 301)) for draw in range(40)]
    assert not any(each.problem.weighting.doubts for each in found)
    assert sum(bool(each.notices) for each in found) <= 4


def test_a_tilt_that_may_be_luck_is_not_taken_at_its_word():
    """Each of these random draws looks drawn by class, as one in thirty does."""
    errors = []
    for draw in (33, 125, 133, 169):
        table = people(2500, draw)
        found = prepared(only(table, np.random.default_rng(draw + 9999).random(2500) < 0.16))
        assert any("by luck or because" in notice for notice in found.notices)
        sick = np.nan_to_num(found.problem.labels["sick"][:, 0])
        errors.append(np.average(sick, weights=weights(found.problem)) - 0.25)
    # Taken at its word, the estimate is off by 0.052.
    assert np.abs(errors).mean() < 0.04


def test_whole_units_that_are_labeled_together_are_no_shift():
    for draw in range(10):
        table = people(60, draw).loc[np.repeat(np.arange(60), 20)].rename_axis("who").reset_index()
        table["sign0"] += np.random.default_rng(draw).normal(size=1200)
        found = prepared(only(table, table.who < 25), keep_together="who", per_class=False)
        assert not found.problem.weighting.doubts


def test_bookkeeping_is_no_trait():
    table, labeled = people(2000), np.arange(2000) < 401
    table = table.assign(row=np.arange(2000), batch=np.where(labeled, "first", "rest"))
    table["by"] = np.where(labeled, np.where(table.row % 2, "lab", "ward"), None)
    problem = prepared(only(table, labeled), ignore=["row", "batch", "by"]).problem
    assert not problem.weighting.doubts
    assert len(np.unique(weights(problem)[labeled])) == 2


def test_the_rows_after_the_last_label_are_no_shift_in_time():
    table = people(2000).assign(day=np.arange(2000))
    table["sign1"] += table.day / 300
    problem = prepared(only(table, table.day < 1200), time="day").problem
    assert not problem.weighting.doubts
    assert (weights(problem)[:1200] == 1).all()


def test_a_test_table_is_weighted_only_if_it_was_cut_from_uneven_labels():
    test, table = people(900, 1), people(3000)
    test = test[(test.site == "south") | (test.index < 200)]
    for labeled, share in [
        (table.index < 501, None),
        ((table.index < 300) | (table.site == "south"), 1 / 3),
    ]:
        problem = prepared(only(table, labeled), test=test).problem
        own = problem.stands_for(0, problem.rows.test)[problem.rows.test]
        south = test.site == "south"
        assert np.average(south, weights=own) == pytest.approx(share or south.mean(), abs=0.02)


def test_the_words_of_free_text_tell_the_class_shares():
    table = reviews(3000, 3000)
    pool = table[600:]
    pool = pool[(pool.mood == "good") | (pool.index % 4 == 0)]
    table = pd.concat([table[:401], pool.assign(mood=None)]).drop(columns="stars")
    problem = prepare(Recipe(table, target="mood", per_class=True, free_text="text")).problem
    assert problem.class_shares[0, 1] == pytest.approx(0.77, abs=0.06)


def test_each_target_has_weights_of_its_own():
    table = people(2000).drop(columns="sick")
    table = only(
        only(table, (table.index < 200) | (table.site == "south"), "sign0"),
        table.index < 300,
        "sign1",
    )
    problem = prepare(Recipe(table, target=["sign0", "sign1"], per="site")).problem
    for t in range(len(problem.tasks)):
        south = table.site == "south"
        assert np.average(south, weights=weights(problem, t)) == pytest.approx(south.mean())


@pytest.mark.parametrize(
    ("table", "doubted"), [(by_class(), True), (only(people(1500), np.arange(1500) < 301), False)]
)
def test_a_study_that_stores_no_weights_is_doubted_if_it_needs_them(table, doubted):
    archive = record_of(quick(table, max_models=4, **KEYS)).archive
    del archive.parts["weights.json"], archive.parts["rows-weights.npz"]
    archive.parts["study.json"]["class_shares"] = None
    assert ["Learn it again" in doubt for doubt in Record(archive).doubts] == [True] * doubted
