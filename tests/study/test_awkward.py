"""Each awkward table gives a sound study or one of our own errors."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.internals import store_of
from mol_core import InputError, Objective, Study
from mol_core.problem.links import per_class
from mol_core.study.study import record_of
from tests.choices import predictions
from tests.simulations import groups, quick

DEFAULTS = {"target": "y", "per": "group", "model": "auto", "teacher": "auto", "max_models": 9}


def sound(table, **keywords):
    study = quick(table, **DEFAULTS | keywords)
    for frame in (study.front.drop(columns="model"), study.supervised, study.baselines):
        assert np.isfinite(frame.to_numpy()).all()
    choice = study.pick()
    assert (choice.low <= choice.measured).all() and (choice.measured <= choice.high).all()
    return study


def small(**keywords):
    return groups(**{"labels": 20, "rows": 40} | keywords)


def test_a_group_of_five_rows():
    study = sound(small()[:45])
    assert any("'g1' has 5" in warning for warning in study.warnings)


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv", "rows.csv.gz"])
def test_too_many_labeled_rows_are_refused_before_they_are_loaded(tmp_path, monkeypatch, name):
    write = pd.DataFrame.to_parquet if name == "rows.parquet" else pd.DataFrame.to_csv
    table = small().assign(group=lambda it: it["group"].mask(it.index < 5))
    write(table, tmp_path / name, index=False)
    monkeypatch.setattr("mol_core.problem.preparing.pool.MAX_LABELED_CELLS", 35 * table.shape[1])
    assert quick(tmp_path / name, target="y", per="group", max_models=3).names
    write(small(), tmp_path / name, index=False)
    with pytest.raises(InputError, match=r"over 35 labeled rows.*unlabeled="):
        quick(tmp_path / name, target="y", per="group")


def test_a_text_file_is_refused_as_its_labeled_rows_pass_the_limit(tmp_path, monkeypatch):
    (table := small()).to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setattr("mol_core.tables.limits.CHUNK_ROWS", 10)
    monkeypatch.setattr("mol_core.problem.preparing.pool.MAX_LABELED_CELLS", 35 * table.shape[1])
    with pytest.raises(InputError, match=r"labeled rows have over.*unlabeled="):
        quick(tmp_path / "rows.csv", target="y", per="group")


def test_a_class_that_one_group_never_shows():
    table = small(classes=2)
    table.loc[40:59, "y"] = "c0"
    assert any("0 of class 'c1'" in warning for warning in sound(table).warnings)
    with pytest.raises(InputError, match="'g1/c1' has 0 labeled rows"):
        sound(table, per_class=True)


def test_one_percent_positives():
    table = groups(1, 600, 600)
    table["y"] = table["y"] > table["y"].quantile(0.99)
    study = sound(table, per=None, per_class=True, ignore="group", model="linear")
    assert study.pick().measured.mean() < np.log(2)


def test_more_columns_than_labels():
    table = small(labels=10)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 120))).add_prefix("n")
    study = sound(table.join(noise))
    assert study.pick().measured.mean() < 3 * table["y"].var()


def test_a_constant_target():
    table = small()
    study = sound(table.assign(y=table["y"] * 0 + 4))
    assert study.pick().pipeline.predict(table) == pytest.approx(4)
    with pytest.raises(InputError, match="nothing to learn"):
        sound(table.assign(y="yes"))


@pytest.mark.parametrize("column", ["x0", "y"])
def test_infinite_cells(column):
    table = small()
    table.loc[3, column] = np.inf
    try:
        study = sound(table, model="linear", teacher="linear")
    except InputError as error:
        assert column in str(error) and "inf" in str(error)
    else:
        assert any(column in warning and "inf" in warning for warning in study.warnings)


def test_an_extreme_outlier_in_an_unlabeled_row():
    table, simple = groups(rows=2000), {"model": "linear", "teacher": "linear"}
    clean = sound(table, **simple).pick().measured
    table.loc[1000, "x0"] = 1e15
    assert sound(table, **simple).pick().measured.to_numpy() == pytest.approx(clean, rel=0.25)


def test_rows_without_a_group():
    table = small()
    table.loc[[1, 30, 50], "group"] = None
    study = sound(table, model="linear", teacher="linear")
    assert "3 rows have no 'group' and were left out." in study.warnings


def test_unlabeled_rows_with_other_columns():
    table = small()
    more = table.drop(columns="y").assign(x0=table["x0"] + 0.01, extra=1)
    study = sound(table, unlabeled=more[more.columns[::-1]], model="linear", teacher="linear")
    assert study.teachers["pool"].tolist() == [80, 80]
    with pytest.raises(InputError, match="x1"):
        sound(table, unlabeled=more.drop(columns="x1"))


def with_loss(*losses):
    objectives = [Objective(f"o{k}", "y", loss=loss) for k, loss in enumerate(losses)]
    return {"objectives": objectives, "target": (), "per": None}


@pytest.mark.parametrize(
    ("change", "keywords", "cause"),
    [
        (None, {"per": "gruop"}, "'gruop'.*'group'"),
        (lambda t: t.assign(group="one"), {}, "only one group"),
        (lambda t: t.assign(y=t["y"].where(t["group"] == "g0")), {}, "'g1' has no labels"),
        (None, {"loss": "poisson"}, "at least 0.*loss='square'"),
        (None, {"loss": "hinge"}, "not a Bregman loss.*'log'"),
        (None, {"loss": "zero-one"}, "not a Bregman loss.*'log'"),
        (None, {"loss": "absolute"}, "too high and too low.*per_side=True"),
        (None, with_loss("square", "gamma"), "one link.*nearest"),
        (lambda t: t.assign(y=t.index / 7), {"loss": "log"}, "decimals.*loss='square'"),
        (None, {"model": "forest"}, "'linear'"),
    ],
)
def test_bad_input_names_its_cause(change, keywords, cause):
    with pytest.raises(InputError, match=cause):
        sound((change or pd.DataFrame)(small()), **keywords)


def random_study(seed, careless):
    """A small table of any types, with gaps and ties, and a way to learn from it.

    If `careless`, it may have too few rows, and options that do not suit its target.
    """
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([6, 20, 60] if careless else [40, 60, 120]))

    def pick(*options):
        return options[rng.integers(len(options))]

    makers = (
        lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-6, 9),
        lambda: rng.integers(0, 3, rows),
        lambda: rng.choice(["a", "b", "<b>c</b>"], rows),
        lambda: rng.random(rows) < 0.3,
        lambda: np.full(rows, 7.0),
        lambda: rng.standard_cauchy(rows),
        lambda: pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
    )
    columns = {f"c{number}": pick(*makers)() for number in range(rng.integers(1, 5))}
    counts = {"loss": "poisson"}
    by_class = {"per": None, "per_class": True}
    target, suitable = pick(
        (makers[0], {}),
        *((maker, pick({}, by_class)) for maker in makers[1:4]),
        (lambda: rng.poisson(3, rows) * 1.0, pick({}, counts, counts)),
    )
    columns["y"] = target()
    table = pd.DataFrame(
        {name: pd.Series(c).mask(rng.random(rows) < pick(0, 0, 0.3)) for name, c in columns.items()}
    ).assign(group=rng.choice(["p", "q", "r"][: pick(2, 2, 3)], rows))
    keywords = {
        "model": pick("auto", "linear", "polynomial", "smooth", "trees"),
        "teacher": pick("auto", "linear", "linear"),
        "method": pick("pseudo-label", "pseudo-label", "supervised"),
    }
    return table, keywords | (pick({}, counts, by_class) if careless else suitable)


def check_saved_and_exported(study, table, folder):
    study.save(folder)
    loaded = Study.load(folder)
    pd.testing.assert_frame_equal(loaded.front, study.front, check_exact=True)
    assert loaded.warnings == study.warnings
    record, choice = record_of(study), loaded.pick()
    raw = store_of(study).predict([record.models.index[choice.id]], record.problem.table)[..., 0]
    expected, pipeline = record.link.mean(raw), choice.pipeline
    if record.summary.classes:
        chances = predictions(choice, record.problem.table).iloc[:, 1:].to_numpy()
        assert pipeline.predict_proba(table) == pytest.approx(chances, abs=1e-6)
        named = per_class(expected)[
            :, np.searchsorted(record.summary.classes, pipeline.predict(table))
        ]
        assert named.diagonal() == pytest.approx(per_class(expected).max(axis=1))
    else:
        slack = 1e-6 * np.abs(expected).max()
        assert pipeline.predict(table) == pytest.approx(expected[:, 0], abs=slack)


@pytest.mark.parametrize("seed", range(24))
def test_any_valid_small_table_is_learned_saved_and_exported(seed, tmp_path):
    table, keywords = random_study(seed, careless=False)
    check_saved_and_exported(sound(table, **keywords), table, tmp_path)


def test_a_careless_study_is_either_sound_or_refused(tmp_path):
    refused = 0
    for seed in range(100, 110):
        table, keywords = random_study(seed, careless=True)
        try:
            study = sound(table, **keywords)
        except InputError:
            refused += 1
        else:
            check_saved_and_exported(study, table, tmp_path / str(seed))
    assert 0 < refused < 10
