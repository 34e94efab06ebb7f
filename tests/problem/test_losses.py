import numpy as np
import pytest
from scipy import special
from sklearn import metrics

from mol_core import InputError, Loss
from mol_core.problem.divergences import divergence
from mol_core.problem.links import per_class, per_output
from mol_core.problem.losses import loss_named


class Exponential(Loss):
    name = "exponential potential"

    def potential(self, mean):
        return np.exp(mean) + 20 * mean**2

    def slope(self, mean):
        return np.exp(mean) + 40 * mean

    def curvature(self, mean):
        return np.exp(mean) + 40


LOSSES = [
    *(divergence(loss_named(name)) for name in ("square", "poisson", "gamma", "tweedie:1.3")),
    divergence(loss_named("log"), 2),
    divergence(loss_named("log"), 4),
    divergence(Exponential()),
]
each_loss = pytest.mark.parametrize(
    "loss", LOSSES, ids=lambda loss: f"{loss.name}-{loss.link.name}"
)


def raws(loss, seed, rows=30):
    return np.random.default_rng(seed).normal(size=(rows, 4 if loss.link.name == "softmax" else 1))


@each_loss
def test_is_zero_at_the_label_and_positive_elsewhere(loss):
    label = loss.link.mean(raws(loss, 0))
    assert loss.value(label, loss.link.raw(label)) == pytest.approx(0, abs=1e-12)
    assert (loss.value(label, raws(loss, 1)) > 0).all()


@each_loss
def test_gradient_matches_finite_differences(loss):
    label, raw = loss.link.mean(raws(loss, 0)), raws(loss, 1)
    for output, step in enumerate(1e-6 * np.eye(raw.shape[1])):
        slope = (loss.value(label, raw + step) - loss.value(label, raw - step)) / 2e-6
        assert loss.gradient(label, raw)[:, output] == pytest.approx(slope, rel=1e-5, abs=1e-7)


@each_loss
def test_information_is_the_curvature_at_the_label(loss):
    raw = raws(loss, 0)
    label, step = loss.link.mean(raw), 1e-6 * np.eye(raw.shape[1])[0]
    change = (loss.gradient(label, raw + step) - loss.gradient(label, raw - step))[:, 0] / 2e-6
    assert loss.information(label)[:, 0] == pytest.approx(change, rel=1e-5)


@each_loss
def test_risk_is_noise_plus_distance(loss):
    labels, guess = loss.link.mean(raws(loss, 0)), np.repeat(raws(loss, 1, rows=1), 30, axis=0)
    best = np.repeat(labels.mean(axis=0, keepdims=True), 30, axis=0)
    noise, distance = loss.value(labels, loss.link.raw(best)).mean(), loss.value(best, guess)[0]
    assert loss.value(labels, guess).mean() == pytest.approx(noise + distance)


@pytest.mark.parametrize(
    ("name", "power"), [("square", 0), ("poisson", 1), ("tweedie", 1.5), ("gamma", 2)]
)
def test_deviances_are_scikit_learns(name, power):
    loss = divergence(loss_named(name))
    label, raw = np.arange(30.0)[:, None] + (power == 2), raws(loss, 1)
    expected = metrics.mean_tweedie_deviance(label, loss.link.mean(raw), power=power)
    assert loss.value(label, raw).mean() == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_log_loss_is_scikit_learns(classes):
    loss, truth = divergence(loss_named("log"), classes), np.arange(30) % classes
    raw = raws(loss, 1)
    expected = metrics.log_loss(truth, per_class(loss.link.mean(raw)))
    assert loss.value(per_output(np.eye(classes)[truth]), raw).mean() == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 4])
def test_log_loss_keeps_its_digits_at_extreme_predictions(classes, dtype):
    loss, truth = divergence(loss_named("log"), classes), np.arange(30) % classes
    label = per_output(np.eye(classes)[truth])
    raw = np.random.default_rng(0).normal(size=label.shape) * np.geomspace(1, 1e4, 30)[:, None]
    logs = special.log_softmax(np.c_[np.zeros(30), raw][:, -classes:], axis=1)
    arrays = (np.ones((30, 1)), label[..., None], raw[..., None])
    value, gradient = loss.merged(*(array.astype(dtype) for array in arrays))
    assert value[0] == pytest.approx(-logs[np.arange(30), truth].sum(), rel=1e-5)
    assert gradient[..., 0] == pytest.approx(per_output(np.exp(logs)) - label, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "nearest"), [("zero-one", "log"), ("hinge", "log"), ("huber", "square")]
)
def test_other_losses_are_refused_with_the_nearest_that_works(name, nearest):
    with pytest.raises(InputError, match=f"not a Bregman loss.*Use '{nearest}'"):
        loss_named(name)
