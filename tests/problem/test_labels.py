"""Labels and groups keep their type and meaning."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from mol_core import InputError, Objective, Study
from mol_core.problem.preparing.prepare import prepare
from mol_core.problem.recipe import Recipe
from mol_core.problem.recipe_file import read_recipe, recipe_toml
from mol_core.study.choice import to_bytes
from tests.simulations import quick


def table_of(labels, categorical=False, gaps=True):
    rng = np.random.default_rng(0)
    which = np.arange(120) % len(labels)
    y = pd.Series(pd.Categorical(labels) if categorical else labels)
    y = y.reindex(np.where(gaps & (np.arange(120) > 89), -1, which)).reset_index(drop=True)
    x = np.eye(len(labels))[which] + 0.05 * rng.normal(size=(120, len(labels)))
    return pd.DataFrame(x).add_prefix("x").assign(g=rng.choice(["a", "b"], 120), y=y)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("labels", "categorical"),
    [
        *((["1", "2", "3"], True), ([0, 1], True), ([2, 10, 30], True), ([0.5, 1.0], True)),
        *(([False, True], True), (["0", "1"], False), (["false", "true"], False)),
    ],
)
def test_labels_come_back_in_the_type_they_had(tmp_path, labels, categorical, saved):
    table = table_of(labels, categorical)
    table.to_parquet(tmp_path / "table")
    source = tmp_path / "table" if saved else table
    quick(source, target="y", per="g", max_models=2).save(tmp_path / "study")
    choice = Study.load(tmp_path / "study").pick()
    assert repr(choice.pipeline.classes_.tolist()) == repr(labels)
    assert (choice.pipeline.predict(table) == table["y"])[:90].all()
    inputs = {name: table[name].to_numpy() for name in table.filter(like="x")}
    predicted = onnxruntime.InferenceSession(to_bytes(choice, "onnx")).run(None, inputs)[0]
    assert predicted[: len(labels)].tolist() == labels


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], ["0", "1"]])
def test_a_categorical_class_is_found_by_its_value(labels):
    table = table_of(labels, categorical=True)
    objectives = [Objective("one", "y", of_class=1), Objective("costly", "y", class_costs={0: 3})]
    test = table.astype({"y": float})
    problem = prepare(
        Recipe(table, objectives=objectives, class_shares={1: 0.2}, test=test)
    ).problem
    assert [problem.costs(k).tolist() for k in range(2)] == [[0, 1], [3, 1]]
    assert problem.class_shares.tolist() == [0.8, 0.2]
    assert problem.labels["y"][problem.rows.test, 0].tolist() == [0, 1] * 45


def test_a_loss_for_numbers_overrules_a_categorical():
    problem = prepare(Recipe(table_of(["1", "2", "3"], True), "y", "g", loss="square")).problem
    assert problem.labels["y"][:3, 0].tolist() == [1, 2, 3]


def test_dates_are_refused_as_classes():
    with pytest.raises(InputError, match="holds dates"):
        prepare(Recipe(table_of(pd.date_range("2024-01-01", periods=2)), "y", per_class=True))


def test_classes_that_only_text_can_name_say_so():
    prepared = prepare(Recipe(table_of(pd.interval_range(0, 2), True), "y", "g"))
    assert prepared.problem.classes == ("(0, 1]", "(1, 2]")
    assert "predicted as text" in prepared.notices[0]


@pytest.mark.parametrize(
    ("labels", "categorical"), [([0, 1], False), ([0, 1], True), (["cat", "dog"], False)]
)
def test_minus_one_is_named_and_can_be_declared_for_the_target_alone(labels, categorical):
    table = table_of([*labels, -1], categorical, gaps=False).assign(balance=[-1, 2, 3, 5] * 30)
    assert "40 rows have -1 in 'y'" in prepare(Recipe(table, "y", "g")).notices[0]
    assert "missing_target='-1'" in prepare(Recipe(table, "y", per_class=True)).notices[0]
    prepared = prepare(Recipe(table, "y", "g", missing_target=-1, test=table, unlabeled=table))
    assert prepared.problem.classes == tuple(labels)
    assert prepared.problem.any_label.sum() == 3 * 80
    assert prepared.problem.table["balance"].notna().all()


@pytest.mark.parametrize("labels", [[-1, 1], [-2, -1, 0, 1]])
def test_an_ordinary_minus_one_gets_no_notice(labels):
    assert prepare(Recipe(table_of(labels), "y", "g")).notices == ()


def test_several_group_columns_give_their_combinations(tmp_path):
    table = table_of([0.5, 1.5]).assign(site=[10, 2, 2, 10, None] * 24)
    table = table[(table["g"] == "a") | (table["site"] != 10)]
    table.to_csv(tmp_path / "table.csv", index=False)
    recipe = Recipe(tmp_path / "table.csv", "y", ["g", "SITE"])
    (tmp_path / "recipe.toml").write_text(recipe_toml(recipe))
    prepared = prepare(read_recipe(tmp_path / "recipe.toml"))
    problem = prepared.problem
    assert problem.names == ("a/2", "a/10", "b/2")
    assert [column.name for column in problem.features] == ["x0", "x1"]
    counts = table.groupby(["g", "site"])["y"].count().tolist()
    assert (problem.label_matrix(problem.full.training) > 0).sum(axis=0).tolist() == counts
    assert prepared.notices == ("24 rows have no 'g' or no 'site' and were left out.",)
    with pytest.raises(InputError, match="per='g' with per='x0' gives"):
        prepare(Recipe(table, "y", ["g", "x0"]))
