"""A custom loss with parameters stays that loss: in memory, on disk and in a recipe."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.metrics import mean_tweedie_deviance

from mol_core import InputError, Loss, Objective, Study, learn
from tests.choices import bundle
from tests.simulations import groups, quick

PER_GROUP = {"target": "y", "per": "group", "max_models": 8}
WEIGHTS = {"g0": 0.37, "g1": 0.63}


class Power(Loss):
    """Tweedie's deviance, written as a user would."""

    name, link, lowest = "power", "log", 0.0

    def __init__(self, p=1.9):
        self.p = p

    def potential(self, mean):
        return 2 * mean ** (2 - self.p) / ((1 - self.p) * (2 - self.p))

    def slope(self, mean):
        return 2 * mean ** (1 - self.p) / (1 - self.p)

    def curvature(self, mean):
        return 2 * mean**-self.p


class NamedByItsPower(Power):
    def __init__(self, p):
        self.p, self.name = p, f"power {p}"


@dataclass(frozen=True, slots=True)
class Slotted(Power):
    p: float = 1.9


def amounts(**keywords):
    table = groups(**keywords)
    return table.assign(y=100 * np.exp(table["y"] / 3))


def exact_risks(study):
    choice = study.pick(WEIGHTS, exact=True)
    return [*choice.estimated, *choice.measured]


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(exact_risks(quick(amounts(), loss="tweedie:1.1", **PER_GROUP)), rel=1e-4)


@pytest.mark.parametrize(
    "loss", [Power(1.1), Power(np.float64(1.1)), NamedByItsPower(1.1), Slotted(1.1)]
)
def test_an_exact_solve_keeps_the_parameters_also_after_loading(loss, expected, tmp_path):
    study = quick(amounts(), loss=loss, **PER_GROUP)
    study.save(tmp_path)
    assert exact_risks(study) == expected
    assert exact_risks(Study.load(tmp_path)) == expected


def test_changing_the_instance_later_changes_no_study(expected):
    study = quick(amounts(), loss=(loss := Power(1.1)), **PER_GROUP)
    loss.p = 1.5
    assert exact_risks(study) == expected


@pytest.mark.parametrize("kind", [float, np.array])
def test_two_parameters_are_two_losses(kind):
    def chosen(*losses):
        objectives = [Objective(f"o{k}", "y", loss=loss) for k, loss in enumerate(losses)]
        return quick(amounts(), objectives=objectives, ignore="group", test=test).pick(scale="raw")

    test = amounts(labels=120, draw=1)
    own, built_in = chosen(Power(kind(1.1)), Power(kind(1.9))), chosen("tweedie:1.1", "tweedie:1.9")
    assert own.estimated.tolist() == pytest.approx(built_in.estimated.tolist(), rel=1e-4)
    predicted = own.pipeline.predict(test)
    truth = [mean_tweedie_deviance(test["y"], predicted, power=p) for p in (1.1, 1.9)]
    assert own.measured.tolist() == pytest.approx(truth)


def test_parameters_that_cannot_be_saved_refuse_only_the_solve_after_loading(expected, tmp_path):
    study = quick(amounts(), loss=Power(np.array(1.1)), **PER_GROUP)
    study.save(tmp_path)
    assert exact_risks(study) == expected
    loaded = Study.load(tmp_path)
    assert loaded.pick().pipeline.predict(amounts()) == pytest.approx(
        study.pick().pipeline.predict(amounts())
    )
    with pytest.raises(InputError, match=r"custom loss .*power.*solve before saving"):
        exact_risks(loaded)


@pytest.mark.parametrize("p", [1.1, 1.9])
def test_a_study_that_saved_only_the_name_solves_only_if_the_default_was_used(
    p, tmp_path, monkeypatch
):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("mol_core.problem.recipe_file.name_of", lambda loss: loss.name)
        (study := quick(amounts(), loss=Power(p), **PER_GROUP)).save(tmp_path)
    if p == Power().p:
        assert exact_risks(Study.load(tmp_path)) == pytest.approx(exact_risks(study))
    else:
        with pytest.raises(InputError, match="custom loss 'power"):
            exact_risks(Study.load(tmp_path))


def test_a_bundles_recipe_learns_with_the_same_parameters(expected, tmp_path):
    amounts().to_csv(tmp_path / "table.csv", index=False)
    study = quick(tmp_path / "table.csv", loss=Power(1.1), **PER_GROUP)
    bundle(study.pick()).extractall(tmp_path)
    assert exact_risks(learn(tmp_path / "recipe.toml", progress=False)) == expected


def test_a_loss_named_like_a_built_in_one_does_not_become_the_default(monkeypatch):
    before = quick(amounts(), **PER_GROUP).pick().measured
    monkeypatch.setitem(Loss._custom, "square", Power)
    assert quick(amounts(), **PER_GROUP).pick().measured.equals(before)
