"""What a data scientist would train for one weighting: the best of three tuned families."""

import warnings

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Above this many labels one held-out quarter picks the model, and below it four folds do.
LARGE = 3000
KERNEL_ROWS = 6000
BOOSTING = [
    {},
    {"max_depth": 3, "min_samples_leaf": 5, "learning_rate": 0.06, "max_iter": 80},
    {"max_iter": 400, "early_stopping": True, "validation_fraction": 0.1},
]


def encoder():
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def losses(model, features, labels):
    if not hasattr(model, "predict_proba"):
        return (model.predict(features) - labels) ** 2
    chances = (model.predict_proba(features) * (labels[:, None] == model.classes_)).sum(axis=1)
    return -np.log(np.maximum(chances, 1e-6))


def candidates(features, classify, seed):
    """Triples of a feature transformer or None, an estimator, and the most rows to give it."""

    def head(alpha):
        return LogisticRegression(C=1 / alpha, max_iter=300) if classify else Ridge(alpha)

    yield from ((None, head(alpha), None) for alpha in (0.1, 1, 10, 100, 1000))
    for gamma in np.array([0.1, 0.5]) / features.var(axis=0).sum():
        kernel = Nystroem(gamma=gamma, n_components=min(400, len(features)), random_state=seed)
        kernel.fit(features)
        yield from ((kernel, head(alpha), KERNEL_ROWS) for alpha in (0.01, 0.1, 1))
    boosting = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    for settings in BOOSTING[: 2 + (len(features) > 1000)]:
        yield None, boosting(**settings, random_state=seed), None


def held_out_losses(features, labels, weights, units, test_features, test_labels, seed):
    """Each test row's loss under the candidate that cross-validation picks for these weights."""
    folds = list(GroupKFold(4, shuffle=True, random_state=seed).split(features, groups=units))
    folds = folds[:1] if len(features) > LARGE else folds
    rng, scored = np.random.default_rng(seed), []
    with warnings.catch_warnings(action="ignore"):
        for kernel, model, most in candidates(features, labels.dtype.kind == "O", seed):
            inputs, score = kernel.transform(features) if kernel else features, 0.0
            for rest, held in folds:
                rest = rng.permutation(rest)[:most]
                model.fit(inputs[rest], labels[rest], sample_weight=weights[rest])
                score += weights[held] @ losses(model, inputs[held], labels[held])
            scored.append((score, kernel, model))
        _, kernel, model = min(scored, key=lambda entry: entry[0])
        transform = kernel.transform if kernel else np.asarray
        model.fit(transform(features), labels, sample_weight=weights)
    return losses(model, transform(test_features), test_labels)
