"""`learn` and `pick` as scikit-learn estimators, which predict through the exported pipeline."""

import inspect
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mol_core.errors import InputError, Option
from mol_core.problem.recipe import Recipe
from mol_core.problem.values import one_or_many
from mol_core.study.learn import learn
from mol_core.study.study import Study, record_of
from mol_core.tables.limits import check_width
from mol_core.tables.reading.sources import ArrowStream, as_source

# X and y stand for `table` and `target`. `positive` is an option of both, and the study keeps it.
LEARNING = dict(inspect.signature(learn).parameters)
del LEARNING["table"], LEARNING["target"]
LEARNING["progress"] = LEARNING["progress"].replace(default=False)
PICKING = {
    key: option.replace(kind=option.KEYWORD_ONLY)
    for key, option in inspect.signature(Study.pick).parameters.items()
    if key != "self" and key not in LEARNING
}
OPTIONS = LEARNING | PICKING


class _Pareto(BaseEstimator):
    def __init__(self, **options: Any) -> None:
        given = inspect.signature(_Pareto.__init__).bind(self, **options).kwargs
        for key, option in OPTIONS.items():
            setattr(self, key, given.get(key, option.default))

    # scikit-learn reads the parameters from here, so a new option needs no line in this file.
    vars(__init__)["__signature__"] = inspect.Signature(
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD), *OPTIONS.values()]
    )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a study, and pick from it. If no model keeps the rules, `study_` is still set."""
        for name in vars(self).keys() & {"study_", "choice_", "pipeline_", "classes_"}:
            delattr(self, name)
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; give "
                "the labels, with an empty one for each unlabeled row."
            )
        table, targets = self._table(X, reset=True), _targets(y)
        check_consistent_length(table, targets)
        self._columns = table.columns
        while set(targets) & set(map(str, table)):
            targets = targets.add_suffix("_")
        keywords = {key: getattr(self, key) for key in LEARNING}
        keywords |= {} if keywords["objectives"] else {"target": list(targets)}
        keywords |= self._reading(targets, keywords)
        study = learn(pd.concat([table, targets.set_axis(table.index)], axis=1), **keywords)
        if bool(record_of(study).summary.classes) != is_classifier(self):
            found, other = "classes", "ParetoClassifier"
            if is_classifier(self):
                found, other = "numbers", "ParetoRegressor"
            raise InputError(
                f"With these labels and options, y was learned as {found}; use {other}, or change "
                f"{Option('loss')}."
            )
        self.study_ = study
        self.choice_ = study.pick(**{key: getattr(self, key) for key in PICKING})
        self.pipeline_ = self.choice_.pipeline
        if is_classifier(self):
            self.classes_ = self.pipeline_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """As the exported model does. `X` has the columns that `fit` was given."""
        table = self._table(X, reset=False)
        return np.asarray(self.pipeline_.predict(table))

    def _reading(self, targets: pd.DataFrame, keywords: dict[str, Any]) -> dict[str, Any]:
        """The keywords by which `learn` takes these targets for this estimator's kind."""
        raise NotImplementedError

    def _table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if not reset:
            check_is_fitted(self)
        if sparse.issparse(X):
            check_width(X.shape[-1])
            X = X.toarray()
        if not isinstance(X, pd.DataFrame | ArrowStream | np.ma.MaskedArray):
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=1 + reset)
        table: Any = as_source(X)
        validate_data(self, table, reset=reset, skip_check_array=True)
        return table if reset else table.set_axis(self._columns, axis=1)

    def _labeled(self, labels: pd.Series) -> np.ndarray:
        words = [str(word) for word in one_or_many(self.missing_target or ())]
        numbers = pd.to_numeric(pd.Series(words), errors="coerce").dropna()
        return np.asarray(labels.notna() & ~labels.isin(["", *words, *numbers]))

    def _scored(self, X: Any, y: Any, weights: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The labeled rows' labels, predictions and weights."""
        check_consistent_length(predicted := self.predict(X), y, weights)
        if (targets := _targets(y)).shape[1] > 1:
            raise InputError("A score is of one target; give one column of y.")
        if not (own := self._labeled(labels := targets.iloc[:, 0])).any():
            raise InputError("No row to score has a label; hold out labeled rows too.")
        weights = np.ones(len(own)) if weights is None else np.asarray(weights)
        return labels[own].to_numpy(), predicted[own], weights[own]


def _targets(y: Any) -> pd.DataFrame:
    """A column for each, under its own name if it has one."""
    if isinstance(y, pd.Series):
        return y.to_frame(y.name if isinstance(y.name, str) else "y")
    if isinstance(y, pd.DataFrame):
        return y.rename(columns=str)
    # As an array of text, a list's NaN would be a class.
    cells = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if cells.ndim == 2 and cells.shape[1] > 1:
        return pd.DataFrame(cells).infer_objects().add_prefix("y")
    labels = pd.Series(column_or_1d(cells, warn=True)).infer_objects()
    return (labels.mask(y.mask.ravel()) if np.ma.is_masked(y) else labels).to_frame("y")


class ParetoClassifier(ClassifierMixin, _Pareto):
    """Learn a study of classes, and predict with the model that the options pick from it.

    A row whose `y` is empty is unlabeled. Options name an array's columns by position.

    Parameters
    ----------
    {options}

    Attributes
    ----------
    study_ : Study
        It holds the training rows, and so does a pickle of this estimator.
    choice_ : Choice
        Its `export` writes the model without them.
    pipeline_ : Pipeline
    classes_ : ndarray

    Examples
    --------
    >>> X, y = table.drop(columns="diagnosis"), table["diagnosis"]
    >>> model = ParetoClassifier(per="clinic", model="linear", rules=["recall>=0.8 by clinic"])
    >>> model.fit(X, y).study_.names
    ('rural', 'urban')
    """

    def _reading(self, targets: pd.DataFrame, keywords: dict[str, Any]) -> dict[str, Any]:
        words = []
        for name, labels in targets.items():
            known = labels[self._labeled(labels)].astype(object).infer_objects()
            if pd.api.types.infer_dtype(known) == "string":
                words.append(name)
            else:
                check_classification_targets(known.to_numpy())
        # Predictions must equal the labels, so a class such as "None" is taken as it is written.
        text = [*one_or_many(() if keywords["text"] is None else keywords["text"]), *words]
        return {"loss": keywords["loss"] or "log", "text": text}

    def predict_proba(self, X: Any) -> np.ndarray:
        """The chance of each of `classes_`. Weights and rules may `predict` a less likely one.

        Parameters
        ----------
        X : DataFrame or array

        Examples
        --------
        >>> X, y = table.drop(columns="diagnosis"), table["diagnosis"]
        >>> ParetoClassifier(model="linear").fit(X, y).predict_proba(X[:5]).shape
        (5, 2)
        """
        table = self._table(X, reset=False)
        return np.asarray(self.pipeline_.predict_proba(table))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labeled rows. A case that is handed to a person is not right.

        Parameters
        ----------
        X : DataFrame or array
        y, sample_weight : array

        Examples
        --------
        >>> X, y = table.drop(columns="diagnosis"), table["diagnosis"]
        >>> ParetoClassifier(model="linear").fit(X, y).score(X, y) > 0.5
        True
        """
        labels, predicted, weights = self._scored(X, y, sample_weight)
        return float(np.average(labels == predicted, weights=weights))


class ParetoRegressor(RegressorMixin, _Pareto):
    """Learn a study of a number, and predict with the model that the options pick from it.

    A row whose `y` is empty is unlabeled. Options name an array's columns by position. With no
    options it learns the two sides, and predicts the median; `loss="square"` gives the mean.

    Parameters
    ----------
    {options}

    Attributes
    ----------
    study_ : Study
        It holds the training rows, and so does a pickle of this estimator.
    choice_ : Choice
        Its `export` writes the model without them.
    pipeline_ : Pipeline

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ParetoRegressor(model="linear", weights={"too low": 9, "too high": 1}).fit(X, y)
    >>> round(float((model.predict(X) >= y).mean()), 1)
    0.9
    """

    def _reading(self, targets: pd.DataFrame, keywords: dict[str, Any]) -> dict[str, Any]:
        # `learn` would take only 0 and 1 for classes.
        binary = any(own[self._labeled(own)].isin([0, 1]).all() for _, own in targets.items())
        recipe = Recipe(**{k.name: keywords[k.name] for k in fields(Recipe) if k.name in keywords})
        return {"loss": "square"} if binary and not (recipe.loss or recipe.sided) else {}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the labeled rows.

        Parameters
        ----------
        X : DataFrame or array
        y, sample_weight : array

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> round(ParetoRegressor(model="linear", loss="square").fit(X, y).score(X, y), 1)
        0.5
        """
        labels, predicted, weights = self._scored(X, y, sample_weight)
        return float(r2_score(labels.astype(float), predicted, sample_weight=weights))


_LISTED = f"""{", ".join(LEARNING)}
        As for `learn`.
    {", ".join(PICKING)}
        As for `Study.pick`."""
for _kind in (ParetoClassifier, ParetoRegressor):
    _kind.__doc__ = (_kind.__doc__ or "").replace("{options}", _LISTED)
